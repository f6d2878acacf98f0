import { sortedByKey, sortedEntries } from "../../base/maps";
import { pathTo } from "../../base/problem";
import { type Diagnostics, run } from "../../base/rule";
import { poolProblems, type WithPoolDefaults, withPoolDefaults } from "../../core/pools/args";
import type { Target } from "../../daemon/coverage";
import { type KubernetesTaint, poolLabelOf } from "../../kubernetes/cluster";
import { repeats } from "../../kubernetes/values";
import type { EksClusterArgs } from "../args";
import type { EksPoolArgs } from "../args/pools";
import { POOL_RULES } from "./rules";

/** A pool with its defaults filled in. */
export interface PoolPlan extends WithPoolDefaults<EksPoolArgs> {
  kind: "node-group";
  name: string;
  target: Target;
  /** Its place in the arguments. */
  path: string;
  /** The key of the label that holds its name. */
  poolLabel: string;
  /** `labels` and the pool's own. */
  nodeLabels: Record<string, string>;
  taints: KubernetesTaint[];
  /** Whether it stays in the subnets that the network had when it was made. */
  keepsSubnets: boolean;
}

/** The pools of the cluster called `cluster`, by name. */
export function planPools(cluster: string, args: EksClusterArgs): PoolPlan[] {
  const poolLabel = poolLabelOf(args);
  return sortedEntries(args.pools).map(([name, pool]) => ({
    ...withPoolDefaults(pool),
    kind: "node-group",
    name,
    target: { kind: "kubernetes", name: `${cluster}/${name}`, pool: name },
    path: pathTo("pools", name),
    poolLabel,
    nodeLabels: sortedByKey({ ...pool.labels, [poolLabel]: name }),
    taints: (pool.taints ?? []).map((taint) => ({ ...taint, effect: taint.effect ?? "NoSchedule" })),
    keepsSubnets: (pool.subnetIds ?? pool.transform?.nodeGroup?.args?.subnetIds) === undefined,
  }));
}

/** Whether the pool always has a node that admits the pods of an add-on with this `configuration`. */
export function schedulesAddon({ min, taints }: PoolPlan, configuration: Record<string, unknown> = {}): boolean {
  // The user's own tolerations are assumed to fit.
  const hasTolerations = "tolerations" in configuration || "tolerations" in Object(configuration.controller);
  const isTolerated = taints.every(({ key, effect }) => effect === "PreferNoSchedule" || key === "CriticalAddonsOnly");
  return min > 0 && (isTolerated || hasTolerations);
}

/** What is wrong with the plain fields of a pool. */
export function checkPool(pool: PoolPlan): Diagnostics {
  const { path, name, poolLabel, taints } = pool;
  const problems = [...poolProblems(path, pool)];
  const label = pool.labels?.[poolLabel] ?? name;
  if (label !== name) {
    const message = `is "${label}", but this label holds the pool's name. Remove it.`;
    problems.push({ path: pathTo(path, "labels", poolLabel), message });
  }
  for (const taint of repeats(taints, ({ key, effect }) => `${key}:${effect}`)) {
    const message = `"${taint.key}" is listed twice with ${taint.effect}. Remove one.`;
    problems.push({ path: pathTo(path, "taints", taints.indexOf(taint)), message });
  }
  if (pool.ami !== undefined && pool.releaseVersion !== undefined) {
    problems.push({ path: pathTo(path, "releaseVersion"), message: "cannot apply to your own ami. Remove one." });
  }
  return [...problems, ...run(POOL_RULES, pool)];
}
