import { createHash } from "node:crypto";
import type * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import { canonicalJson } from "../../core/json";
import { deferredIn } from "../../core/settle";
import type { DaemonForm, FormHealthCheck } from "../../daemon/form";
import { SETTINGS_LABEL } from "../../provider/rollout/settings";
import { isDeferred } from "../../rules/unknown";
import { renderMounts } from "./mounts";
import { volumesOf } from "./volumes";

type Form = DaemonForm<"docker">;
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

function renderCapabilities({ add, drop }: Form["capabilities"]): Settings["capabilities"] {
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
}: FormHealthCheck): Settings["healthcheck"] {
  const [every, within, after] = [interval, timeout, startPeriod].map(goDuration);
  return { tests: command, interval: every, timeout: within, retries, startPeriod: after };
}

function renderWait({ healthCheck, waitSeconds }: Form): Pick<Settings, "wait" | "waitTimeout"> {
  if (waitSeconds === 0) return {};
  if (waitSeconds !== undefined) return { wait: true, waitTimeout: waitSeconds };
  if (healthCheck === undefined) return {};
  const { startPeriod, interval, timeout, retries } = healthCheck;
  const untilUnhealthy = startPeriod + (interval + timeout) * (retries || DOCKER_RETRIES);
  return { wait: true, waitTimeout: Math.max(SHORTEST_WAIT, untilUnhealthy) };
}

function renderPorts({ ports, hostNetwork }: Form): Settings["ports"] {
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

function renderVolumes(form: Form): docker.types.input.ContainerVolume[] {
  // The provider also takes the path of an EBS volume as a name.
  return volumesOf(form).map(([containerPath, { source, readOnly }]) => ({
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
  // The provider takes empty content for none. A line break is base64 for nothing.
  return content === "" ? { file, contentBase64: "\n" } : { file, content };
}

/**
 * A digest of the settings, as a label. The provider keeps the old value of a command, user or health check that is
 * taken away, and cannot lift a memory limit; a changed label replaces the container. No secret goes into it.
 */
function settingsDigest({ envs, uploads, restart, ...settings }: Settings): pulumi.Input<string> {
  const digest = (value: unknown): string =>
    createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, 16);
  const covered = { ...settings, hasVariables: envs !== undefined };
  return deferredIn(covered).length > 0 ? pulumi.output([covered]).apply(([known]) => digest(known)) : digest(covered);
}

/** The container `name` for a form whose binds are complete, without its image. */
export function renderContainer(name: string, form: Form, root: string | undefined): Settings {
  const secrets = Object.entries(form.secrets).map(([key, { value = "" }]) => variable(key, pulumi.secret(value)));
  const { volumes: binds = [], ...mounts } = renderMounts(form.binds, root);
  const settings: Settings = {
    name,
    entrypoints: listOrNothing(form.entryPoint),
    command: listOrNothing(form.command),
    workingDir: form.workingDirectory,
    user: form.user,
    tty: form.tty,
    envs: listOrNothing([...Object.entries(form.environment).map(([key, value]) => variable(key, value)), ...secrets]),
    uploads: listOrNothing(Object.entries(form.files).map(([file, content]) => renderUpload(file, content))),
    ...mounts,
    volumes: listOrNothing([...binds, ...renderVolumes(form)]),
    devices: listOrNothing(form.devices?.map(renderDevice)),
    ports: renderPorts(form),
    privileged: form.privileged,
    capabilities: renderCapabilities(form.capabilities),
    networkMode: form.hostNetwork ? "host" : undefined,
    pidMode: form.hostPid ? "host" : undefined,
    readOnly: form.readOnlyRootFilesystem,
    healthcheck: form.healthCheck && renderHealthCheck(form.healthCheck),
    cpuShares: form.cpu ? Math.max(FEWEST_CPU_SHARES, form.cpu) : undefined,
    memory: form.memory,
    memorySwap: form.memory,
    memoryReservation: form.memoryReservation ?? form.memory,
    stopTimeout: form.stopTimeout,
    // Without this the provider kills the container, and a log agent loses what it has not flushed.
    destroyGraceSeconds: form.stopTimeout ?? DOCKER_STOP_TIMEOUT,
    restart: form.restart ?? "unless-stopped",
    logDriver: form.logging?.driver,
    logOpts: form.logging?.options,
    init: form.init,
    securityOpts: listOrNothing(form.securityOptions),
  };
  const ports = form.ports.map((port) => `${port.name ? `${port.name}=` : ""}${port.containerPort}/${port.protocol}`);
  const labels = {
    ...form.labels,
    ...(ports.length > 0 && { [`${LABEL_PREFIX}ports`]: ports.join(",") }),
    [SETTINGS_LABEL]: settingsDigest(settings),
  };
  return {
    ...settings,
    ...renderWait(form),
    labels: Object.entries(labels).map(([label, value]) => ({ label, value })),
  };
}
