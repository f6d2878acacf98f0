// Turns the provider's arguments back into the AWS requests that the preflight rules read.

import { isPlainObject, UNKNOWN } from "../components/base/unknown";
import type { ApiShape } from "../components/rules/api/shapes";
import { TASK_DEFINITION } from "../components/rules/api/task-definition";

type Props = Record<string, unknown>;

function spelt(value: unknown, shape: ApiShape | undefined): unknown {
  if (Array.isArray(value) && shape?.kind === "list") return value.map((item) => spelt(item, shape.item));
  if (!isPlainObject(value) || shape?.kind !== "object") return value;
  const names = [...shape.fields.keys()];
  return Object.fromEntries(
    Object.entries(value).map(([written, item]) => {
      const key = names.find((name) => name.toLowerCase() === written.toLowerCase()) ?? written;
      return [key, spelt(item, shape.fields.get(key))];
    }),
  );
}

/** The provider reads container JSON without regard to case, so `Name` and `entrypoint` are good there. */
export function withApiKeys(containerDefinitions: unknown): unknown {
  return (spelt({ containerDefinitions }, TASK_DEFINITION) as Props).containerDefinitions;
}

/** Converts a known object, or each of a list of them. Unknown and absent values pass through. */
function convert(value: unknown, change: (object: Props) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => convert(item, change));
  return isPlainObject(value) ? change(value) : value;
}

function pick(props: Props, ...fields: string[]): Props {
  return Object.fromEntries(fields.map((field) => [field, props[field]]));
}

/** The provider sends nothing for empty text. */
function sent(request: unknown): unknown {
  return JSON.parse(JSON.stringify(request, (_, value: unknown) => (value === "" ? undefined : value)));
}

function containersOf(json: unknown): unknown {
  if (typeof json !== "string") return json;
  try {
    return withApiKeys(JSON.parse(json));
  } catch {
    // The provider itself refuses text that is not JSON.
    return UNKNOWN;
  }
}

function volumeOf(volume: Props): Props {
  return {
    ...pick(volume, "name", "dockerVolumeConfiguration", "fsxWindowsFileServerVolumeConfiguration"),
    host: volume.hostPath ? { sourcePath: volume.hostPath } : undefined,
    configuredAtLaunch: volume.configureAtLaunch,
    efsVolumeConfiguration: convert(volume.efsVolumeConfiguration, (efs) => ({
      ...efs,
      transitEncryptionPort: efs.transitEncryptionPort || undefined,
    })),
    s3filesVolumeConfiguration: volume.s3filesVolumeConfiguration && UNKNOWN,
  };
}

/** The `RegisterTaskDefinition` request of an `aws.ecs.TaskDefinition`. */
export function taskDefinitionRequest(props: Props): unknown {
  const request = sent({
    ...pick(props, "family", "cpu", "memory", "networkMode", "requiresCompatibilities", "pidMode", "ipcMode"),
    ...pick(
      props,
      "executionRoleArn",
      "taskRoleArn",
      "runtimePlatform",
      "placementConstraints",
      "enableFaultInjection",
    ),
    volumes: convert(props.volumes, volumeOf),
    ephemeralStorage: convert(props.ephemeralStorage, ({ sizeInGib }) => ({ sizeInGiB: sizeInGib })),
    proxyConfiguration: convert(props.proxyConfiguration, (proxy) => ({
      ...proxy,
      properties: convert(proxy.properties, (map) => Object.entries(map).map(([name, value]) => ({ name, value }))),
    })),
  });
  return { ...(request as Props), containerDefinitions: containersOf(props.containerDefinitions) };
}

const switched = (value: unknown): unknown => (typeof value === "boolean" ? (value ? "ENABLED" : "DISABLED") : value);
const listed = (value: unknown): unknown => (isPlainObject(value) ? [value] : value);

function serviceConnectOf(connect: Props): Props {
  return {
    ...pick(connect, "enabled", "namespace", "logConfiguration"),
    services: convert(connect.services, (service) => ({
      ...pick(service, "portName", "discoveryName", "timeout"),
      tls: convert(service.tls, ({ issuerCertAuthority, ...rest }) => ({
        ...rest,
        issuerCertificateAuthority: issuerCertAuthority,
      })),
      ingressPortOverride: service.ingressPortOverride || undefined,
      clientAliases: convert(listed(service.clientAlias), (alias) => pick(alias, "port", "dnsName")),
    })),
  };
}

function launchVolumeOf({ name, managedEbsVolume }: Props): Props {
  return {
    name,
    managedEBSVolume: convert(managedEbsVolume, (volume) => ({
      ...pick(volume, "encrypted", "kmsKeyId", "volumeType", "snapshotId", "iops", "throughput", "roleArn"),
      sizeInGiB: volume.sizeInGb,
      filesystemType: volume.fileSystemType,
    })),
  };
}

/** The `CreateService` request of an `aws.ecs.Service`. */
export function serviceRequest(props: Props): unknown {
  // The provider sends no count or percentages for a daemon, whatever its defaults, and a count of 0 where none is set.
  const replicas = props.schedulingStrategy === "DAEMON" ? {} : props;
  return sent({
    ...pick(props, "cluster", "taskDefinition", "launchType", "schedulingStrategy", "platformVersion", "propagateTags"),
    ...pick(
      props,
      "placementConstraints",
      "deploymentController",
      "enableExecuteCommand",
      "availabilityZoneRebalancing",
    ),
    serviceName: props.name ?? UNKNOWN,
    role: props.iamRole,
    desiredCount: replicas === props ? (props.desiredCount ?? 0) : undefined,
    healthCheckGracePeriodSeconds: props.healthCheckGracePeriodSeconds || undefined,
    capacityProviderStrategy: props.capacityProviderStrategies,
    placementStrategy: props.orderedPlacementStrategies,
    serviceRegistries: listed(props.serviceRegistries),
    deploymentConfiguration: {
      maximumPercent: replicas.deploymentMaximumPercent,
      minimumHealthyPercent: replicas.deploymentMinimumHealthyPercent,
      deploymentCircuitBreaker: props.deploymentCircuitBreaker,
    },
    networkConfiguration: convert(props.networkConfiguration, (network) => ({
      awsvpcConfiguration: {
        ...pick(network, "subnets", "securityGroups"),
        assignPublicIp: switched(network.assignPublicIp),
      },
    })),
    loadBalancers: convert(props.loadBalancers, ({ elbName, ...rest }) => ({ ...rest, loadBalancerName: elbName })),
    serviceConnectConfiguration: convert(props.serviceConnectConfiguration, serviceConnectOf),
    volumeConfigurations: convert(listed(props.volumeConfiguration), launchVolumeOf),
  });
}

/** The `CreateFargateProfile` request of an `aws.eks.FargateProfile`. */
export function fargateProfileRequest(props: Props): unknown {
  return {
    ...pick(props, "clusterName", "podExecutionRoleArn", "selectors"),
    fargateProfileName: props.fargateProfileName ?? UNKNOWN,
    subnets: props.subnetIds,
  };
}

const PROVIDER_NAMES: readonly [RegExp, string][] = [
  [/^service\./, ""],
  [/^serviceName/, "name"],
  [/^subnets/, "subnetIds"],
  [/^capacityProviderStrategy/, "capacityProviderStrategies"],
  [/^placementStrategy/, "orderedPlacementStrategies"],
  [/^deploymentConfiguration\.m/, "deploymentM"],
  [/^deploymentConfiguration\.(?=deploymentCircuitBreaker)/, ""],
  [/^volumeConfigurations\[0\]/, "volumeConfiguration"],
  [/^serviceRegistries\[0\]/, "serviceRegistries"],
  [/\.awsvpcConfiguration/, ""],
  [/\.managedEBSVolume/, ".managedEbsVolume"],
  [/\.host\.sourcePath/, ".hostPath"],
  [/\.clientAliases/, ".clientAlias"],
  [/\.issuerCertificateAuthority/, ".issuerCertAuthority"],
  [/\.loadBalancerName/, ".elbName"],
];

/** A request's path as the provider's arguments spell it. */
export function providerPath(path: string): string {
  return PROVIDER_NAMES.reduce((renamed, [pattern, name]) => renamed.replace(pattern, name), path);
}
