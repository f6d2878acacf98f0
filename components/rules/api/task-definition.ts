import type {
  ContainerDefinition,
  KeyValuePair,
  LinuxParameters,
  LogConfiguration,
  NvidiaMpsAllocation,
  RegisterTaskDefinitionRequest,
  Secret,
  Tag,
  Volume,
} from "@aws-sdk/client-ecs";
import {
  amount,
  firstOr,
  flag,
  integer,
  listOf,
  object,
  oneOf,
  required,
  type ShapeOf,
  text,
  textMap,
  union,
} from "./shapes";

const texts = listOf(text);
const pairs = listOf(object<KeyValuePair>({ name: text, value: text }));
const secrets = listOf(object<Secret>({ name: required(text), valueFrom: required(text) }));

export const tags = listOf(object<Tag>({ key: text, value: text }));
export const enabledOrDisabled = oneOf("ENABLED", "DISABLED");
export const compute = oneOf("EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES");

export const logConfiguration = object<LogConfiguration>({
  logDriver: required(oneOf("awslogs", "awsfirelens", "splunk", "json-file", "fluentd", "gelf", "journald", "syslog")),
  options: textMap,
  secretOptions: secrets,
});

const linuxParameters = object<LinuxParameters>({
  capabilities: object({ add: texts, drop: texts }),
  devices: listOf(
    object({ hostPath: required(text), containerPath: text, permissions: listOf(oneOf("read", "write", "mknod")) }),
  ),
  initProcessEnabled: flag,
  sharedMemorySize: integer,
  tmpfs: listOf(object({ containerPath: required(text), size: required(integer), mountOptions: texts })),
  maxSwap: integer,
  swappiness: integer,
});

// biome-ignore format: a list of words
const ulimitName = oneOf(
  "core", "cpu", "data", "fsize", "locks", "memlock", "msgqueue", "nice", "nofile", "nproc", "rss", "rtprio", "rttime",
  "sigpending", "stack",
);

/** One container of a task definition. The shape of the `containers` argument is derived from it. */
export const CONTAINER = object<ContainerDefinition>({
  name: text,
  image: text,
  repositoryCredentials: object({ credentialsParameter: required(text) }),
  cpu: integer,
  memory: integer,
  memoryReservation: integer,
  links: texts,
  portMappings: listOf(
    object({
      containerPort: integer,
      hostPort: integer,
      protocol: firstOr("tcp", "udp"),
      name: text,
      appProtocol: oneOf("http", "http2", "grpc"),
      containerPortRange: text,
    }),
  ),
  essential: flag,
  restartPolicy: object({ enabled: required(flag), ignoredExitCodes: listOf(integer), restartAttemptPeriod: integer }),
  entryPoint: texts,
  command: texts,
  environment: pairs,
  environmentFiles: listOf(object({ value: required(text), type: required(oneOf("s3")) })),
  mountPoints: listOf(object({ sourceVolume: text, containerPath: text, readOnly: flag })),
  volumesFrom: listOf(object({ sourceContainer: text, readOnly: flag })),
  linuxParameters,
  secrets,
  dependsOn: listOf(
    object({ containerName: required(text), condition: required(oneOf("START", "COMPLETE", "SUCCESS", "HEALTHY")) }),
  ),
  startTimeout: integer,
  stopTimeout: integer,
  versionConsistency: oneOf("enabled", "disabled"),
  hostname: text,
  user: text,
  workingDirectory: text,
  disableNetworking: flag,
  privileged: flag,
  readonlyRootFilesystem: flag,
  dnsServers: texts,
  dnsSearchDomains: texts,
  extraHosts: listOf(object({ hostname: required(text), ipAddress: required(text) })),
  dockerSecurityOptions: texts,
  interactive: flag,
  pseudoTerminal: flag,
  dockerLabels: textMap,
  ulimits: listOf(object({ name: required(ulimitName), softLimit: required(integer), hardLimit: required(integer) })),
  logConfiguration,
  healthCheck: object({
    command: required(texts),
    interval: integer,
    timeout: integer,
    retries: integer,
    startPeriod: integer,
  }),
  systemControls: listOf(object({ namespace: text, value: text })),
  resourceRequirements: listOf(
    object({
      value: text,
      type: required(oneOf("GPU", "InferenceAccelerator", "NeuronDevice")),
      sharingStrategy: union({
        nvidiaMps: object<NvidiaMpsAllocation>({ memory: required(integer), maxComputePercent: integer }),
      }),
    }),
  ),
  firelensConfiguration: object({ type: required(oneOf("fluentbit", "fluentd")), options: textMap }),
  credentialSpecs: texts,
});

const volume = object<Volume>({
  name: text,
  host: object({ sourcePath: text }),
  dockerVolumeConfiguration: object({
    scope: oneOf("task", "shared"),
    autoprovision: flag,
    driver: text,
    driverOpts: textMap,
    labels: textMap,
  }),
  efsVolumeConfiguration: object({
    fileSystemId: required(text),
    rootDirectory: text,
    transitEncryption: enabledOrDisabled,
    transitEncryptionPort: integer,
    authorizationConfig: object({ accessPointId: text, iam: enabledOrDisabled }),
  }),
  s3filesVolumeConfiguration: object({
    fileSystemArn: required(text),
    rootDirectory: text,
    transitEncryptionPort: integer,
    accessPointArn: text,
  }),
  fsxWindowsFileServerVolumeConfiguration: object({
    fileSystemId: required(text),
    rootDirectory: required(text),
    authorizationConfig: required(object({ credentialsParameter: required(text), domain: required(text) })),
  }),
  configuredAtLaunch: flag,
});

/** The input of ECS's `RegisterTaskDefinition`. */
export const TASK_DEFINITION: ShapeOf<RegisterTaskDefinitionRequest> = object<RegisterTaskDefinitionRequest>({
  family: required(text),
  taskRoleArn: text,
  executionRoleArn: text,
  networkMode: oneOf("awsvpc", "bridge", "host", "none"),
  containerDefinitions: required(listOf(CONTAINER)),
  volumes: listOf(volume),
  placementConstraints: listOf(object({ type: oneOf("memberOf"), expression: text })),
  requiresCompatibilities: listOf(compute),
  cpu: amount("cpu"),
  memory: amount("memory"),
  tags,
  pidMode: oneOf("host", "task"),
  ipcMode: oneOf("host", "task", "none"),
  proxyConfiguration: object({ type: oneOf("APPMESH"), containerName: required(text), properties: pairs }),
  inferenceAccelerators: listOf(object({ deviceName: required(text), deviceType: required(text) })),
  ephemeralStorage: object({ sizeInGiB: required(integer) }),
  runtimePlatform: object({
    cpuArchitecture: oneOf("X86_64", "ARM64"),
    operatingSystemFamily: oneOf(
      "LINUX",
      "WINDOWS_SERVER_2004_CORE",
      "WINDOWS_SERVER_2016_FULL",
      "WINDOWS_SERVER_2019_CORE",
      "WINDOWS_SERVER_2019_FULL",
      "WINDOWS_SERVER_2022_CORE",
      "WINDOWS_SERVER_2022_FULL",
      "WINDOWS_SERVER_2025_CORE",
      "WINDOWS_SERVER_2025_FULL",
      "WINDOWS_SERVER_20H2_CORE",
    ),
  }),
  enableFaultInjection: flag,
  trustedExecutionConfiguration: object({
    isolationMode: required(oneOf("SHARED", "ISOLATED_SANDBOX", "CONFIDENTIAL_SANDBOX")),
    attestationPolicy: text,
  }),
});
