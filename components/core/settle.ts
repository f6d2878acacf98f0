import * as pulumi from "@pulumi/pulumi";
import { mapLeaves } from "../base/merge";
import { contentsOf } from "../base/pulumi-internals";
import { isDeferred, UNKNOWN } from "../base/unknown";

/** A structure whose `Output`s have been awaited one by one, with `UNKNOWN` for those that a preview cannot know. */
export interface Settled {
  /** With secrets as `UNKNOWN` too, so that anything said of it is safe to print. */
  open: unknown;
  /** With its secrets, if it has any. */
  revealed?: unknown;
}

/** The `Output`s and promises anywhere in `value`. */
export function deferredIn(value: unknown): unknown[] {
  const found = new Set<unknown>();
  mapLeaves(value, (leaf) => isDeferred(leaf) && found.add(leaf));
  return [...found];
}

async function settleOne(deferred: unknown): Promise<{ value: unknown; isSecret: boolean }> {
  const output = pulumi.Output.isInstance(deferred) ? deferred : pulumi.output(deferred);
  const { isKnown, isSecret, value } = await contentsOf(output);
  return isKnown ? { value, isSecret } : { value: UNKNOWN, isSecret: false };
}

/** Awaits the `deferred` parts of `value` one by one, so that the rest can still be read when one of them is unknown. */
export async function settle(value: unknown, deferred: readonly unknown[]): Promise<Settled> {
  const results = await Promise.all(deferred.map(settleOne));
  const settled = new Map(deferred.map((item, index) => [item, results[index]]));
  const fill = (withSecrets: boolean): unknown =>
    mapLeaves(value, (leaf) => {
      const result = settled.get(leaf);
      if (result === undefined) return leaf;
      return result.isSecret && !withSecrets ? UNKNOWN : result.value;
    });
  return { open: fill(false), revealed: results.some((result) => result.isSecret) ? fill(true) : undefined };
}

/** Like `apply`, but a `value` with no `Output` in it gives a plain result, which rules and policies can read. */
export function derive<Value, Result>(
  value: Value,
  change: (value: pulumi.Unwrap<Value>) => Result,
): pulumi.Input<Result> {
  if (deferredIn(value).length === 0) return change(value as pulumi.Unwrap<Value>);
  return pulumi.output(value).apply(change) as pulumi.Input<Result>;
}
