import { isPlainObject } from "./unknown";

/** Decides a field that is not merged key by key. Returning `undefined` leaves it to the usual merge. */
export type MergeHook = (base: unknown, patch: unknown, path: readonly string[]) => unknown;

/** Lays `patch` over `base`: objects merge key by key, `null` unsets, `undefined` inherits and the rest replaces. */
export function merge(base: unknown, patch: unknown, hook?: MergeHook, path: readonly string[] = []): unknown {
  if (patch === undefined) return base;
  const decided = hook?.(base, patch, path);
  if (decided !== undefined) return decided;
  if (patch === null) return undefined;
  if (!isPlainObject(patch)) return patch;
  const merged = new Map(isPlainObject(base) ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(patch)) {
    const result = merge(merged.get(key), value, hook, [...path, key]);
    if (result === undefined) merged.delete(key);
    else merged.set(key, result);
  }
  return Object.fromEntries(merged);
}

/** A copy of `value` with everything but its lists and plain objects passed through `map`. */
export function mapLeaves(
  value: unknown,
  map: (leaf: unknown, path: readonly (string | number)[]) => unknown,
  path: readonly (string | number)[] = [],
): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, map, [...path, index]));
  if (!isPlainObject(value)) return map(value, path);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, map, [...path, key])]));
}
