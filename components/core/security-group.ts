import * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { autoName } from "./names";
import type { Override } from "./overrides";
import type { Scope } from "./scope";

/** Makes the security group `<name>-<role>`. EC2 keeps names that start with "sg-" for ids. */
export function createSecurityGroup(
  scope: Scope,
  role: string,
  args: aws.ec2.SecurityGroupArgs,
  override: Override<aws.ec2.SecurityGroupArgs> | undefined,
): aws.ec2.SecurityGroup {
  // The space makes it a prefix, in which it becomes a dash.
  const naming = autoName(scope.childName(role).replace(/^sg(-|$)/i, "group $&"), 255);
  return scope.create(aws.ec2.SecurityGroup, role, { ...naming, tags: scope.tags, ...args }, { override });
}

/** The part of a security group rule that admits one TCP port. */
export function tcpPort(port: Input<number>): { ipProtocol: string; fromPort: Input<number>; toPort: Input<number> } {
  return { ipProtocol: "tcp", fromPort: port, toPort: port };
}
