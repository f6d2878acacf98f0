// From a task's plan to the provider's arguments: those of its definition, and those that launch it.
import type * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import { derive } from "../../core/derive";
import { json } from "../../core/json";
import type { Tags } from "../../core/scope";
import { parseCpu, parseMemory } from "../../rules/fargate-sizes";
import type { EcsContainerDefinition } from "../container/container";
import { unlessEmpty } from "../values";
import { networkConfigurationOf } from "./network";
import type { TaskPlan } from "./plan";
import type { EcsTaskRequest, VolumeDefinition } from "./request";

type Entries = readonly { name?: Input<string> }[];

/** The sort is stable, so of two entries with one name the last still wins. */
function byName(entries: Entries): unknown {
  const sorted = (known: Entries): Entries =>
    known.toSorted(({ name: a = "" }, { name: b = "" }) => (a < b ? -1 : Number(a > b)));
  return isDeferred(entries) || entries.some(({ name }) => isDeferred(name))
    ? derive(entries, sorted)
    : sorted(entries);
}

/** ECS keeps both lists of capabilities, or neither. */
function withBothLists({ capabilities, ...rest }: NonNullable<EcsContainerDefinition["linuxParameters"]>): unknown {
  const { add = [], drop = [] } = capabilities ?? {};
  if (add.length + drop.length > 0) return { ...rest, capabilities: { add, drop } };
  return unlessEmpty(rest);
}

/** A container as ECS stores it. The order in which its variables and secrets were written changes nothing. */
export function canonicalContainer(container: EcsContainerDefinition, networkMode: string): object {
  const { environment, secrets, logConfiguration, linuxParameters, portMappings, user = "0" } = container;
  return {
    ...container,
    ...(environment && { environment: byName(environment) }),
    ...(secrets && { secrets: byName(secrets) }),
    ...(logConfiguration?.secretOptions && {
      logConfiguration: { ...logConfiguration, secretOptions: byName(logConfiguration.secretOptions) },
    }),
    ...(linuxParameters && { linuxParameters: withBothLists(linuxParameters) }),
    ...(container.firelensConfiguration && { user }),
    // The provider allows for this one in `awsvpc` mode only.
    ...(networkMode === "host" && {
      portMappings: portMappings?.map((mapping) => ({
        ...mapping,
        hostPort: mapping.hostPort || mapping.containerPort,
      })),
    }),
  };
}

/** A task's `cpu` or `memory` as ECS stores it: "1024" for "1 vCPU". */
function canonicalAmount(
  amount: Input<string> | undefined,
  parse: (amount: string) => number | undefined,
): Input<string> | undefined {
  return amount === undefined ? undefined : derive(amount, (text) => String(parse(text) ?? text));
}

function volumeArgs({
  host,
  configuredAtLaunch,
  ...volume
}: VolumeDefinition): aws.types.input.ecs.TaskDefinitionVolume {
  const renamed = { ...volume, hostPath: host?.sourcePath, configureAtLaunch: configuredAtLaunch };
  return renamed as aws.types.input.ecs.TaskDefinitionVolume;
}

/** The arguments of `aws.ecs.TaskDefinition` with the containers still a list, in which the rules can see each value. */
type TaskDefinitionDraft = Omit<aws.ecs.TaskDefinitionArgs, "containerDefinitions" | "cpu" | "memory" | "networkMode"> &
  Pick<EcsTaskRequest, "containerDefinitions" | "cpu" | "memory" | "networkMode">;

/** The arguments of the task definition. A tag of the file wins over the component's. */
export function taskDefinitionArgs(request: EcsTaskRequest, tags: Tags | undefined): TaskDefinitionDraft {
  const { proxyConfiguration: proxy, ephemeralStorage } = request;
  const fileTags = unlessEmpty(request.tags)?.map(({ key, value = "" }) => [key, value]);
  return {
    family: request.family as Input<string>,
    containerDefinitions: request.containerDefinitions,
    cpu: request.cpu,
    memory: request.memory,
    networkMode: request.networkMode,
    pidMode: request.pidMode,
    ipcMode: request.ipcMode,
    requiresCompatibilities: unlessEmpty(request.requiresCompatibilities?.slice()),
    runtimePlatform: request.runtimePlatform,
    ephemeralStorage: ephemeralStorage && { sizeInGib: ephemeralStorage.sizeInGiB as Input<number> },
    enableFaultInjection: request.enableFaultInjection,
    taskRoleArn: request.taskRoleArn,
    executionRoleArn: request.executionRoleArn,
    volumes: unlessEmpty(request.volumes.map(volumeArgs)),
    placementConstraints: unlessEmpty(request.placementConstraints)?.map(({ type = "memberOf", expression }) => ({
      type,
      expression,
    })),
    proxyConfiguration: proxy && {
      type: proxy.type,
      containerName: proxy.containerName as Input<string>,
      properties: Object.fromEntries((proxy.properties ?? []).map(({ name, value }) => [name, value])),
    },
    // Old revisions stay registered, so that ECS can roll back to them.
    skipDestroy: true,
    tags: fileTags ? { ...tags, ...Object.fromEntries(fileTags) } : tags,
  };
}

/**
 * The arguments in the form that ECS gives back. ECS rewrites parts of a task definition as it registers it, and the
 * provider would then find a difference in every `up`, and make a new revision and a rollout.
 */
export function serialized(draft: TaskDefinitionDraft): aws.ecs.TaskDefinitionArgs {
  return {
    ...draft,
    containerDefinitions: json(draft.containerDefinitions.map((each) => canonicalContainer(each, draft.networkMode))),
    cpu: canonicalAmount(draft.cpu, parseCpu),
    memory: canonicalAmount(draft.memory, parseMemory),
  };
}

/** The arguments that a service and a schedule's target spell alike. */
type LaunchArgs = Pick<
  aws.ecs.ServiceArgs,
  "launchType" | "capacityProviderStrategies" | "networkConfiguration" | "enableExecuteCommand" | "enableEcsManagedTags"
>;

/** How the task is launched. ECS takes a launch type or a strategy, and with neither the cluster's default decides. */
export function launchArgs(plan: TaskPlan, ownGroupId?: Input<string>, onDemandBase?: Input<number>): LaunchArgs {
  const { compute, provider } = plan.capacity;
  const onDemand = onDemandBase === undefined ? [] : [{ capacityProvider: "FARGATE", weight: 0, base: onDemandBase }];
  return {
    ...(provider === undefined
      ? { launchType: compute.launchType }
      : { capacityProviderStrategies: [...onDemand, { capacityProvider: provider, weight: 1 }] }),
    networkConfiguration: networkConfigurationOf(plan, ownGroupId),
    enableExecuteCommand: plan.exec,
    enableEcsManagedTags: true,
  };
}
