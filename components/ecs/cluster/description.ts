// What tasks and daemons know of a cluster, however they were given it. It imports no component.
import type { Input, Resource } from "@pulumi/pulumi";
import type { PoolOs } from "../../core/pools/args";
import type { InstanceHardware } from "../../core/pools/hardware";
import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { VpcPlacement } from "../../network/placement";

/** The attribute that each host of an `EcsCluster` carries its pool's name in. */
export const POOL_ATTRIBUTE = "longshore.pool";

/** What `runOn` takes besides a pool's name, so no pool can be called so. */
export const RESERVED_POOL_NAMES: readonly string[] = ["fargate", "fargate-spot", "ec2"];

/** One pool of hosts. */
export interface PoolDescription {
  /** The name of its capacity provider. */
  capacityProvider: Input<string>;
  /** The hosts' security group, which is what guards tasks in `bridge` and `host` mode. */
  securityGroupId?: Input<string>;
  /** The fewest hosts that it has. Known only in the cluster's own stack. */
  min?: Input<number>;
  /** Absent where it is not known. */
  os?: PoolOs;
  /** Its instance types. Empty where they are not known. */
  hardware: Input<readonly InstanceHardware[]>;
  /** MiB that the agent keeps from tasks. */
  reservedMemory: number;
}

/** Where ECS Exec sessions are logged, and the key that encrypts them. Task roles need both. */
export interface ExecDescription {
  logGroupArn: Input<string>;
  kmsKeyArn?: Input<string>;
}

/** A cluster, as its tasks and daemons see it. */
export interface ClusterDescription {
  /** What coverage rows and messages call it. */
  label: string;
  /** Its name in ECS. */
  name: Input<string>;
  arn: Input<string>;
  /** Whether Longshore did not create it, so that nothing is known of its daemons. */
  existing: boolean;
  network: VpcPlacement;
  pools: Readonly<Record<string, PoolDescription>>;
  /** Checked, and with archives replaced by the references that the cluster pushed them to. */
  daemons: readonly Daemon[];
  /** The ARN of its Service Connect namespace. */
  namespaceArn?: Input<string>;
  /** Present if ECS Exec is on. */
  exec?: ExecDescription;
  /** What a service must depend on, to be created after its capacity and daemons, and deleted before them. */
  dependsOn: Resource[];
}

/** Where an `EcsCluster` keeps its description. A symbol stays out of stack outputs, and is shared by package copies. */
export const DESCRIPTION: unique symbol = Symbol.for("longshore.ecs.cluster");

/** The daemon target that is this pool. */
export function poolTarget(cluster: string, pool: string): Target<"ecsEc2"> {
  return { kind: "ecsEc2", name: `${cluster}/${pool}`, pool };
}
