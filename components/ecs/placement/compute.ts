// The kinds of compute that a task can run on, and what `runOn` means.
import type { CPUArchitecture, LaunchType } from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import type { Problem } from "../../base/problem";
import { suggestion } from "../../base/spelling";
import type { Target } from "../../daemon/coverage";
import type { ClusterDescription, PoolDescription } from "./description";

/** A kind of compute. A new one needs a row in `COMPUTE`, which has to decide every column. */
export type ComputeKind = "fargate" | "ec2";

/** All that differs between the kinds. Code asks these columns, and never which kind it has. */
export interface Compute {
  /** What ECS calls it, as a launch type and as a task's compatibility. */
  launchType: LaunchType;
  /** How daemons reach a task. Each way has a row in the `DELIVERIES` of `task/plan.ts`. */
  daemons: "sidecars" | "hosts";
  /** Whether tasks run on the hosts of the cluster's pools, which they must then fit. */
  usesPools: boolean;
  /** Whether a service may say how its tasks spread over hosts. */
  takesPlacementStrategy: boolean;
  /** Whether a task must have one of Fargate's sizes. */
  hasFixedSizes: boolean;
  /** The MiB of a container that states none, where ECS insists on an amount. */
  defaultContainerMemory: number | undefined;
  /** The processor of a task that states none, where the hosts do not decide it. */
  defaultArchitecture: CPUArchitecture | undefined;
  /** Whether it has `bridge` mode, which is then the mode of a `taskDefinition` that states none. */
  hasBridge: boolean;
  /** Whether images are pulled through the task's own network interface, which then needs a route. */
  pullsThroughTask: boolean;
  /** Whether the `awslogs` driver needs a stream prefix. */
  needsStreamPrefix: boolean;
}

const COMPUTE: Record<ComputeKind, Compute> = {
  fargate: {
    launchType: "FARGATE",
    daemons: "sidecars",
    usesPools: false,
    takesPlacementStrategy: false,
    hasFixedSizes: true,
    defaultContainerMemory: undefined,
    defaultArchitecture: "X86_64",
    hasBridge: false,
    pullsThroughTask: true,
    needsStreamPrefix: true,
  },
  ec2: {
    launchType: "EC2",
    daemons: "hosts",
    usesPools: true,
    takesPlacementStrategy: true,
    hasFixedSizes: false,
    defaultContainerMemory: 512,
    defaultArchitecture: undefined,
    hasBridge: true,
    pullsThroughTask: false,
    needsStreamPrefix: false,
  },
};

/** What one value of `runOn` stands for. */
export interface Capacity {
  compute: Compute;
  /** The capacity provider to ask for instead of the launch type. */
  provider?: Input<string>;
  pool?: PoolDescription & { name: string };
}

const BUILT_IN = new Map<string, Capacity>([
  ["fargate", { compute: COMPUTE.fargate }],
  ["fargate-spot", { compute: COMPUTE.fargate, provider: "FARGATE_SPOT" }],
  ["ec2", { compute: COMPUTE.ec2 }],
]);

/** What `runOn` takes besides a pool's name. No pool can have one of these names. */
export const RESERVED_POOL_NAMES: readonly string[] = [...BUILT_IN.keys()];

/** The capacity that `runOn` names, or why the cluster does not have it. */
export function capacityOf(runOn: string, cluster: ClusterDescription | undefined): Capacity | Problem {
  const pools = new Map(Object.entries(cluster?.pools ?? {}));
  const pool = pools.get(runOn);
  if (pool) return { compute: COMPUTE.ec2, provider: pool.capacityProvider, pool: { ...pool, name: runOn } };
  const capacity = BUILT_IN.get(runOn);
  if (capacity === undefined) {
    const fix = suggestion(runOn, [...RESERVED_POOL_NAMES, ...pools.keys()]);
    return { path: "runOn", message: `"${runOn}" is not a pool of the cluster. ${fix}` };
  }
  if (!capacity.compute.usesPools || pools.size > 0 || cluster?.existing !== false) return capacity;
  return { path: "runOn", message: `"${runOn}" needs hosts, and the cluster has no pools. Add one, or use "fargate".` };
}

/** The pools that a task may land in. */
export function poolsFor({ compute, pool }: Capacity, cluster: ClusterDescription | undefined): string[] {
  if (!compute.usesPools) return [];
  return pool ? [pool.name] : Object.keys(cluster?.pools ?? {});
}

/** The attribute that each host of an `EcsCluster` carries its pool's name in. */
export const POOL_ATTRIBUTE = "longshore.pool";

/** The daemon target that is this pool. */
export function poolTarget(cluster: string, pool: string): Target<"ecsEc2"> {
  return { kind: "ecsEc2", name: `${cluster}/${pool}`, pool };
}
