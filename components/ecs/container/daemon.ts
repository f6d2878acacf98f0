// A daemon's settings as an ECS container, on a host or beside a Fargate task.

import type { Input } from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { daemonPath, gapProblem } from "../../daemon/placement";
import { compact, unlessEmpty } from "../values";
import type { EcsContainerDefinition } from "./container";
import { fileFault, fileMounts, fileWriter, type MountPoint } from "./files";

/** ECS places no container that states no memory, and an agent that is not counted starves the application. */
const DEFAULT_RESERVATION = 128;

/** A daemon's settings on either kind of ECS target. */
export type EffectiveEcsSettings = EffectiveSettings<"ecsEc2"> | EffectiveSettings<"ecsFargate">;

const RUN_BY_THE_AGENT = new Map([
  ["ebs-csi-driver", 'Ask for EBS volumes on the service instead: volumes: { data: { type: "ebs", sizeInGiB: 20 } }.'],
  ["instance-service-connect-relay", "Set serviceConnect on the cluster and on its services instead."],
]);

/** Refuses the daemons that are for Docker hosts only. */
export function agentOwnedProblems(daemon: Daemon): Problem[] {
  const instead = RUN_BY_THE_AGENT.get(daemon.name);
  if (instead === undefined) return [];
  const message = `cannot run on ECS, whose agent starts its own: the two would share sockets. ${instead}`;
  return [{ path: daemonPath(daemon), message }];
}

/** The daemon's name as ECS takes it for a container. */
export function containerNameOf(daemon: Daemon): string {
  return daemon.name.replaceAll(".", "-");
}

/** What no ECS target can express. `mounts` are the container's other mounts, and `reserved` what ECS fills itself. */
export function containerProblems(
  daemon: Daemon,
  target: Target,
  settings: EffectiveEcsSettings,
  mounts: readonly Pick<MountPoint, "containerPath">[],
  reserved: readonly string[] = [],
): Problem[] {
  const gap = (field: string, why: string): Problem => gapProblem(daemon, target, field, why);
  const files = Object.keys(settings.files);
  const paths = [...mounts, ...fileMounts("", settings.files)].map((mount) => mount.containerPath);
  return [
    ...Object.entries(settings.secrets)
      .filter(([, secret]) => secret.arn === undefined)
      .map(([name]) => gap(pathTo("secrets", name), "ECS reads secrets only from an ARN. Give arn.")),
    ...files.flatMap((path) => {
      const fault = fileFault(path, files, reserved);
      return fault ? [gap(pathTo("files", path), fault)] : [];
    }),
    ...paths
      .filter((path, index) => paths.indexOf(path) < index)
      .map((path) => gap("", `two of its mounts and file directories are at ${path}. Move one.`)),
  ];
}

/** The daemon's container, then the one that writes its files, if any. Its image must be a reference by now. */
export function daemonContainers(
  daemon: Daemon,
  settings: EffectiveEcsSettings,
  mounts: readonly MountPoint[],
  extra: Partial<EcsContainerDefinition>,
): EcsContainerDefinition[] {
  const name = containerNameOf(daemon);
  const writer = fileWriter(name, settings.files, settings.filesImage);
  const { add, drop } = settings.capabilities;
  const capabilities = unlessEmpty(compact({ add: unlessEmpty(add), drop: unlessEmpty(drop) }));
  const container = compact<EcsContainerDefinition>({
    name,
    image: settings.image as Input<string>,
    repositoryCredentials: settings.registryCredentialsArn
      ? { credentialsParameter: settings.registryCredentialsArn }
      : undefined,
    entryPoint: settings.entryPoint,
    command: settings.command,
    workingDirectory: settings.workingDirectory,
    user: settings.user,
    pseudoTerminal: settings.tty || undefined,
    environment: unlessEmpty(Object.entries(settings.environment).map(([name, value]) => ({ name, value }))),
    secrets: unlessEmpty(Object.entries(settings.secrets).map(([name, { arn }]) => ({ name, valueFrom: arn }))),
    dockerLabels: unlessEmpty(settings.labels),
    portMappings: unlessEmpty(
      settings.ports.map((port) =>
        compact({ ...port, hostPort: settings.hostNetwork ? port.containerPort : port.hostPort }),
      ),
    ),
    mountPoints: unlessEmpty([...mounts, ...fileMounts(name, settings.files)]),
    privileged: settings.privileged || undefined,
    linuxParameters: capabilities && { capabilities },
    readonlyRootFilesystem: settings.readOnlyRootFilesystem || undefined,
    healthCheck:
      settings.healthCheck && compact({ ...settings.healthCheck, retries: settings.healthCheck.retries || undefined }),
    cpu: settings.cpu,
    memory: settings.memory,
    memoryReservation: settings.memoryReservation ?? (settings.memory === undefined ? DEFAULT_RESERVATION : undefined),
    stopTimeout: settings.stopTimeout,
    dependsOn: writer && [{ containerName: writer.name, condition: "SUCCESS" }],
    ...extra,
  });
  return writer ? [container, writer] : [container];
}
