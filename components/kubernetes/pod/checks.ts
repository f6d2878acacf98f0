import { type Problem, pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { type Finding, findingOf } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import { normalPath } from "../../daemon/binds";
import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import { cannotExpress, daemonPath, gapProblem } from "../../daemon/placement";
import {
  checkAnnotationKey,
  checkDnsLabel,
  checkLabelKey,
  checkLabelValue,
  checkSubdomain,
  cleanLabel,
} from "../names";
import { KUBERNETES_RULES } from "../rules";
import { fileVolumeNames, idOf, securityContextOf } from "./container";
import { checkContainer } from "./container-checks";
import { variablesInCycles } from "./expansion";
import type { PodSettings } from "./settings";
import { POD_VARIABLES } from "./text";

const LARGEST_DATA = 1024 * 1024;
const PORT_NAME = /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/;
const DOWNWARD_FIELDS = [
  ...["name", "namespace", "uid"].map((field) => `metadata.${field}`),
  ...["nodeName", "serviceAccountName"].map((field) => `spec.${field}`),
  ...["hostIP", "hostIPs", "podIP", "podIPs"].map((field) => `status.${field}`),
];

/** The daemon and target that a check speaks of. */
export interface CheckContext {
  daemon: Daemon;
  target: Target;
  labelPrefix: string;
}

/** The path of a field of the daemon. */
export function fieldPath({ daemon }: Pick<CheckContext, "daemon">, ...steps: readonly PropertyKey[]): string {
  return pathTo(daemonPath(daemon), ...steps);
}

/** Whether `value` is text that a check can read. */
export const isKnownText = (value: unknown): value is string => typeof value === "string" && !isUnknown(value);

/** The entries whose key an earlier one has too. */
export function repeats<T>(entries: readonly T[], keyOf: (entry: T) => unknown): T[] {
  const keys = entries.map(keyOf);
  return entries.filter((_, index) => isKnownText(keys[index]) && keys.indexOf(keys[index]) < index);
}

function checkMetadata(settings: PodSettings, context: CheckContext): Diagnostics {
  return (["labels", "annotations"] as const).flatMap((field) =>
    Object.entries(settings[field]).flatMap(([key, value]): Diagnostics => {
      const path = fieldPath(context, field, key);
      if (key.startsWith(`${context.labelPrefix}/`)) {
        return [{ path, message: `keys under "${context.labelPrefix}/" are Longshore's own. Use another prefix.` }];
      }
      if (field === "annotations") return checkAnnotationKey(path, key);
      return [...checkLabelKey(path, key), ...checkLabelValue(path, value)];
    }),
  );
}

function checkVariables(settings: PodSettings, context: CheckContext): Diagnostics {
  const diagnostics: (Finding | Problem)[] = [];
  for (const [name, source] of Object.entries(settings.environmentFrom)) {
    const path = fieldPath(context, "environmentFrom", name);
    const other = (["environment", "secrets"] as const).find((field) => Object.hasOwn(settings[field], name));
    if (other) diagnostics.push({ path, message: `the same name is in ${other}. Unset one of the two with null.` });
    if (!isKnownText(source) || DOWNWARD_FIELDS.includes(source)) continue;
    if (/^metadata\.(labels|annotations)\['.+'\]$/.test(source)) continue;
    const message = `"${source}" is not a field that a variable can read. ${suggestion(source, DOWNWARD_FIELDS)}`;
    diagnostics.push(findingOf(KUBERNETES_RULES.downwardField, path, message));
  }
  for (const field of ["environment", "environmentFrom", "secrets"] as const) {
    for (const [reference, name] of Object.entries(POD_VARIABLES)) {
      if (!Object.hasOwn(settings[field], name)) continue;
      const message = `is the variable that carries {{longshore.${reference}}}. Use another name.`;
      diagnostics.push({ path: fieldPath(context, field, name), message });
    }
  }
  for (const name of settings.expandVariables ? variablesInCycles(settings.environment) : []) {
    const why = "refers to itself, directly or through other variables, so Kubernetes leaves a $(…) as it is.";
    const message = `${why} Write one value out, or write $$( for text that is no reference.`;
    diagnostics.push(findingOf(KUBERNETES_RULES.variableCycle, fieldPath(context, "environment", name), message));
  }
  for (const [name, secret] of Object.entries(settings.secrets)) {
    if (secret.value !== undefined || secret.kubernetes !== undefined) continue;
    const why = "Kubernetes cannot read an ARN. Add value, or kubernetes: { name, key } for an existing Secret.";
    diagnostics.push(gapProblem(context.daemon, context.target, pathTo("secrets", name), why));
  }
  return diagnostics;
}

function checkPorts({ ports }: PodSettings, context: CheckContext): Finding[] {
  const finding = (port: (typeof ports)[number], message: string): Finding =>
    findingOf(KUBERNETES_RULES.port, fieldPath(context, "ports", ports.indexOf(port)), message);
  const settings = 'Use up to 15 lower-case letters, digits and single inner "-", with at least one letter.';
  return [
    ...ports
      .filter(({ name }) => isKnownText(name) && !PORT_NAME.test(name))
      .map((port) => finding(port, `"${port.name}" is not a valid port name. ${settings}`)),
    ...repeats(ports, (port) => port.name).map((port) => finding(port, `"${port.name}" names two ports. Rename one.`)),
    ...repeats(ports, (port) => `${port.containerPort}/${port.protocol}`).map((port) =>
      finding(port, `port ${port.containerPort}/${port.protocol} is listed twice. Keep one host port for it.`),
    ),
  ];
}

function checkVolumes(settings: PodSettings, context: CheckContext): Diagnostics {
  const reserved = Object.values(fileVolumeNames(context.daemon.name));
  const volumes = Object.entries(settings.volumes);
  const mounts = [
    ...settings.binds.map((bind) => ({ at: bind.containerPath, path: fieldPath(context, "binds") })),
    ...Object.keys(settings.files).map((at) => ({ at, path: fieldPath(context, "files", at) })),
    ...volumes.map(([name, { mountPath }]) => ({ at: mountPath, path: fieldPath(context, "volumes", name) })),
  ];
  return [
    ...volumes.flatMap(([name, { source }]): Diagnostics => {
      const path = fieldPath(context, "volumes", name);
      if (/^volume-\d+$/.test(name) || reserved.includes(name)) {
        return [{ path, message: `"${name}" is kept for the volumes of binds and files. Use another name.` }];
      }
      const kinds = Object.keys(source);
      if (kinds.length === 1) return checkDnsLabel(path, "volume name", name);
      const message = `has ${kinds.join(" and ") || "nothing"}. Give one source, and unset any other with null.`;
      return [findingOf(KUBERNETES_RULES.volume, `${path}.source`, message)];
    }),
    ...repeats(mounts, ({ at }) => isKnownText(at) && normalPath(at)).map(({ at, path }) =>
      findingOf(KUBERNETES_RULES.volume, path, `something else is mounted at "${at}" too. Move one of the two.`),
    ),
  ];
}

function checkSizes(settings: PodSettings, context: CheckContext): Finding[] {
  const files = Object.entries(settings.files);
  const contents = (isSecret: boolean): unknown[] =>
    files.filter(([path]) => Boolean(settings.secretFiles[path]) === isSecret).map(([, content]) => content);
  const secrets = Object.values(settings.secrets).map((secret) => (secret.kubernetes ? undefined : secret.value));
  return [contents(false), [...contents(true), ...secrets]].flatMap((values) => {
    const size = values.filter(isKnownText).reduce((sum, value) => sum + Buffer.byteLength(value), 0);
    const message = `come to ${size} bytes, and the limit is ${LARGEST_DATA}. Put the large ones in the image.`;
    return size > LARGEST_DATA ? [findingOf(KUBERNETES_RULES.size, fieldPath(context, "files"), message)] : [];
  });
}

function checkPrivileges(settings: PodSettings, context: CheckContext): Diagnostics {
  const { daemon, target } = context;
  const { privileged, allowPrivilegeEscalation } = securityContextOf(settings);
  const diagnostics: (Finding | Problem)[] = [];
  if (
    settings.user !== undefined &&
    !(isKnownText(settings.user) && settings.user.split(":").every((id) => idOf(id) !== undefined))
  ) {
    diagnostics.push(cannotExpress(daemon, target, "user", 'Kubernetes takes only numbers, such as "1000:1000".'));
  }
  if (privileged === true && allowPrivilegeEscalation === false) {
    const path = fieldPath(context, "securityContext", "allowPrivilegeEscalation");
    diagnostics.push(findingOf(KUBERNETES_RULES.privileges, path, "is false in a privileged container. Unset one."));
  }
  return diagnostics;
}

/** Checks the daemon's container and what it reads. */
export function checkPodSettings(settings: PodSettings, context: CheckContext): Diagnostics {
  const emptyImage = { path: fieldPath(context, "image"), message: "is empty. Give a reference or { tar }." };
  return [
    ...checkDnsLabel(fieldPath(context, "name"), "container name", cleanLabel(context.daemon.name)),
    ...(settings.image === "" ? [emptyImage] : []),
    ...(settings.imagePullSecrets ?? []).flatMap((name, index) =>
      checkSubdomain(fieldPath(context, "imagePullSecrets", index), "Secret name", name),
    ),
    ...checkContainer(settings, fieldPath(context)),
    ...[checkMetadata, checkVariables, checkPorts, checkVolumes, checkSizes, checkPrivileges].flatMap(
      (check): Diagnostics => check(settings, context),
    ),
  ];
}
