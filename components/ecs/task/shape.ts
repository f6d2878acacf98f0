import type * as ecs from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { anyObject, type Fields, fields, input, text, textMap, word } from "../../base/shape";
import { AWS_COMPONENT_FIELDS } from "../../core/component";
import { keyArnShape } from "../../core/iam";
import { retentionShape } from "../../core/logs";
import { transformShape } from "../../core/overrides";
import { ingressShape } from "../../core/pools/ingress";
import { daemonsShape } from "../../daemon/define";
import { statementsShape } from "../../daemon/statements";
import { IMAGE_CHILDREN } from "../../registry/image";
import { clusterTargetShape } from "../cluster/describe";
import type { EcsLogsArgs, EcsRoleArgs, EcsTaskArgs, EcsTaskSettings, EcsTaskTransform } from "./args";
import { containerShape, flag, integer, listOf, optionalFields } from "./container-shape";
import type {
  EcsDockerVolume,
  EcsEbsVolume,
  EcsEfsAccessPoint,
  EcsEfsVolume,
  EcsEphemeralVolume,
  EcsHostVolume,
} from "./volume";

/** One of several kinds of object, told apart by `type`. A wrong `type` is reported alone, with the right ones. */
export function oneKindOf<const Kinds extends readonly [z.ZodObject, ...z.ZodObject[]]>(
  kinds: Kinds,
): z.ZodType<z.output<Kinds[number]>> {
  const types = kinds.flatMap((kind) => [...(kind.shape.type as z.ZodLiteral<string>).values]);
  return z.looseObject({ type: z.literal(types) }).pipe(z.discriminatedUnion("type", kinds) as never);
}

const volumeShape = oneKindOf([
  fields<EcsEphemeralVolume>({ type: z.literal("ephemeral") }),
  fields<EcsHostVolume>({ type: z.literal("host"), sourcePath: text.optional() }),
  fields<EcsDockerVolume>({
    type: z.literal("docker"),
    scope: z.enum(["task", "shared"]).optional(),
    autoprovision: z.boolean().optional(),
    driver: text.optional(),
    driverOpts: textMap.optional(),
    labels: textMap.optional(),
  }),
  fields<EcsEfsVolume>({
    type: z.literal("efs"),
    fileSystemId: text,
    rootDirectory: text.optional(),
    accessPointId: text.optional(),
    accessPoint: fields<EcsEfsAccessPoint>({
      path: input(z.string().regex(/^\//, 'Start the path with "/".')),
      uid: input(z.int().min(0)),
      gid: input(z.int().min(0)).optional(),
      permissions: input(z.string().regex(/^[0-7]{3,4}$/, 'Write an octal mode, such as "750".')).optional(),
    }).optional(),
    securityGroupId: text.optional(),
  }),
  fields<EcsEbsVolume>({
    type: z.literal("ebs"),
    sizeInGiB: integer.optional(),
    snapshotId: text.optional(),
    volumeType: text.optional(),
    iops: integer.optional(),
    throughput: integer.optional(),
    filesystemType: input(word<ecs.TaskFilesystemType>()).optional(),
    kmsKeyId: keyArnShape.optional(),
    roleArn: text.optional(),
  }),
]);

const runtimePlatform = optionalFields<ecs.RuntimePlatform>({ cpuArchitecture: text, operatingSystemFamily: text });
const ephemeralStorage = fields<{ sizeInGiB: Input<number> }>({ sizeInGiB: integer });
// The preflight rules check the fields of these, as they do all values.
const settings = anyObject;

const requestShape = optionalFields<ecs.RegisterTaskDefinitionRequest>({
  family: text,
  taskRoleArn: text,
  executionRoleArn: text,
  networkMode: z.string(),
  containerDefinitions: z.array(containerShape),
  volumes: listOf<ecs.Volume>({
    name: z.string(),
    host: settings,
    dockerVolumeConfiguration: settings,
    efsVolumeConfiguration: settings,
    s3filesVolumeConfiguration: settings,
    fsxWindowsFileServerVolumeConfiguration: settings,
    configuredAtLaunch: z.boolean(),
  }),
  placementConstraints: z.array(settings),
  requiresCompatibilities: z.array(z.string()),
  cpu: text,
  memory: text,
  tags: z.array(fields<{ key: string; value?: Input<string> }>({ key: z.string(), value: text.optional() })),
  pidMode: z.string(),
  ipcMode: z.string(),
  proxyConfiguration: optionalFields<ecs.ProxyConfiguration>({
    type: text,
    containerName: text,
    properties: listOf<ecs.KeyValuePair>({ name: z.string(), value: text }),
  }),
  inferenceAccelerators: z.array(settings),
  ephemeralStorage,
  runtimePlatform,
  enableFaultInjection: flag,
  trustedExecutionConfiguration: settings,
});

const roleShape = optionalFields<EcsRoleArgs>({
  arn: text,
  grant: z.boolean(),
  statements: statementsShape,
  kmsKeyArns: z.array(keyArnShape),
});

/** The shape of a list of subnets. */
export const subnetIdsShape = input(z.array(text).min(1));

/** The shapes of `EcsTaskSettings`, to spread into a component's own. */
export const TASK_FIELDS = {
  ...AWS_COMPONENT_FIELDS,
  runOn: z.string().optional(),
  containers: z.array(containerShape).min(1).optional(),
  taskDefinition: requestShape.optional(),
  volumes: z.record(z.string(), volumeShape).optional(),
  daemons: daemonsShape.optional(),
  skipDaemons: z.record(z.string(), z.string().regex(/\S/, "Say why the task does without it.")).optional(),
  family: text.optional(),
  cpu: integer.optional(),
  memory: integer.optional(),
  networkMode: word<ecs.NetworkMode>().optional(),
  pidMode: word<ecs.PidMode>().optional(),
  ipcMode: word<ecs.IpcMode>().optional(),
  runtimePlatform: runtimePlatform.optional(),
  ephemeralStorage: ephemeralStorage.optional(),
  taskRole: roleShape.optional(),
  executionRole: roleShape.optional(),
  logs: optionalFields<EcsLogsArgs>({
    name: z.string().regex(/^[\w./#-]{1,512}$/, 'Use up to 512 letters, digits and "._-/#".'),
    retentionDays: retentionShape,
    kmsKeyId: keyArnShape,
  }).optional(),
  exec: z.boolean().optional(),
  subnetIds: subnetIdsShape.optional(),
  assignPublicIp: z.boolean().optional(),
  securityGroupIds: z.array(text).min(1).optional(),
  ingress: z.array(ingressShape).optional(),
} satisfies Fields<EcsTaskSettings>;

const TASK_CHILDREN: Record<keyof EcsTaskTransform, true> = {
  ...IMAGE_CHILDREN,
  containers: true,
  taskDefinition: true,
  logGroup: true,
  taskRole: true,
  taskPolicy: true,
  executionRole: true,
  executionPolicy: true,
  securityGroup: true,
  ingress: true,
  accessPoint: true,
  efsIngress: true,
};

/** The shape of a `transform` with a task's children and the further ones of `T`. */
export function taskTransformShape<T>(
  children: Record<Exclude<keyof T, keyof EcsTaskTransform>, true>,
): z.ZodOptional<z.ZodType<T>> {
  const containers = z.record(z.string(), settings).optional();
  return (transformShape<object>({ ...TASK_CHILDREN, ...children }).extend({ containers }) as z.ZodType<T>).optional();
}

/** The shape of `EcsTaskArgs`. */
export const ecsTaskShape = fields<EcsTaskArgs>({
  ...TASK_FIELDS,
  cluster: clusterTargetShape.optional(),
  transform: taskTransformShape<EcsTaskTransform>({}),
});
