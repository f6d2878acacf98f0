// Small helpers for the plain values that go into Kubernetes objects.
import { isPlainObject, isUnknown } from "../base/unknown";

/** Whether `value` is text that a check can read. */
export const isKnownText = (value: unknown): value is string => typeof value === "string" && !isUnknown(value);

/** The entries whose key an earlier one has too. */
export function repeats<T>(entries: readonly T[], keyOf: (entry: T) => unknown): T[] {
  const keys = entries.map(keyOf);
  return entries.filter((_, index) => isKnownText(keys[index]) && keys.indexOf(keys[index]) < index);
}

/** The entries of a map in the order of their keys, so that the order in which it was written changes nothing. */
export function sortedEntries<T>(map: Readonly<Record<string, T>> = {}): [string, T][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** `object` without its unset fields, empty lists and empty maps, which the API server would not give back. */
export function compact<T extends object>(object: T): T {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || ((Array.isArray(value) || isPlainObject(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmpty(value))) as T;
}
