// EKS cannot give a control plane another zone, and replaces a node group or a profile to change its subnets. So what
// takes the network's subnets by default keeps those that it was made with, and these checks say when that matters.
import type * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../base/problem";
import { type Finding, findingOf } from "../base/rule";
import { isUnknown } from "../base/unknown";
import { layoutOf } from "../network/placement";
import { EKS_RULES } from "./rules";
import type { Site } from "./site";

type Context = Pick<Site, "scope" | "args">;

interface Difference {
  /** In use, and no longer the network's. */
  lost: string[];
  /** How many of the network's are not in use. */
  unused: number;
}

function checkDifference(
  { scope, args: { network } }: Context,
  inUse: pulumi.Output<string[]>,
  check: (difference: Difference) => Finding[],
): void {
  scope.check<{ kept: unknown; offered: unknown }>(
    { kept: inUse, offered: network.privateSubnetIds },
    ({ kept, offered }) => {
      if (!Array.isArray(kept) || !Array.isArray(offered) || kept.length === 0 || kept.some(isUnknown)) return [];
      // A Network's unknown id is a subnet still to be made. Any other could turn out to be one in use.
      if (offered.some(isUnknown) && layoutOf(network) === undefined) return [];
      const lost = kept.filter((id) => !offered.includes(id));
      return check({ lost, unused: offered.filter((id) => !kept.includes(id)).length });
    },
  );
}

function lostFindings(path: string, lost: readonly string[], fix: string): Finding[] {
  const message = `is not set, so ${lost.join(", ")} would stay in use after leaving the network. Restore the network, or ${fix}.`;
  return lost.length > 0 ? [findingOf(EKS_RULES.subnetInUse, path, message)] : [];
}

/** Refuses a network that has lost one of the control plane's subnets. Nodes need no control plane in their zone. */
export function checkKeptByControlPlane(context: Context, inUse: pulumi.Output<string[]>): void {
  checkDifference(context, inUse, ({ lost }) =>
    lostFindings("subnetIds", lost, "give subnets in the same VPC and zones: EKS can change neither"),
  );
}

/** The same for the pool or profile at `path`, which is also told of subnets that it does not reach. */
export function checkKeptByCompute(context: Context, path: string, inUse: pulumi.Output<string[]>): void {
  const at = pathTo(path, "subnetIds");
  const fix = "set it to network.privateSubnetIds, which replaces it and restarts its pods";
  checkDifference(context, inUse, ({ lost, unused }) => {
    if (lost.length > 0 || unused === 0) return lostFindings(at, lost, fix);
    const message = `is not set, so it keeps its first subnets and leaves out ${unused} that the network has gained. To use all, ${fix}.`;
    return [findingOf(EKS_RULES.subnetUnused, at, message)];
  });
}
