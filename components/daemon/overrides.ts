import { merge } from "../base/merge";
import { parseBind } from "./binds";

/** The settings that an override replaces whole. Merging the fields of two images or two secrets would name neither. */
export function mergeSetting(inherited: unknown, change: unknown, path: readonly string[]): unknown {
  if (change === null) return undefined;
  if (path.length === 1 && path[0] === "binds") {
    const binds = [...((inherited ?? []) as string[]), ...(change as string[])];
    // One bind for each container path, in first-seen order with the last value.
    return [...new Map(binds.map((bind) => [parseBind(bind).containerPath, bind])).values()];
  }
  const isWhole = path.length === 1 ? path[0] === "image" : path.length === 2 && path[0] === "secrets";
  return isWhole ? change : undefined;
}

/** Layers of settings merged in order, with every `null` applied. */
export function mergeSettings(layers: readonly (object | undefined)[]): Record<string, unknown> {
  return layers.reduce<unknown>((merged, layer) => merge(merged, layer, mergeSetting), {}) as Record<string, unknown>;
}
