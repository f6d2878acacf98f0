import type {
  Compatibility,
  ContainerDefinition,
  NetworkMode,
  RegisterTaskDefinitionRequest,
} from "@aws-sdk/client-ecs";
import type { Report, Rule } from "../../base/rule";
import { parseCpu, parseMemory } from "../fargate-sizes";
import { type Field, type Named, named } from "../field";

export type Container = Field<ContainerDefinition>;

/** A task definition, with what many rules ask of it. What is not known yet is undefined or false. */
export interface Task {
  request: Field<RegisterTaskDefinitionRequest>;
  containers: readonly Container[];
  containersByName: Named<ContainerDefinition>;
  networkMode: NetworkMode | undefined;
  /** Where it certainly has to run. */
  runsOn: ReadonlySet<Compatibility | undefined>;
  isFargate: boolean;
  /** Whether Fargate is, or could turn out to be, among the places where it runs. */
  mayBeFargate: boolean;
  isWindows: boolean;
  /** Only on Fargate does leaving the operating system out mean Linux. */
  isFargateLinux: boolean;
  /** CPU units. */
  cpu: number | undefined;
  /** MiB. */
  memory: number | undefined;
}

export type TaskRule = Rule<Task>;

/** `onFargate` says that a service puts it there, which holds it to Fargate's rules whatever it lists itself. */
export function taskOf(request: Field<RegisterTaskDefinitionRequest>, onFargate = false): Task {
  const compatibilities = request.at("requiresCompatibilities");
  const runsOn = new Set(compatibilities.items.map((item) => item.value));
  const isFargate = onFargate || runsOn.has("FARGATE");
  const os = request.at("runtimePlatform").at("operatingSystemFamily").or("LINUX");
  return {
    request,
    containers: request.at("containerDefinitions").items,
    containersByName: named(request.at("containerDefinitions"), "name"),
    networkMode: request.at("networkMode").or("bridge"),
    runsOn,
    isFargate,
    mayBeFargate: isFargate || compatibilities.isHidden || runsOn.has(undefined),
    isWindows: os?.startsWith("WINDOWS") ?? false,
    isFargateLinux: isFargate && os === "LINUX",
    cpu: parseCpu(request.at("cpu").value),
    memory: parseMemory(request.at("memory").value),
  };
}

/** A check that looks at one container at a time. */
export function eachContainer(check: (container: Container, report: Report, task: Task) => void): TaskRule["check"] {
  return (task, report) => {
    for (const container of task.containers) check(container, report, task);
  };
}

/** A check that applies only to tasks on Fargate. */
export function onFargate(check: TaskRule["check"]): TaskRule["check"] {
  return (task, report) => {
    if (task.isFargate) check(task, report);
  };
}
