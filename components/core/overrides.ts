import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { merge } from "../base/merge";
import { type Problem, pathTo } from "../base/problem";
import { type Fields, fields, opaque } from "../base/shape";
import { isDeferred, isPlainObject } from "../base/unknown";

/** Any part of `T`. Objects merge key by key, lists replace, and `null` unsets. */
export type Patch<T> = T extends
  | Promise<unknown>
  | pulumi.OutputInstance<unknown>
  | readonly unknown[]
  | pulumi.Resource
  ? T
  : T extends object
    ? { [Key in keyof T]?: Patch<T[Key]> | null }
    : T;

/** Changes one child of a component, for the field that the component has no argument for. */
export interface Override<Args> {
  /** Deep-merged over the child's arguments. Default: no change. */
  args?: Patch<Args>;
  /** Merged over the child's options, as `pulumi.mergeOptions` does. Default: no change. */
  opts?: pulumi.CustomResourceOptions;
}

const notList = opaque.refine((value) => !Array.isArray(value), "Give an object, not a list.").optional();

/** The shape of one override. */
export const overrideShape = fields<Override<object>>({ args: notList, opts: notList });

/** The shape of a `transform` argument with the children of `T`. */
export function transformShape<T>(children: Record<keyof T, true>): z.ZodType<T> & z.ZodObject {
  return fields(
    Object.fromEntries(Object.keys(children).map((child) => [child, overrideShape.optional()])) as unknown as Fields<T>,
  );
}

const applied = new WeakSet<object>();

function mergeDeferred(base: unknown, patch: unknown): unknown {
  const needsBoth = isDeferred(base) ? isPlainObject(patch) : isPlainObject(base) && isDeferred(patch);
  return needsBoth ? pulumi.all([base, patch]).apply(([below, above]) => merge(below, above)) : undefined;
}

/** `args` with the override's arguments merged in. */
export function applyOverride<Args>(args: Args, override: Override<NoInfer<Args>> | undefined): Args {
  if (override === undefined) return args;
  applied.add(override);
  return merge(args, override.args, mergeDeferred) as Args;
}

/** The overrides in `transform` that no child took. */
export function unappliedOverrides(path: string, transform: object | undefined): Problem[] {
  return Object.entries(transform ?? {})
    .filter(([, override]) => isPlainObject(override) && ("args" in override || "opts" in override))
    .filter(([, override]) => !applied.has(override as object))
    .map(([child]) => ({
      path: pathTo(path, child),
      message: "has nothing to change, because these arguments make no such child. Remove it.",
    }));
}
