// What one daemon adds to a Fargate task: its own containers, and its changes to the application's.
import * as pulumi from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import { deferredIn } from "../../core/settle";
import { normalPath } from "../../daemon/binds";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { RETRY_LIMIT } from "../../daemon/presets/aws";
import type { EcsFargateSettings } from "../../daemon/targets/ecs-fargate";
import type { EcsContainerDefinition } from "../container/container";
import { containerNameOf, daemonContainers } from "../container/daemon";
import type { MountPoint } from "../container/files";
import { compact, sortedEntries, unlessEmpty } from "../values";

/** A daemon that runs in a Fargate task. */
export interface Sidecar {
  daemon: Daemon;
  settings: EffectiveSettings<"ecsFargate">;
}

/** The least that ECS takes. It does not restart a container that ran for less. */
const RESTART_AFTER_SECONDS = 60;

/** Whether the application's containers log to it. */
export const isRouter = ({ daemon }: Sidecar): boolean => daemon.collects === "logs";

/** The entries of a daemon's map by key. `null` stands for an entry that an override has unset. */
export function entriesOf<T>(map: Readonly<Record<string, T | null>> | null | undefined): [string, T][] {
  return sortedEntries(map ?? {}).filter((entry): entry is [string, T] => entry[1] !== null);
}

/** A sidecar's mounts as ECS takes them. */
export function mountPointsOf(mounts: EcsFargateSettings["mounts"]): MountPoint[] {
  return entriesOf(mounts).map(([path, { volume, readOnly = false }]) => ({
    sourceVolume: volume,
    containerPath: normalPath(path),
    readOnly,
  }));
}

function firelensOf({ settings: { firelens } }: Sidecar): EcsContainerDefinition["firelensConfiguration"] {
  const options = {
    ...(typeof firelens?.metadata === "boolean" && { "enable-ecs-log-metadata": String(firelens.metadata) }),
    ...(firelens?.configFile && { "config-file-type": "file", "config-file-value": firelens.configFile }),
  };
  return compact({
    type: firelens?.type ?? "fluentbit",
    options: unlessEmpty(options),
  });
}

/** The sidecar's container, then the one that writes its files, if any. */
export function sidecarContainers(sidecar: Sidecar): EcsContainerDefinition[] {
  const { daemon, settings } = sidecar;
  return daemonContainers(daemon, settings, mountPointsOf(settings.mounts), {
    // Without its router a task loses its logs, whereas without an agent it still serves.
    essential: settings.essential ?? isRouter(sidecar),
    restartPolicy: { enabled: true, restartAttemptPeriod: RESTART_AFTER_SECONDS },
    firelensConfiguration: isRouter(sidecar) ? firelensOf(sidecar) : undefined,
  });
}

type Container = EcsContainerDefinition;
type Named = { name?: unknown };

/** `own`, then those of `more` whose names neither it nor `shadowing` has. */
function extended<T extends Named>(own: readonly T[] = [], more: readonly T[], shadowing: readonly Named[] = []): T[] {
  const join = (list: readonly T[], others: readonly Named[]): T[] => [
    ...list,
    ...more.filter(({ name }) => ![...list, ...others].some((entry) => entry.name === name)),
  ];
  const names = [own, shadowing].map((list) => (isDeferred(list) ? list : list.map((entry) => entry.name)));
  if (deferredIn(names).length === 0) return join(own, shadowing);
  return pulumi.output<object>([own, shadowing]).apply((lists) => join(...(lists as [T[], Named[]]))) as unknown as T[];
}

/** The option that names a FireLens output's plugin, as Fluent Bit or Fluentd spells it. */
function pluginOf(options: object): unknown {
  return Object.entries(options).find(([key]) => /^(name|@type)$/i.test(key))?.[1];
}

/** A daemon that extends the preset may have set this under another spelling, which Fluent Bit reads as the same. */
function withOneRetryLimit(options: [string, pulumi.Input<string>][]): [string, pulumi.Input<string>][] {
  const isRespelt = options.some(([key]) => /^retry_limit$/i.test(key) && !Object.hasOwn(RETRY_LIMIT, key));
  return isRespelt ? options.filter(([key]) => !Object.hasOwn(RETRY_LIMIT, key)) : options;
}

function routedLogs({ logConfiguration: own }: Container, { settings }: Sidecar): Container["logConfiguration"] {
  const ownOptions = own?.options ?? {};
  const options = Object.fromEntries(withOneRetryLimit(entriesOf(settings.firelens?.options)));
  const namesAnother = pluginOf(ownOptions) !== undefined && pluginOf(ownOptions) !== pluginOf(options);
  // Options of one output, its API key above all, must not reach another.
  if (own && (namesAnother || isDeferred(ownOptions) || isDeferred(own.secretOptions))) return own;
  const ownNames = [...Object.keys(ownOptions), ...(own?.secretOptions ?? []).map(({ name }) => name)];
  const isFree = ([key]: [string, unknown]): boolean =>
    !ownNames.some((name) => typeof name === "string" && name.toLowerCase() === key.toLowerCase());
  const merged = { ...Object.fromEntries(Object.entries(options).filter(isFree)), ...ownOptions };
  const secretOptions = [
    ...(own?.secretOptions ?? []),
    ...entriesOf(settings.firelens?.secretOptions)
      .filter(isFree)
      .map(([name, valueFrom]) => ({ name, valueFrom })),
  ];
  return compact({
    logDriver: own?.logDriver ?? "awsfirelens",
    options: unlessEmpty(merged),
    secretOptions: unlessEmpty(secretOptions),
  });
}

/** Whether a mount's `path` is known, and is `wanted`. */
export function isAt(path: unknown, wanted: string): boolean {
  return typeof path === "string" && normalPath(path) === wanted;
}

/** An application's container that starts after `sidecar`, with its variables and mounts, logging to it if it routes. */
export function besideSidecar(container: Container, sidecar: Sidecar): Container {
  const { daemon, settings } = sidecar;
  const containerName = containerNameOf(daemon);
  const variables = entriesOf(settings.application?.environment).map(([name, value]) => ({ name, value }));
  const mounts = mountPointsOf(settings.application?.mounts).filter(
    (mount) => !container.mountPoints?.some((own) => isAt(own.containerPath, mount.containerPath)),
  );
  const waitsAlready = container.dependsOn?.some((dependency) => dependency.containerName === containerName);
  const condition = settings.waitUntil === "healthy" ? "HEALTHY" : "START";
  return {
    ...container,
    ...(!waitsAlready && { dependsOn: [...(container.dependsOn ?? []), { containerName, condition }] }),
    ...(variables.length > 0 && { environment: extended(container.environment, variables, container.secrets) }),
    ...(mounts.length > 0 && { mountPoints: [...(container.mountPoints ?? []), ...mounts] }),
    ...(isRouter(sidecar) && { logConfiguration: routedLogs(container, sidecar) }),
  };
}
