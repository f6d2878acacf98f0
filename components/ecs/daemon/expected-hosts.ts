// A daemon wants no tasks until a host has joined, so only its pools can tell a first boot from a pool with no hosts.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../../core/scope";
import { deferredIn, settle } from "../../core/settle";
import type { PoolDescription } from "../cluster/description";

/** A pool, as far as its size goes. */
export type SizedPool = Pick<PoolDescription, "min" | "securityGroupId">;

/** Finds those of `names` that have hosts, or will have once they boot. */
export type HostFinder = (names: readonly string[]) => Promise<string[]>;

/** A pool of this stack has hosts if its `min` says so. A `ref` holds no sizes, so for one EC2 is asked. */
export function hostFinder(scope: Scope, pools: Readonly<Record<string, SizedPool>>): HostFinder {
  let isRefused = false;
  const hasInstances = async (groupId: string): Promise<boolean> => {
    const filters = [{ name: "instance.group-id", values: [groupId] }];
    try {
      const found = await aws.ec2.getInstances(
        { filters, instanceStateNames: ["pending", "running"] },
        { parent: scope.resource },
      );
      return found.ids.length > 0;
    } catch (error) {
      const message = `its pools' hosts could not be listed, so \`up\` does not wait for those that are booting. Allow ec2:DescribeInstances. ${(error as Error).message}`;
      if (!isRefused) void pulumi.log.warn(`${scope.subject}: ${message}`, scope.resource);
      isRefused = true;
      return false;
    }
  };
  const hasHosts = async (name: string): Promise<boolean> => {
    const { min, securityGroupId } = pools[name] ?? { min: 0 };
    if (min === undefined) return hasInstances(securityGroupId as string);
    return Number((await settle(min, deferredIn(min))).open) > 0;
  };
  return async (names) => {
    const answers = await Promise.all(names.map(hasHosts));
    return names.filter((_, index) => answers[index]);
  };
}
