import { createHash } from "node:crypto";
import type * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import { canonicalJson } from "../../core/json";
import { deferredIn } from "../../core/settle";
import type { EffectiveHealthCheck, EffectiveSettings } from "../../daemon/effective-settings";
import { SETTINGS_LABEL } from "../../provider/rollout/settings";
import { renderMounts } from "./mounts";
import { volumesOf } from "./volumes";

type Effective = EffectiveSettings<"docker">;
type Settings = Omit<docker.ContainerArgs, "image">;

/** The start of the labels that Longshore sets itself. */
export const LABEL_PREFIX = "longshore.";

/**
 * The engine adds to these (its default log options, `label=disable`, no swap limit where it cannot set one), which would
 * be a diff for ever. The settings label notices a real change instead.
 */
export const ENGINE_ADJUSTED = ["logOpts", "securityOpts", "memorySwap"] as const;

const DOCKER_STOP_TIMEOUT = 10;
const DOCKER_RETRIES = 3;
const FEWEST_CPU_SHARES = 2;
/** The least time, in seconds, that a health check gets to pass. */
export const SHORTEST_WAIT = 60;

/** Seconds as Go prints a duration, which is how the provider reads them back. */
export function goDuration(seconds: number): string {
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  return `${hours > 0 ? `${hours}h` : ""}${seconds >= 60 ? `${minutes}m` : ""}${seconds % 60}s`;
}

function listOrNothing<T>(list: readonly T[] | undefined): T[] | undefined {
  return list?.length ? [...list] : undefined;
}

function variable(name: string, value: pulumi.Input<string>): pulumi.Input<string> {
  return isDeferred(value) ? pulumi.interpolate`${name}=${value}` : `${name}=${value}`;
}

function renderCapabilities({ add, drop }: Effective["capabilities"]): Settings["capabilities"] {
  const named = (names: string[]): string[] | undefined =>
    listOrNothing(names.map((name) => (name === "ALL" ? name : `CAP_${name}`)));
  return add.length + drop.length > 0 ? { adds: named(add), drops: named(drop) } : undefined;
}

function renderHealthCheck({
  command,
  interval,
  timeout,
  retries,
  startPeriod,
}: EffectiveHealthCheck): Settings["healthcheck"] {
  const [every, within, after] = [interval, timeout, startPeriod].map(goDuration);
  return { tests: command, interval: every, timeout: within, retries, startPeriod: after };
}

function renderWait({ healthCheck, waitSeconds }: Effective): Pick<Settings, "wait" | "waitTimeout"> {
  if (waitSeconds === 0) return {};
  if (waitSeconds !== undefined) return { wait: true, waitTimeout: waitSeconds };
  if (healthCheck === undefined) return {};
  const { startPeriod, interval, timeout, retries } = healthCheck;
  const untilUnhealthy = startPeriod + (interval + timeout) * (retries || DOCKER_RETRIES);
  return { wait: true, waitTimeout: Math.max(SHORTEST_WAIT, untilUnhealthy) };
}

function renderPorts({ ports, hostNetwork }: Effective): Settings["ports"] {
  // The provider would publish a port that has no host port on a random one. It reads them back in this order.
  const published = ports
    .filter(({ hostPort }) => !hostNetwork && hostPort !== undefined)
    .sort((a, b) => a.containerPort - b.containerPort || a.protocol.localeCompare(b.protocol));
  return listOrNothing(
    published.map(({ containerPort, hostPort, protocol }) => ({
      internal: containerPort,
      external: hostPort,
      protocol,
    })),
  );
}

function renderVolumes(settings: Effective): docker.types.input.ContainerVolume[] {
  // The provider also takes the path of an EBS volume as a name.
  return volumesOf(settings).map(([containerPath, { source, readOnly }]) => ({
    volumeName: source ?? undefined,
    containerPath,
    readOnly: Boolean(readOnly),
  }));
}

function renderDevice(device: string): docker.types.input.ContainerDevice {
  const [hostPath = "", ...rest] = device.split(":");
  const containerPath = rest.find((part) => part.startsWith("/")) ?? hostPath;
  return { hostPath, containerPath, permissions: rest.find((part) => !part.startsWith("/")) ?? "rwm" };
}

function renderUpload(file: string, content: pulumi.Input<string>): docker.types.input.ContainerUpload {
  // The provider ignores empty content. A line break decodes from base64 to an empty file.
  return content === "" ? { file, contentBase64: "\n" } : { file, content };
}

/**
 * A digest of the settings, as a label. The provider keeps the old value of a command, user or health check that is
 * taken away, and cannot lift a memory limit; a changed label replaces the container. No secret goes into it.
 */
function settingsDigest({ envs, uploads, restart, ...container }: Settings): pulumi.Input<string> {
  const digest = (value: unknown): string =>
    createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, 16);
  const covered = { ...container, hasVariables: envs !== undefined };
  return deferredIn(covered).length > 0 ? pulumi.output([covered]).apply(([known]) => digest(known)) : digest(covered);
}

/** The arguments of the container `name`, without its image. `settings` must hold all its binds. */
export function renderContainer(name: string, settings: Effective, root: string | undefined): Settings {
  const secrets = Object.entries(settings.secrets).map(([key, { value = "" }]) => variable(key, pulumi.secret(value)));
  const { volumes: binds = [], ...mounts } = renderMounts(settings.binds, root);
  const container: Settings = {
    name,
    entrypoints: listOrNothing(settings.entryPoint),
    command: listOrNothing(settings.command),
    workingDir: settings.workingDirectory,
    user: settings.user,
    tty: settings.tty,
    envs: listOrNothing([
      ...Object.entries(settings.environment).map(([key, value]) => variable(key, value)),
      ...secrets,
    ]),
    uploads: listOrNothing(Object.entries(settings.files).map(([file, content]) => renderUpload(file, content))),
    ...mounts,
    volumes: listOrNothing([...binds, ...renderVolumes(settings)]),
    devices: listOrNothing(settings.devices?.map(renderDevice)),
    ports: renderPorts(settings),
    privileged: settings.privileged,
    capabilities: renderCapabilities(settings.capabilities),
    networkMode: settings.hostNetwork ? "host" : undefined,
    pidMode: settings.hostPid ? "host" : undefined,
    readOnly: settings.readOnlyRootFilesystem,
    healthcheck: settings.healthCheck && renderHealthCheck(settings.healthCheck),
    cpuShares: settings.cpu ? Math.max(FEWEST_CPU_SHARES, settings.cpu) : undefined,
    memory: settings.memory,
    memorySwap: settings.memory,
    memoryReservation: settings.memoryReservation ?? settings.memory,
    stopTimeout: settings.stopTimeout,
    // Without this the provider kills the container, and a log agent loses what it has not flushed.
    destroyGraceSeconds: settings.stopTimeout ?? DOCKER_STOP_TIMEOUT,
    restart: settings.restart ?? "unless-stopped",
    logDriver: settings.logging?.driver,
    logOpts: settings.logging?.options,
    init: settings.init,
    securityOpts: listOrNothing(settings.securityOptions),
  };
  const ports = settings.ports.map(
    (port) => `${port.name ? `${port.name}=` : ""}${port.containerPort}/${port.protocol}`,
  );
  const labels = {
    ...settings.labels,
    ...(ports.length > 0 && { [`${LABEL_PREFIX}ports`]: ports.join(",") }),
    [SETTINGS_LABEL]: settingsDigest(container),
  };
  return {
    ...container,
    ...renderWait(settings),
    labels: Object.entries(labels).map(([label, value]) => ({ label, value })),
  };
}
