import { type Problem, pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { findingOf } from "../../base/rule";
import { poolProblems, type WithPoolDefaults, withPoolDefaults } from "../../core/pools/args";
import { poolLabelOf } from "../../kubernetes/cluster";
import type { EksClusterArgs } from "../args";
import { EKS_RULES } from "../rules";
import { sortedEntries } from "../site";
import type { EksPoolArgs, EksTaint } from "./args";

const LONGEST_KEY = 63;
/** The size in GiB of the snapshot in EKS's AL2023 images. */
const SMALLEST_AL2023_DISK = 20;
const MOST_TAINTS = 50;
const RESERVED_DOMAIN = /^(eks\.amazonaws\.com|(.*\.)?(kubernetes|k8s)\.io)\//;
const RESERVED_FOR_TAINTS = /^(eks\.amazonaws\.com|kubernetes\.io|k8s\.io)\//;
const OPEN_TO_KUBELETS = /^(.*\.)?(node|kubelet)\.kubernetes\.io\//;

/** A taint with its effect filled in. */
export type Taint = EksTaint & Required<Pick<EksTaint, "effect">>;

/** A pool with its defaults filled in. */
export interface PoolPlan extends WithPoolDefaults<EksPoolArgs> {
  name: string;
  /** Its place in the arguments. */
  path: string;
  /** The key of the label that holds its name. */
  poolLabel: string;
  /** `labels` and the pool's own. */
  nodeLabels: Record<string, string>;
  taints: Taint[];
  /** Whether it stays in the subnets that the network had when it was made. */
  keepsSubnets: boolean;
}

/** The cluster's pools, by name. */
export function planPools(args: EksClusterArgs): PoolPlan[] {
  const poolLabel = poolLabelOf(args);
  return sortedEntries(args.pools).map(([name, pool]) => ({
    ...withPoolDefaults(pool),
    name,
    path: pathTo("pools", name),
    poolLabel,
    nodeLabels: Object.fromEntries(sortedEntries({ ...pool.labels, [poolLabel]: name })),
    taints: (pool.taints ?? []).map((taint) => ({ ...taint, effect: taint.effect ?? "NoSchedule" })),
    keepsSubnets: (pool.subnetIds ?? pool.transform?.nodeGroup?.args?.subnetIds) === undefined,
  }));
}

function checkLabels({ path, name, labels = {}, poolLabel, nodeLabels }: PoolPlan): Diagnostics {
  return Object.keys(nodeLabels).flatMap((key): Diagnostics => {
    const at = Object.hasOwn(labels, key) ? pathTo(path, "labels", key) : "labelPrefix";
    if (key === poolLabel && (labels[key] ?? name) !== name) {
      return [{ path: at, message: `is "${labels[key]}", but this label holds the pool's name. Remove it.` }];
    }
    if (key.length > LONGEST_KEY) {
      const message = `makes the key "${key}", and EKS takes ${LONGEST_KEY} characters. Shorten it.`;
      return [findingOf(EKS_RULES.nodeLabel, at, message)];
    }
    if (RESERVED_DOMAIN.test(key) && !OPEN_TO_KUBELETS.test(key)) {
      return [findingOf(EKS_RULES.nodeLabel, at, `a node may not give itself "${key}". Use a domain of your own.`)];
    }
    const empty = 'is empty, which Kubernetes takes but EKS refuses. Give a value, such as "true".';
    return nodeLabels[key] === "" ? [findingOf(EKS_RULES.nodeLabel, at, empty)] : [];
  });
}

function checkTaintKey(path: string, key: string): Diagnostics {
  const refused = (message: string): Diagnostics => [findingOf(EKS_RULES.taintKey, path, message)];
  if (key.length > LONGEST_KEY)
    return refused(`"${key}" is too long: EKS takes ${LONGEST_KEY} characters. Shorten it.`);
  return RESERVED_FOR_TAINTS.test(key) ? refused(`"${key}" is in a domain that EKS reserves. Use your own.`) : [];
}

function checkDisk({ path, os, ami, diskSize }: PoolPlan): Diagnostics {
  if (os !== "al2023" || ami !== undefined || diskSize >= SMALLEST_AL2023_DISK) return [];
  const message = `${diskSize} GiB cannot hold the ${os} image. Give at least ${SMALLEST_AL2023_DISK}.`;
  return [findingOf(EKS_RULES.poolDiskSize, pathTo(path, "diskSize"), message)];
}

function checkTaints({ path, taints }: PoolPlan): Diagnostics {
  const tooMany = `has ${taints.length} taints, and EKS takes ${MOST_TAINTS}. Remove some.`;
  return [
    ...(taints.length > MOST_TAINTS ? [findingOf(EKS_RULES.taintCount, pathTo(path, "taints"), tooMany)] : []),
    ...taints.flatMap(({ key }, index) => checkTaintKey(pathTo(path, "taints", index, "key"), key)),
    ...taints.flatMap(({ key, effect }, index): Problem[] =>
      taints.findIndex((other) => other.key === key && other.effect === effect) < index
        ? [{ path: pathTo(path, "taints", index), message: `"${key}" is listed twice with ${effect}. Remove one.` }]
        : [],
    ),
  ];
}

/** What is wrong with the plain fields of a pool. */
export function checkPool(pool: PoolPlan): Diagnostics {
  const bothImages = {
    path: pathTo(pool.path, "releaseVersion"),
    message: "cannot apply to your own ami. Remove one.",
  };
  const ownImage =
    "EKS neither patches nor upgrades an AMI of your own. Keep it current, or pin releaseVersion instead.";
  return [
    ...(pool.ami === undefined ? [] : [findingOf(EKS_RULES.customAmi, pathTo(pool.path, "ami"), ownImage)]),
    ...poolProblems(pool.path, pool),
    ...checkLabels(pool),
    ...checkTaints(pool),
    ...checkDisk(pool),
    ...(pool.ami !== undefined && pool.releaseVersion !== undefined ? [bothImages] : []),
  ];
}
