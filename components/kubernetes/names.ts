import { createHash } from "node:crypto";
import { type Finding, findingOf } from "../base/rule";
import { isUnknown } from "../base/unknown";
import { KUBERNETES_RULES } from "./rules";

const LONGEST_LABEL = 63;
const LONGEST_SUBDOMAIN = 253;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const LABEL_VALUE = /^[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

/** `name` as a part of an object's name. */
export function cleanName(name: string): string {
  return name.replace(/[^A-Za-z0-9.-]/g, "-").toLowerCase();
}

/** `name` as a part of the name of a namespace, container or volume, which cannot hold dots. */
export function cleanLabel(name: string): string {
  return cleanName(name).replaceAll(".", "-");
}

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);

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

const isSubdomain = (name: string): boolean =>
  name.length <= LONGEST_SUBDOMAIN && name.split(".").every((part) => DNS_LABEL.test(part));

function nameFindings(path: string, what: string, name: string, limit: number, extra: string): Finding[] {
  const fault =
    name.length > limit
      ? `has ${name.length} characters, and the limit is ${limit}. Shorten it.`
      : `is not valid. Use lower-case letters, digits${extra}, and start and end with a letter or digit.`;
  return [findingOf(KUBERNETES_RULES.name, path, `the ${what} "${name}" ${fault}`)];
}

/** Checks the name of a namespace, container or volume. */
export function checkDnsLabel(path: string, what: string, name: string): Finding[] {
  if (isUnknown(name) || (name.length <= LONGEST_LABEL && DNS_LABEL.test(name))) return [];
  return nameFindings(path, what, name, LONGEST_LABEL, ' and "-"');
}

/** Checks the name of any other object. */
export function checkSubdomain(path: string, what: string, name: unknown): Finding[] {
  if (typeof name !== "string" || isUnknown(name) || isSubdomain(name)) return [];
  return nameFindings(path, what, name, LONGEST_SUBDOMAIN, ', "-" and "."');
}

const PLAIN = 'up to 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit';
const isPlain = (text: string): boolean => text.length <= LONGEST_LABEL && LABEL_VALUE.test(text);

/** Checks the key of a label or taint. */
export function checkLabelKey(path: string, key: string): Finding[] {
  const slash = key.indexOf("/");
  if (isUnknown(key) || (isPlain(key.slice(slash + 1)) && (slash < 0 || isSubdomain(key.slice(0, slash))))) return [];
  const message = `"${key}" is not a valid key. Use ${PLAIN}, after a prefix such as "example.com/" if you like.`;
  return [findingOf(KUBERNETES_RULES.label, path, message)];
}

/** Checks the key of an annotation, whose prefix may have capitals. */
export function checkAnnotationKey(path: string, key: string): Finding[] {
  return checkLabelKey(path, key.toLowerCase()).length === 0 ? [] : checkLabelKey(path, key);
}

/** Checks the value of a label or taint. */
export function checkLabelValue(path: string, value: unknown): Finding[] {
  if (typeof value !== "string" || isUnknown(value) || value === "" || isPlain(value)) return [];
  return [findingOf(KUBERNETES_RULES.label, path, `"${value}" is not a valid label value. Use ${PLAIN}.`)];
}
