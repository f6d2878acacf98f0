import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { unknownValue } from "../base/pulumi-internals";
import { isPlainObject } from "../base/unknown";
import type { Scope } from "./scope";

const answers = new WeakMap<object, Map<string, unknown>>();
const NO_ENGINE = {};

/** In a preview, a provider whose own config is not known yet answers with nothing. That is an unknown, not a value. */
function unknownIfEmpty<T>(answer: T): T {
  if (!pulumi.runtime.isDryRun() || !pulumi.Output.isInstance(answer)) return answer;
  const isEmpty = (value: unknown): boolean =>
    value === undefined || (isPlainObject(value) && Object.keys(value).length === 0);
  return (answer as pulumi.Output<object>).apply((value) => (isEmpty(value) ? unknownValue(pulumi) : value)) as T;
}

/** Asks `ask` once for each AWS provider and `key`, parented so that the component's own provider answers. */
export function lookUp<T>({ resource }: Scope, key: string, ask: (opts: pulumi.InvokeOptions) => T): T {
  // One process can run several stacks, each with its own default provider. Each run has its own monitor.
  const owner = resource.getProvider("aws:index:Provider") ?? pulumi.runtime.getMonitor() ?? NO_ENGINE;
  const known = answers.get(owner) ?? new Map<string, unknown>();
  answers.set(owner, known);
  if (!known.has(key)) known.set(key, unknownIfEmpty(ask({ parent: resource })));
  return known.get(key) as T;
}

/** The region of the component's provider. */
export function regionOf(scope: Scope): pulumi.Output<string> {
  return lookUp(scope, "region", (opts) => aws.getRegionOutput({}, opts).region);
}

/** The partition of the component's provider: `aws`, `aws-cn`, `aws-us-gov` and so on. */
export function partitionOf(scope: Scope): pulumi.Output<string> {
  return lookUp(scope, "partition", (opts) => aws.getPartitionOutput({}, opts).partition);
}

/** The account of the component's provider. */
export function accountOf(scope: Scope): pulumi.Output<string> {
  return lookUp(scope, "account", (opts) => aws.getCallerIdentityOutput({}, opts).accountId);
}

/** The ARN of `resource` in the provider's partition, region and account. */
export function arnOf(scope: Scope, service: string, resource: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.interpolate`arn:${partitionOf(scope)}:${service}:${regionOf(scope)}:${accountOf(scope)}:${resource}`;
}

/** The value of a public SSM parameter, such as the id of a recommended AMI. */
export function publicParameter(scope: Scope, name: string): pulumi.Output<string> {
  // The provider marks every parameter's value as secret, which would spread to all that is made from it.
  return lookUp(scope, `parameter ${name}`, (opts) =>
    pulumi.unsecret(aws.ssm.getParameterOutput({ name }, opts).value),
  );
}

/** What EC2 says of a VPC that Longshore did not make. */
export function existingVpc(scope: Scope, vpcId: pulumi.Input<string>): pulumi.Output<aws.ec2.GetVpcResult> {
  return pulumi.output(vpcId).apply((id) => lookUp(scope, `vpc ${id}`, (opts) => aws.ec2.getVpcOutput({ id }, opts)));
}
