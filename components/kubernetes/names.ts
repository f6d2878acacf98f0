import { shortHash } from "../core/names";

/** The namespace of the cluster's own pods, such as those of DNS and of the other add-ons. */
export const SYSTEM_NAMESPACE = "kube-system";

/** The limit of a DNS label, and so of the name of a namespace, container or volume. */
export const LONGEST_LABEL = 63;

/** `name` as a part of an object's name. */
export function cleanName(name: string): string {
  return name.replace(/[^A-Za-z0-9.-]/g, "-").toLowerCase();
}

/** `name` as a part of the name of a namespace, container or volume, which cannot hold dots. */
export function cleanLabel(name: string): string {
  return cleanName(name).replaceAll(".", "-");
}

/** `name` with `suffix`, shortened to a container's or volume's limit in a way that keeps it distinct. */
export function suffixed(name: string, suffix: string): string {
  const whole = `${name}-${suffix}`;
  if (whole.length <= LONGEST_LABEL) return whole;
  const end = `-${shortHash(name)}-${suffix}`;
  return `${name.slice(0, LONGEST_LABEL - end.length)}${end}`;
}

/** The key in a ConfigMap or Secret for a variable's name or a file's path. Different ones never share a key. */
export function dataKey(name: string): string {
  if (/^\w[\w.-]{0,199}$/.test(name)) return name;
  return `${shortHash(name)}-${name.slice(name.lastIndexOf("/") + 1, 200).replace(/[^\w.-]/g, "-")}`;
}

/** The names of the volumes that hold a daemon's files. */
export function fileVolumeNames(daemonName: string): { open: string; secret: string } {
  return { open: suffixed(cleanLabel(daemonName), "files"), secret: suffixed(cleanLabel(daemonName), "secret-files") };
}

/** Whether `pattern` has one of a Fargate selector's wildcards. */
export function hasWildcard(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** A regular expression for `pattern`, in which `*` is any text, `?` is one character and the rest is itself. */
export function wildcardRegex(pattern: string): string {
  const escaped = pattern.replace(/[\\^$.|+()[\]{}]/g, "\\$&");
  return `^${escaped.replaceAll("?", ".").replaceAll("*", ".*")}$`;
}
