import type * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../base/problem";
import { suggestion } from "../base/spelling";

/** A problem for each of these settings, by path, that is set although it cannot take effect. */
export function ineffective(settings: Record<string, unknown>, why: string): Problem[] {
  return Object.entries(settings)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([path]) => ({ path, message: `has no effect ${why}` }));
}

/** The provider's types want lists that can be changed, although it never changes one. */
export function list<Item>(items: pulumi.Input<readonly Item[]>): pulumi.Input<Item[]> {
  return items as pulumi.Input<Item[]>;
}

/** `value` without the fields that are `undefined`. */
export function compact<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}

/** `value`, unless it is an empty list or map. */
export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return Object.keys(value ?? {}).length > 0 ? value : undefined;
}

/** A problem for each key of the map at `path` that is none of `names`. `what` completes "is not …". */
export function strayKeys(path: string, map: object | undefined, names: readonly string[], what: string): Problem[] {
  return Object.keys(map ?? {})
    .filter((key) => !names.includes(key))
    .map((key) => ({ path: pathTo(path, key), message: `is not ${what}. ${suggestion(key, names)}` }));
}

/** Stands in a cluster's `ref` for a secret. */
export const WITHHELD = "<longshore:withheld>";
