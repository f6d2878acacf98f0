import * as pulumi from "@pulumi/pulumi";
import { deferredIn } from "./settle";

/** Like `apply`, but a `value` with no `Output` in it gives a plain result, which rules and policies can read. */
export function derive<Value, Result>(
  value: Value,
  change: (value: pulumi.Unwrap<Value>) => Result,
): pulumi.Input<Result> {
  if (deferredIn(value).length === 0) return change(value as pulumi.Unwrap<Value>);
  return pulumi.output(value).apply(change) as pulumi.Input<Result>;
}
