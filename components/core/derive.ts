import * as pulumi from "@pulumi/pulumi";
import { deferredIn } from "./settle";

/** `change` of `value`: at once if it holds no `Output`, so that the result stays plain for rules and policies. */
export function derive<Value, Result>(
  value: Value,
  change: (value: pulumi.Unwrap<Value>) => Result,
): pulumi.Input<Result> {
  if (deferredIn(value).length === 0) return change(value as pulumi.Unwrap<Value>);
  return pulumi.output(value).apply(change) as pulumi.Input<Result>;
}
