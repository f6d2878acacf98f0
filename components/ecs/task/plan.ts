// All that is decided about a task before anything is made, so that a service can be checked whole.
import * as pulumi from "@pulumi/pulumi";
import { InputError, type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import { shapeProblems } from "../../base/shape";
import { isDeferred } from "../../base/unknown";
import { derive } from "../../core/derive";
import { applyOverride } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import { containerShape, definitionOf, type EcsContainer, type EcsContainerDefinition } from "../container/container";
import { type Capacity, capacityOf, poolsFor } from "../placement/compute";
import { type ClusterDescription, describeCluster, type EcsClusterTarget } from "../placement/description";
import { bottlerocketFeature } from "../placement/host-rules";
import type { SidecarNeeds } from "../sidecars/log-groups";
import type { TaskWithDaemons } from "../sidecars/sidecars";
import { ineffective, strayKeys } from "../values";
import type { EcsTaskArgs } from "./args";
import { addDaemons, daemonProblems } from "./daemons";
import { namedGroups, usesOwnGroup, withLogs } from "./logs";
import { needsOwnGroup, networkProblems } from "./network";
import { containersPath, type EcsTaskRequest, givenContainers, sourceProblems, statedRequest } from "./request";
import { roleProblems } from "./roles";
import { NAMED_GROUP_RULES, providerLacksField, taskSizeRaised } from "./rules";
import { fargateSizeOf, type Sizing } from "./size";
import { volumeDefinitions, volumeProblems } from "./volumes";

/** A task, decided but not made. */
export interface TaskPlan extends SidecarNeeds, Pick<TaskWithDaemons, "covered" | "sidecars"> {
  args: EcsTaskArgs;
  cluster?: ClusterDescription;
  capacity: Capacity;
  request: EcsTaskRequest;
  /** Whether ECS Exec is on. */
  exec: boolean;
  /** Whether it gets a security group of its own, if it runs in `awsvpc` mode on a cluster. */
  hasOwnGroup: boolean;
  /** What is wrong so far. `checkTask` reports it with all else. */
  problems: readonly Problem[];
}

/** The plan of a task whose arguments require a cluster. */
export type ClusterTaskPlan = TaskPlan & { cluster: ClusterDescription };
type ClusterTaskArgs = EcsTaskArgs & { cluster: EcsClusterTarget };

/** The kind of service that runs a task, if one does. A connected one uses Service Connect. */
type ServiceKind = "plain" | "connected";

function withOverrides(
  scope: Scope,
  { transform }: EcsTaskArgs,
  containers: readonly EcsContainerDefinition[],
): EcsContainerDefinition[] {
  const patches = new Map(Object.entries(transform?.containers ?? {}));
  const names = containers.map((container) => container.name);
  scope.report(strayKeys("transform.containers", transform?.containers, names, "a container of the task"));
  return containers.map((container) => {
    const patch = patches.get(container.name);
    if (patch === undefined) return container;
    // A patch of the log options alone is meant for the default driver.
    const logs = patch.logConfiguration &&
      !container.logConfiguration && { logConfiguration: { logDriver: "awslogs" } };
    const patched = applyOverride({ ...container, ...logs } as EcsContainerDefinition, { args: patch });
    scope.report(shapeProblems(containerShape, patched, pathTo("transform.containers", container.name)));
    return definitionOf(patched as EcsContainer);
  });
}

function withFargateSize(scope: Scope, args: EcsTaskArgs, request: EcsTaskRequest): EcsTaskRequest {
  const shares = request.containerDefinitions.map(({ cpu, memory, memoryReservation }) => ({
    cpu,
    memory: memory ?? memoryReservation,
  }));
  const own = givenContainers(args).length;
  const sizing = {
    cpu: request.cpu,
    memory: request.memory,
    os: request.runtimePlatform?.operatingSystemFamily,
    application: shares.slice(0, own),
    sidecars: shares.slice(own),
    canGrow: args.cpu === undefined && args.memory === undefined,
  };
  const size = derive(sizing, (known) => {
    const given = fargateSizeOf(known as Sizing);
    scope.report(run([taskSizeRaised], { stated: known, given }));
    return given;
  });
  // An Output gives each of its fields as an Output, so this reads a plain size and a deferred one alike.
  const { cpu, memory } = (isDeferred(size) ? pulumi.output(size) : size) as Pick<EcsTaskRequest, "cpu" | "memory">;
  return { ...request, cpu, memory };
}

function planProblems(plan: Omit<TaskPlan, "problems">, service: ServiceKind | undefined): Problem[] {
  const { args, cluster, capacity, request } = plan;
  const containers = request.containerDefinitions;
  const systems = poolsFor(capacity, cluster).map((pool) => cluster?.pools[pool]?.os);
  const groups = namedGroups(containersPath(args), containers.slice(0, givenContainers(args).length));
  return [
    ...volumeProblems(args, containers, service !== undefined),
    ...networkProblems(args, request.networkMode, capacity.compute, cluster),
    ...run([bottlerocketFeature], { systems, task: request, usesServiceConnect: service === "connected" }),
    ...groups.flatMap((group) => run(NAMED_GROUP_RULES, { ...group, executionRole: args.executionRole })),
    ...roleProblems(plan),
    ...ineffective(
      { logs: !containers.some(usesOwnGroup) && args.logs },
      "because no container writes to the task's log group. Remove it, or give it the name that a container uses.",
    ),
  ];
}

/** Decides a task. `checkTask` must pass before it is made. */
export function planTask(scope: Scope, args: ClusterTaskArgs, service?: ServiceKind): ClusterTaskPlan;
export function planTask(scope: Scope, args: EcsTaskArgs): TaskPlan;
export function planTask(scope: Scope, args: EcsTaskArgs, service?: ServiceKind): TaskPlan {
  const cluster = args.cluster && describeCluster(scope, args.cluster);
  const capacity = capacityOf(args.runOn ?? "fargate", cluster);
  if ("message" in capacity) throw new InputError(scope.subject, [...sourceProblems(args), capacity]);
  const { compute } = capacity;
  scope.report([
    ...sourceProblems(args),
    ...run([providerLacksField], args),
    ...daemonProblems(args, compute, cluster),
  ]);

  const stated = statedRequest(scope.name, args, compute, service === "connected");
  const { covered, sidecars, needsOf, ...added } = addDaemons(scope, { args, cluster, capacity, request: stated });
  const containers = withOverrides(scope, args, added.containers).map((it) => withLogs(it, args, compute));
  const unsized = {
    ...stated,
    pidMode: stated.pidMode ?? (added.sharesProcesses ? "task" : undefined),
    containerDefinitions: containers,
    volumes: volumeDefinitions(args, containers, added.volumes),
  };
  const plan = {
    ...{ args, cluster, capacity, covered, sidecars },
    request: compute.hasFixedSizes ? withFargateSize(scope, args, unsized) : unsized,
    ...needsOf(containers),
    exec: args.exec ?? cluster?.exec !== undefined,
    hasOwnGroup: needsOwnGroup(args),
  };
  return { ...plan, problems: planProblems(plan, service) };
}
