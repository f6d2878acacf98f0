// Kinds of value only. Which values ECS takes is for the preflight rules, which can be waived.
import type * as ecs from "@aws-sdk/client-ecs";
import type { Input, Unwrap } from "@pulumi/pulumi";
import { z } from "zod";
import { anyObject, type Fields, fields, input, text, textMap, word } from "../../base/shape";
import { keyArnShape } from "../../core/iam";
import type { TarImage } from "../../daemon/settings";
import type { EcsContainer, EcsLogConfiguration, EcsSecretSource } from "./container";

/** A whole number that may be an `Output`. */
export const integer = input(z.int());

/** A flag that may be an `Output`. */
export const flag = input(z.boolean());

type Kind<T> = T extends string ? string : T extends number | boolean ? T : object;

/** A shape for each field of `T` that takes the same kind of value: any text for a choice of words, or an `Output`. */
type Kinds<T> = { [Key in keyof Required<T>]: z.ZodType<Input<Kind<Unwrap<NonNullable<T[Key]>>>>> };

/** An object with the fields of `T`, of which none is required. */
export function optionalFields<T>(shape: Kinds<T>): z.ZodType<never> & z.ZodObject {
  const optional = Object.entries<z.ZodType>(shape).map(([key, of]) => [key, of.optional()]);
  return fields<object>(Object.fromEntries(optional)) as z.ZodType<never> & z.ZodObject;
}

/** A list of such objects. */
export function listOf<T>(shape: Kinds<T>): z.ZodType<never[]> {
  return z.array(optionalFields<T>(shape));
}

const texts = z.array(text);
const words = input(texts);
const SOURCE_FIELDS = { valueFrom: text, kmsKeyArn: keyArnShape.optional() };
const secrets = z.union([
  z.record(z.string(), z.union([text, fields<EcsSecretSource>(SOURCE_FIELDS)])),
  z.array(fields<EcsSecretSource & { name: Input<string> }>({ name: text, ...SOURCE_FIELDS })),
]);

const OPTIONAL_FIELDS: Kinds<Omit<EcsContainer, "name" | "image">> = {
  repositoryCredentials: fields<{ credentialsParameter: Input<string> }>({ credentialsParameter: text }),
  cpu: integer,
  memory: integer,
  memoryReservation: integer,
  links: texts,
  portMappings: listOf<ecs.PortMapping>({
    containerPort: integer,
    hostPort: integer,
    protocol: text,
    name: text,
    appProtocol: text,
    containerPortRange: text,
  }),
  essential: flag,
  restartPolicy: optionalFields<ecs.ContainerRestartPolicy>({
    enabled: flag,
    ignoredExitCodes: z.array(integer),
    restartAttemptPeriod: integer,
  }),
  entryPoint: words,
  command: words,
  environment: input(z.union([textMap, listOf<ecs.KeyValuePair>({ name: text, value: text })])),
  environmentFiles: listOf<ecs.EnvironmentFile>({ value: text, type: text }),
  mountPoints: z.array(
    fields<{ sourceVolume: string; containerPath: Input<string>; readOnly?: Input<boolean> }>({
      sourceVolume: z.string(),
      containerPath: text,
      readOnly: flag.optional(),
    }),
  ),
  volumesFrom: listOf<ecs.VolumeFrom>({ sourceContainer: text, readOnly: flag }),
  linuxParameters: optionalFields<ecs.LinuxParameters>({
    capabilities: optionalFields<ecs.KernelCapabilities>({ add: texts, drop: texts }),
    devices: listOf<ecs.Device>({ hostPath: text, containerPath: text, permissions: texts }),
    initProcessEnabled: flag,
    sharedMemorySize: integer,
    tmpfs: listOf<ecs.Tmpfs>({ containerPath: text, size: integer, mountOptions: texts }),
    maxSwap: integer,
    swappiness: integer,
  }),
  secrets,
  dependsOn: listOf<ecs.ContainerDependency>({ containerName: text, condition: text }),
  startTimeout: integer,
  stopTimeout: integer,
  versionConsistency: text,
  hostname: text,
  user: text,
  workingDirectory: text,
  disableNetworking: flag,
  privileged: flag,
  readonlyRootFilesystem: flag,
  dnsServers: words,
  dnsSearchDomains: words,
  extraHosts: listOf<ecs.HostEntry>({ hostname: text, ipAddress: text }),
  dockerSecurityOptions: words,
  interactive: flag,
  pseudoTerminal: flag,
  dockerLabels: textMap,
  ulimits: listOf<ecs.Ulimit>({ name: text, softLimit: integer, hardLimit: integer }),
  logConfiguration: fields<EcsLogConfiguration>({
    logDriver: word<ecs.LogDriver>(),
    options: textMap.optional(),
    secretOptions: secrets.optional(),
  }),
  healthCheck: optionalFields<ecs.HealthCheck>({
    command: texts,
    interval: integer,
    timeout: integer,
    retries: integer,
    startPeriod: integer,
  }),
  systemControls: listOf<ecs.SystemControl>({ namespace: text, value: text }),
  resourceRequirements: listOf<ecs.ResourceRequirement>({ value: text, type: text, sharingStrategy: anyObject }),
  firelensConfiguration: optionalFields<ecs.FirelensConfiguration>({ type: text, options: textMap }),
  credentialSpecs: texts,
};

const archive = fields<TarImage>({
  tar: z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]),
  tag: z.string().optional(),
});

/** The shapes of `EcsContainer`. The compiler holds them to every field of the SDK's `ContainerDefinition`. */
export const CONTAINER_FIELDS = {
  name: z.string(),
  image: z.union([text, archive]),
  ...(optionalFields(OPTIONAL_FIELDS).shape as Fields<Omit<EcsContainer, "name" | "image">>),
} satisfies Record<keyof ecs.ContainerDefinition, z.ZodType>;

/** The shape of a container. */
export const containerShape = fields<EcsContainer>(CONTAINER_FIELDS);
