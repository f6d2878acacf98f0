import { type Problem, pathTo } from "../../base/problem";
import { shapeProblems } from "../../base/shape";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import { daemonPath } from "../../daemon/placement";
import { describeOwnCluster, namesFromArn } from "../cluster/describe";
import { type ClusterDescription, POOL_ATTRIBUTE } from "../cluster/description";
import type { Capacity } from "../cluster/fit";
import { type ExistingEcsHosts, existingHostsShape, type ManagedDaemonArgs, queryWordShape } from "./args";
import { type HostFinder, hostFinder } from "./expected-hosts";
import type { HostLayout } from "./plan";

/** The EC2 side of a cluster, as one daemon sees it. */
export interface Hosts extends HostLayout, Pick<ClusterDescription, "name" | "arn" | "dependsOn"> {
  /** With this daemon beside the cluster's own. */
  capacity: Capacity;
  /** Finds the pools that have hosts, or will have. Absent for a cluster that Longshore did not create. */
  findHosts?: HostFinder;
}

function ownClusterProblems({ label, pools, daemons }: ClusterDescription, daemon: Daemon): Problem[] {
  if (Object.keys(pools).length === 0) {
    const message = `"${label}" has no pools, so there is no host to run on. To reach Fargate tasks, list the daemon in the cluster's daemons.`;
    return [{ path: "cluster", message }];
  }
  const message = `"${daemon.name}" is a daemon of "${label}" already, so each host would run two. Remove one.`;
  return daemons.some(({ name }) => name === daemon.name) ? [{ path: "daemon.name", message }] : [];
}

/** Checks the `cluster` argument of a `ManagedDaemon`, and describes its hosts. */
export function describeHosts(scope: Scope, cluster: ManagedDaemonArgs["cluster"], daemon: Daemon): Hosts {
  const own = describeOwnCluster(scope, cluster);
  if (own !== undefined) {
    scope.report(ownClusterProblems(own, daemon));
    const capacity = { ...own, daemons: [...own.daemons, daemon] };
    const findHosts = hostFinder(scope, own.pools);
    return { ...own, attribute: POOL_ATTRIBUTE, pools: Object.keys(own.pools), capacity, findHosts };
  }
  scope.report(shapeProblems(existingHostsShape, cluster, "cluster"));
  const { arn, pools, poolAttribute: attribute = POOL_ATTRIBUTE } = cluster as ExistingEcsHosts;
  const overridden = pools === undefined ? Object.keys(daemon.pools ?? {}) : [];
  scope.report(
    overridden.flatMap((pool) => shapeProblems(queryWordShape, pool, pathTo(daemonPath(daemon, "pools"), pool))),
  );
  const { name, label } = namesFromArn(scope, arn);
  return { name, label, arn, attribute, pools, dependsOn: [], capacity: { label, daemons: [], pools: {} } };
}
