// Where a task runs: its capacity, its subnets, and the daemons that reach it there.
import type { Input } from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { ingressProblems } from "../../core/pools/ingress";
import { type Covered, coveredRow, skippedRow } from "../../daemon/coverage";
import { settingsOn } from "../../daemon/placement";
import { layoutOf } from "../../network/placement";
import { poolTarget, RESERVED_POOL_NAMES } from "../placement/compute";
import type { ClusterDescription, PoolDescription } from "../placement/description";
import { ineffective } from "../values";
import type { EcsTaskSettings } from "./args";
import { taskWithoutRoute } from "./rules";
import { volumesOfType } from "./volumes";

/** What `runOn` means. */
export interface Capacity {
  launchType: "FARGATE" | "EC2";
  /** What to ask for instead of the launch type. */
  provider?: Input<string>;
  pool?: PoolDescription & { name: string };
}

/** The capacity of a `runOn` that `capacityProblems` has passed. */
export function capacityOf({ runOn = "fargate" }: EcsTaskSettings, cluster: ClusterDescription | undefined): Capacity {
  if (runOn === "fargate") return { launchType: "FARGATE" };
  if (runOn === "fargate-spot") return { launchType: "FARGATE", provider: "FARGATE_SPOT" };
  const pool = cluster?.pools[runOn];
  return { launchType: "EC2", ...(pool && { provider: pool.capacityProvider, pool: { ...pool, name: runOn } }) };
}

/** A `runOn` that the cluster lacks, and daemons that are left unsaid or that could not run there. */
export function capacityProblems(args: EcsTaskSettings, cluster: ClusterDescription | undefined): Problem[] {
  const { runOn = "fargate", daemons, skipDaemons = {} } = args;
  const pools = Object.keys(cluster?.pools ?? {});
  const isOwn = cluster !== undefined && !cluster.existing;
  if (!RESERVED_POOL_NAMES.includes(runOn) && !pools.includes(runOn)) {
    const fix = suggestion(runOn, [...RESERVED_POOL_NAMES, ...pools]);
    return [{ path: "runOn", message: `"${runOn}" is not a pool of the cluster. ${fix}` }];
  }
  if (runOn === "ec2" && isOwn && pools.length === 0) {
    return [{ path: "runOn", message: '"ec2" needs hosts, and the cluster has no pools. Add one, or use "fargate".' }];
  }
  if (!isOwn && daemons === undefined) {
    const message =
      "is required without an EcsCluster, which would say what runs beside each task. List the daemons, or write [].";
    return [{ path: "daemons", message }];
  }
  if (runOn === "fargate" || runOn === "fargate-spot") return [];
  return ineffective(
    { daemons: Boolean(daemons?.length), skipDaemons: Object.keys(skipDaemons).length > 0 },
    "on EC2, where daemons run on the hosts and not in each task. Use the cluster's daemons or a ManagedDaemon.",
  );
}

/** The pools that a task may land in. */
export function poolsFor({ launchType, pool }: Capacity, cluster: ClusterDescription | undefined): string[] {
  if (launchType === "FARGATE") return [];
  return pool ? [pool.name] : Object.keys(cluster?.pools ?? {});
}

/** The daemons on the hosts that a task may land on. Nothing is known of an existing cluster's. */
export function hostCoverage(capacity: Capacity, cluster: ClusterDescription | undefined): Covered {
  if (cluster === undefined || cluster.existing) return { daemons: [], targets: [], coverage: [] };
  const targets = poolsFor(capacity, cluster).map((name) => poolTarget(cluster.label, name));
  const coverage = targets.flatMap((target) =>
    cluster.daemons.map((daemon) => {
      const { skip } = settingsOn(daemon, target);
      return skip ? skippedRow(daemon, target, skip) : coveredRow(daemon, target, "daemon-service");
    }),
  );
  return { daemons: cluster.daemons, targets, coverage };
}

/** Where `awsvpc` tasks go. */
export function subnetsOf(args: EcsTaskSettings, { network }: ClusterDescription): Input<readonly Input<string>[]> {
  return args.subnetIds ?? (args.assignPublicIp ? (network.publicSubnetIds ?? []) : network.privateSubnetIds);
}

/** Network settings that cannot take effect, or that leave a task with no way to its images. */
export function networkProblems(
  args: EcsTaskSettings,
  networkMode: string,
  { launchType }: Capacity,
  cluster: ClusterDescription | undefined,
): Problem[] {
  const { subnetIds, assignPublicIp, securityGroupIds, ingress = [] } = args;
  if (cluster === undefined || networkMode !== "awsvpc") {
    const efs = volumesOfType(args, "efs").map(([name, volume]) => [
      pathTo("volumes", name, "securityGroupId"),
      volume.securityGroupId,
    ]);
    const why = cluster
      ? `in "${networkMode}" mode, where the task has no network of its own. Use "awsvpc", or set it on the pool.`
      : "without a cluster, which gives the network. Give cluster, or remove it.";
    const settings = { subnetIds, assignPublicIp, securityGroupIds, ingress: ingress.length > 0 };
    return ineffective({ ...settings, ...Object.fromEntries(efs) }, why);
  }
  const problems = ingressProblems("ingress", ingress);
  const { network } = cluster;
  if (assignPublicIp && subnetIds === undefined && network.publicSubnetIds === undefined) {
    problems.push({
      path: "assignPublicIp",
      message: "needs public subnets, and the network has none. Give subnetIds.",
    });
  }
  if (subnetIds === network.privateSubnetIds) {
    problems.push(...ineffective({ assignPublicIp }, "in private subnets. Remove it, or remove subnetIds."));
  }
  if (launchType !== "FARGATE") return problems;
  return [
    ...problems,
    ...run([taskWithoutRoute], { args, publicSubnetIds: network.publicSubnetIds, layout: layoutOf(network) }),
  ];
}
