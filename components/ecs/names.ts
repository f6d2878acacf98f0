// Names for the ECS resources that take no `namePrefix`, where Pulumi's auto-naming would give one that AWS refuses.

import * as pulumi from "@pulumi/pulumi";
import { autoName, shortHash } from "../core/names";

const cleaned = (name: string): string => name.replace(/[^\w-]/g, "-").slice(0, 120);

/** The `name` of an ECS cluster or service, where auto-naming would give one that ECS refuses. They take no prefix. */
export function ecsNaming(childName: string): { name?: string } {
  return cleaned(childName) === childName ? {} : { name: `${cleaned(childName)}-${cleaned(pulumi.getStack())}` };
}

/** The same for a capacity provider, which also cannot start with a word that AWS keeps for its own. */
export function capacityProviderNaming(
  childName: string,
  group: pulumi.Output<string>,
): { name?: pulumi.Output<string> } {
  if (cleaned(childName) === childName && !/^(aws|ecs|fargate)/i.test(childName)) return {};
  return { name: group.apply((name) => `pool-${name.replace(/[^\w-]/g, "-").slice(-250)}`) };
}

/**
 * A name for a resource that has no `namePrefix`, where auto-naming cannot use `childName`. The digest keeps apart
 * names that are cleaned to the same text, and stacks that share a cluster.
 */
export function fallbackName(childName: string): string | undefined {
  const { namePrefix } = autoName(childName, 255);
  if (namePrefix === undefined) return undefined;
  const identity = JSON.stringify([pulumi.getProject(), pulumi.getStack(), childName]);
  return `${namePrefix}-${shortHash(identity)}`;
}

/** The prefix of a task's or a load balancer's security group, where EC2 would take its name for an id. */
export function securityGroupNaming(childName: string): { namePrefix?: string } {
  return /^sg(-|$)/i.test(childName) ? { namePrefix: "ecs-" } : {};
}
