// From a task's arguments to the input of RegisterTaskDefinition. What is not made yet is `UNKNOWN` in it.
import type * as ecs from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import type { Problem } from "../../base/problem";
import { run } from "../../base/rule";
import { isDeferred, isPlainObject, UNKNOWN } from "../../base/unknown";
import { derive } from "../../core/derive";
import { isTarImage } from "../../registry/image";
import type {
  EcsContainer,
  EcsContainerDefinition,
  EcsEnvironment,
  EcsSecretSource,
  EcsSecrets,
} from "../container/container";
import type { EcsInputs } from "../shapes";
import { sortedEntries } from "../values";
import type { EcsTaskSettings } from "./args";
import { providerLacksField } from "./rules";

/** A volume as the API takes it. */
export type VolumeDefinition = EcsInputs<ecs.Volume> & { name: string };

/** The input of `RegisterTaskDefinition`, in which values may be `Output`s. */
export interface EcsTaskRequest
  extends EcsInputs<Omit<ecs.RegisterTaskDefinitionRequest, "containerDefinitions" | "volumes" | "networkMode">> {
  /** The application's containers, then the sidecars. */
  containerDefinitions: readonly EcsContainerDefinition[];
  /** The volumes that they mount. */
  volumes: readonly VolumeDefinition[];
  /** The network mode. */
  networkMode: ecs.NetworkMode;
}

/** MiB for a container on a host, where ECS insists on some amount. */
const DEFAULT_HOST_MEMORY = 512;

/** The arguments that say what a field of `taskDefinition` can also say. */
const SHARED_FIELDS = [
  "family",
  "cpu",
  "memory",
  "networkMode",
  "pidMode",
  "ipcMode",
  "runtimePlatform",
  "ephemeralStorage",
] as const;

/** The containers as the user wrote them, in either argument. */
export function givenContainers({ containers, taskDefinition }: EcsTaskSettings): readonly EcsContainer[] {
  return containers ?? ((taskDefinition?.containerDefinitions ?? []) as readonly EcsContainer[]);
}

/** The argument that holds the containers. */
export function containersPath({ taskDefinition }: EcsTaskSettings): string {
  return taskDefinition ? "taskDefinition.containerDefinitions" : "containers";
}

/** What is missing, is said twice, or could not be sent. */
export function sourceProblems(args: EcsTaskSettings): Problem[] {
  const { taskDefinition: file, containers } = args;
  if (file === undefined) {
    return containers ? [] : [{ path: "containers", message: "is required. Give containers, or a taskDefinition." }];
  }
  const pairs: [string, unknown, keyof typeof file][] = [
    ...SHARED_FIELDS.map((field): [string, unknown, keyof typeof file] => [field, args[field], field]),
    ["containers", containers, "containerDefinitions"],
    ["taskRole.arn", args.taskRole?.arn, "taskRoleArn"],
    ["executionRole.arn", args.executionRole?.arn, "executionRoleArn"],
  ];
  return [
    ...pairs
      .filter(
        ([, value, field]) => value !== undefined && (file[field] !== undefined || field === "containerDefinitions"),
      )
      .map(([path, , field]) => ({
        path,
        message: `is also given by taskDefinition.${field}. Remove one of the two.`,
      })),
    ...run([providerLacksField], args),
  ];
}

function sourcesOf(secrets: EcsSecrets | undefined): (EcsSecretSource & { name: Input<string> })[] {
  if (Array.isArray(secrets)) return secrets;
  return sortedEntries(secrets as Record<string, unknown> | undefined).map(([name, source]) => ({
    name,
    ...((isPlainObject(source) ? source : { valueFrom: source }) as unknown as EcsSecretSource),
  }));
}

function secretList(secrets: EcsSecrets): EcsInputs<ecs.Secret>[] {
  return sourcesOf(secrets).map(({ name, valueFrom }) => ({ name, valueFrom }));
}

function variableList(environment: EcsEnvironment): unknown {
  if (Array.isArray(environment)) return environment;
  return sortedEntries(environment as Record<string, unknown>).map(([name, value]) => ({ name, value }));
}

/** The KMS keys that the containers' secrets name. */
export function secretKeysOf(containers: readonly EcsContainer[]): Input<string>[] {
  return containers
    .flatMap(({ secrets, logConfiguration }) => [...sourcesOf(secrets), ...sourcesOf(logConfiguration?.secretOptions)])
    .flatMap(({ kmsKeyArn }) => kmsKeyArn ?? []);
}

/** A container with lists for its maps, and no archive. */
export function definitionOf(container: EcsContainer): EcsContainerDefinition {
  const { image, environment, secrets, logConfiguration } = container;
  return {
    ...container,
    image: isTarImage(image) ? UNKNOWN : image,
    ...(environment && {
      environment: isDeferred(environment)
        ? derive(environment, (known) => variableList(known as EcsEnvironment))
        : variableList(environment as EcsEnvironment),
    }),
    ...(secrets && { secrets: secretList(secrets) }),
    ...(logConfiguration?.secretOptions && {
      logConfiguration: { ...logConfiguration, secretOptions: secretList(logConfiguration.secretOptions) },
    }),
  } as EcsContainerDefinition;
}

function withHostDefaults(container: EcsContainer, args: EcsTaskSettings, connects: boolean): EcsContainer {
  const hasMemory = (container.memory ?? container.memoryReservation ?? args.memory) !== undefined;
  // Service Connect refuses a container that has a host name.
  const takesHostname =
    args.networkMode === "bridge" && !connects && /^[A-Za-z0-9][A-Za-z0-9-]{0,62}$/.test(container.name);
  return {
    ...container,
    ...(!hasMemory && { memory: DEFAULT_HOST_MEMORY }),
    ...(takesHostname && { hostname: container.hostname ?? container.name }),
  };
}

/** The request as the user stated it, before sidecars, logs, volumes and size. A file gets no defaults of ours. */
export function statedRequest(
  args: EcsTaskSettings,
  launchType: "FARGATE" | "EC2",
  { family, connects }: { family: string; connects: boolean },
): EcsTaskRequest {
  const file = args.taskDefinition;
  const amount = (value: Input<number> | undefined): Input<string> | undefined =>
    value === undefined ? undefined : derive(value, String);
  const onHost = launchType === "EC2";
  const containers = givenContainers(args).map((container) => {
    if (file) return container;
    return {
      ...(onHost ? withHostDefaults(container, args, connects) : container),
      essential: container.essential ?? true,
    };
  });
  return {
    ...file,
    family: args.family ?? file?.family ?? family,
    cpu: amount(args.cpu) ?? file?.cpu,
    memory: amount(args.memory) ?? file?.memory,
    networkMode: args.networkMode ?? (file?.networkMode as ecs.NetworkMode) ?? (file && onHost ? "bridge" : "awsvpc"),
    pidMode: args.pidMode ?? file?.pidMode,
    ipcMode: args.ipcMode ?? file?.ipcMode,
    runtimePlatform: args.runtimePlatform ?? file?.runtimePlatform,
    ephemeralStorage: args.ephemeralStorage ?? file?.ephemeralStorage,
    taskRoleArn: args.taskRole?.arn ?? file?.taskRoleArn ?? UNKNOWN,
    executionRoleArn: args.executionRole?.arn ?? file?.executionRoleArn ?? UNKNOWN,
    requiresCompatibilities: [...new Set([...(file?.requiresCompatibilities ?? []), launchType])],
    containerDefinitions: containers.map(definitionOf),
    volumes: (file?.volumes ?? []) as readonly VolumeDefinition[],
  };
}
