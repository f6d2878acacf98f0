import type { core } from "@pulumi/kubernetes/types/input";
import type * as pulumi from "@pulumi/pulumi";
import { merge } from "../../base/merge";
import { isPlainObject } from "../../base/unknown";
import type { EffectiveHealthCheck } from "../../daemon/effective-settings";
import { cleanLabel, dataKey, suffixed } from "../names";
import { inExpansionOrder } from "./expansion";
import type { PodSettings } from "./settings";
import { markOf, POD_VARIABLES, podText } from "./text";

const CPU_UNITS_PER_CORE = 1024;
const MIB_PER_GIB = 1024;

/** `object` without its unset fields, empty lists and empty maps, which the API server would not give back. */
export function compact<T extends object>(object: T): T {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || ((Array.isArray(value) || isPlainObject(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmpty(value))) as T;
}

// Both are written as the API server writes them, so that a refresh finds no change.
function cpuQuantity(units: number | undefined): string | undefined {
  if (!units) return undefined;
  const millicores = Math.round((units * 1000) / CPU_UNITS_PER_CORE);
  return millicores % 1000 === 0 ? `${millicores / 1000}` : `${millicores}m`;
}

function memoryQuantity(mib: number | undefined): string | undefined {
  if (mib === undefined) return undefined;
  return mib % MIB_PER_GIB === 0 ? `${mib / MIB_PER_GIB}Gi` : `${mib}Mi`;
}

/** The container's requests and limits. */
export function resourcesOf(settings: PodSettings): core.v1.ResourceRequirements {
  const requests = {
    cpu: cpuQuantity(settings.cpu),
    memory: memoryQuantity(settings.memoryReservation ?? settings.memory),
  };
  return compact({
    requests: compact(merge(requests, settings.resources?.requests) as Record<string, string>),
    limits: compact(
      merge({ memory: memoryQuantity(settings.memory) }, settings.resources?.limits) as Record<string, string>,
    ),
  });
}

/** The container's security context. `user` is numeric, or has been refused. */
export function securityContextOf(settings: PodSettings): core.v1.SecurityContext {
  const [runAsUser, runAsGroup] = typeof settings.user === "string" ? settings.user.split(":").map(idOf) : [];
  const own = compact({
    privileged: settings.privileged || undefined,
    readOnlyRootFilesystem: settings.readOnlyRootFilesystem || undefined,
    capabilities: compact(settings.capabilities),
    runAsUser,
    runAsGroup,
  });
  return merge(own, settings.securityContext) as core.v1.SecurityContext;
}

/** The number of a user or group. Only `root` has the same one in every image. */
export function idOf(name: string): number | undefined {
  if (name === "root") return 0;
  return /^\d{1,10}$/.test(name) && Number(name) < 2 ** 31 ? Number(name) : undefined;
}

function probeOf(
  { command: [kind, ...words], interval, timeout, retries }: EffectiveHealthCheck,
  settings: PodSettings,
): core.v1.Probe {
  const command = kind === "CMD-SHELL" ? ["/bin/sh", "-c", ...words] : words;
  return compact<core.v1.Probe>({
    exec: { command: command.map((word) => podText(word, settings)) },
    periodSeconds: interval,
    timeoutSeconds: timeout,
    failureThreshold: retries || undefined,
  });
}

function probesOf(settings: PodSettings, isSidecar: boolean): Partial<core.v1.Container> {
  const { healthCheck, probes } = settings;
  const check = healthCheck && probeOf(healthCheck, settings);
  const liveness = check && compact({ ...check, initialDelaySeconds: healthCheck.startPeriod || undefined });
  return {
    livenessProbe: probes?.liveness ?? liveness,
    // A sidecar that is not ready would take its application out of service.
    readinessProbe: probes?.readiness ?? (isSidecar ? undefined : check),
    startupProbe: probes?.startup ?? undefined,
  };
}

const fromField = (fieldPath: string): core.v1.EnvVarSource => ({ fieldRef: { fieldPath } });

/** Plain values come last, because Kubernetes expands only variables that are listed earlier. */
function variablesOf(settings: PodSettings, secretName: string): pulumi.Input<core.v1.EnvVar[]> {
  const nodeName = fromField("spec.nodeName");
  const sourced = [
    ...(settings.mayReferTo.includes("node") ? [{ name: POD_VARIABLES.node, valueFrom: nodeName }] : []),
    ...Object.entries(settings.environmentFrom).map(([name, source]) => ({
      name,
      valueFrom: typeof source === "string" ? fromField(source) : source,
    })),
    ...Object.entries(settings.secrets).map(([name, secret]) => ({
      name,
      valueFrom: { secretKeyRef: secret.kubernetes ?? { name: secretName, key: dataKey(name) } },
    })),
  ];
  const plain = Object.entries(settings.environment).map(([name, value]) =>
    value === markOf("node") ? { name, valueFrom: nodeName } : { name, value: podText(value, settings) },
  );
  const all = [...sourced, ...plain];
  return settings.expandVariables ? inExpansionOrder(all) : all;
}

/** A container with the volumes that it mounts. */
export interface PodParts {
  container: core.v1.Container & { name: string; volumeMounts?: core.v1.VolumeMount[] };
  volumes: (core.v1.Volume & { name: string })[];
}

/** The names of the volumes that hold a daemon's files. */
export function fileVolumeNames(daemonName: string): { open: string; secret: string } {
  return { open: suffixed(cleanLabel(daemonName), "files"), secret: suffixed(cleanLabel(daemonName), "secret-files") };
}

function storageOf(
  settings: PodSettings,
  daemonName: string,
  inputsName: string,
): { volumes: PodParts["volumes"]; mounts: core.v1.VolumeMount[] } {
  const names = fileVolumeNames(daemonName);
  const paths = Object.keys(settings.files);
  const own = Object.entries(settings.volumes);
  const volumes: PodParts["volumes"] = own.map(([name, { source }]) => ({ name, ...source }));
  if (paths.some((path) => !settings.secretFiles[path]))
    volumes.push({ name: names.open, configMap: { name: inputsName } });
  if (paths.some((path) => settings.secretFiles[path])) {
    volumes.push({ name: names.secret, secret: { secretName: inputsName } });
  }
  const mounts: core.v1.VolumeMount[] = [
    ...own.flatMap(([name, { mountPath, subPath, readOnly }]) =>
      mountPath === undefined ? [] : [compact({ name, mountPath, subPath, readOnly: readOnly || undefined })],
    ),
    // One by one, so that a file hides nothing else in its directory.
    ...paths.map((mountPath) => ({
      name: settings.secretFiles[mountPath] ? names.secret : names.open,
      mountPath,
      subPath: dataKey(mountPath),
      readOnly: true,
    })),
  ];
  return { volumes, mounts };
}

/** Where a daemon's container is, and what it starts from. */
export interface ContainerContext {
  daemonName: string;
  image: pulumi.Input<string>;
  /** The name of its ConfigMap and of its Secret. */
  inputsName: string;
  isSidecar: boolean;
}

/** The daemon's own container, without its binds. */
export function renderContainer(settings: PodSettings, context: ContainerContext): PodParts {
  const { volumes, mounts } = storageOf(settings, context.daemonName, context.inputsName);
  const container = compact({
    ...probesOf(settings, context.isSidecar),
    name: cleanLabel(context.daemonName),
    image: context.image,
    imagePullPolicy: settings.imagePullPolicy,
    command: settings.entryPoint?.map((word) => podText(word, settings)),
    args: settings.command?.map((word) => podText(word, settings)),
    workingDir: settings.workingDirectory,
    tty: settings.tty || undefined,
    env: variablesOf(settings, context.inputsName),
    ports: settings.ports.map((port) => compact({ ...port, protocol: port.protocol.toUpperCase() })),
    resources: resourcesOf(settings),
    securityContext: securityContextOf(settings),
    volumeMounts: mounts,
    restartPolicy: context.isSidecar ? "Always" : undefined,
  });
  return { container, volumes };
}
