// From a daemon to checked plans. It creates nothing, so it can also be tried out.
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import type { KubernetesCluster } from "../cluster";
import { unusedLogins } from "../pod/images";
import { fillSettings } from "../pod/text";
import { checkNames, checkPodSet, unboundPaths } from "./checks";
import { type NodePlan, planNodes } from "./plan";
import { checkReach } from "./reach";
import { imagesOf } from "./settings";

/** What runs the checks, and is told of what they find. */
export type Checker = Pick<Scope, "report" | "check">;

/** Not the empty text, which would widen an ARN such as `logs/{{longshore.pool}}*` to every pool. */
const NO_POOL = "none";

function withValues(checker: Checker, daemon: Daemon, plan: NodePlan): NodePlan {
  const { name, clusterName = name, region, pools } = plan.cluster;
  const sets = plan.sets.map((set) => {
    // Where each known pool has its own DaemonSet, the base is left with the nodes that are in no pool.
    const pool = set.pool ?? (pools && set.pools.length === 0 ? NO_POOL : undefined);
    return {
      ...set,
      settings: fillSettings(checker, daemon, set.target, set.settings, { cluster: clusterName, region, pool }),
    };
  });
  return { ...plan, sets };
}

/** The plan of each cluster, with its references filled in. */
export function prepareNodes(checker: Checker, daemon: Daemon, clusters: readonly KubernetesCluster[]): NodePlan[] {
  const drafts = clusters.map((cluster) => planNodes(daemon, cluster));
  const allSettings = drafts.flatMap((plan) => plan.sets.map((set) => set.settings));
  checker.report([
    ...drafts.flatMap((plan) => [...plan.problems, ...checkNames(daemon, plan)]),
    ...unboundPaths(daemon, allSettings),
  ]);
  const plans = drafts.map((plan) => withValues(checker, daemon, plan));
  const images = plans.flatMap((plan) => plan.sets.flatMap((set) => imagesOf(set.settings)));
  checker.check(
    plans.map((plan) => plan.sets),
    (sets) => [
      ...plans.flatMap(({ cluster }, index) => (sets[index] ?? []).flatMap((set) => checkPodSet(daemon, cluster, set))),
      ...plans.flatMap((plan) => checkReach(daemon, plan)),
      ...unusedLogins(daemon, allSettings, images),
    ],
  );
  return plans;
}
