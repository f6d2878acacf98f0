import type { Target } from "../../daemon/coverage";

/** The attribute that each host of an `EcsCluster` carries its pool's name in. */
export const POOL_ATTRIBUTE = "longshore.pool";

/** What `runOn` takes besides a pool's name, so no pool can be called so. */
export const RESERVED_POOL_NAMES: readonly string[] = ["fargate", "fargate-spot", "ec2"];

/** The daemon target that is this pool. */
export function poolTarget(cluster: string, pool: string): Target<"ecsEc2"> {
  return { kind: "ecsEc2", name: `${cluster}/${pool}`, pool };
}
