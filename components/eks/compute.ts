// The kinds of compute that a cluster can have. Whatever depends on the kind is a field of the table here, so a new
// member of `Compute` does not compile until it has answered each of them.
import type * as pulumi from "@pulumi/pulumi";
import type { Diagnostics } from "../base/rule";
import type { KubernetesPool } from "../kubernetes/cluster";
import { type AddonPlan, BASIC_ADDONS } from "./addons/plan";
import type { CheckedCompute, ClusterContext, ComponentContext, Prerequisites } from "./context";
import type { RouterDaemon } from "./fargate/log-router";
import { checkProfiles, type ProfilePlan } from "./fargate/plan";
import { type FargateChildren, lookUpProfiles } from "./fargate/profiles";
import { checkPool, type PoolPlan, schedulesAddon } from "./pools/plan";
import { type EksPool, lookUpPools } from "./pools/pool";

/** One pool or one Fargate profile. */
export type Compute = PoolPlan | ProfilePlan;

interface Children {
  pools?: Record<string, EksPool>;
  fargate?: FargateChildren;
}

interface ComputeKind<Plan> {
  /** The nodes that a DaemonSet finds there, or `undefined` if it runs no DaemonSets. */
  nodes(plan: Plan): KubernetesPool | undefined;
  /** The add-ons that a cluster with it gets by default. */
  addons: readonly AddonPlan["key"][];
  /** Whether it can run the pods of an add-on's Deployment. */
  runsAddon(plan: Plan, addon: AddonPlan): boolean;
  /** Whether it becomes ready only after the cluster has a network plugin. */
  needsNetworkPlugin: boolean;
  /** The AWS services that it must reach for a pod to start. */
  services(cluster: { hasPodIdentity: boolean; hasFargateLogs: boolean }): string[];
  /** What is wrong with its plain fields. */
  check(plans: Plan[]): Diagnostics;
  /** Starts its look-ups, and returns the step that creates it. */
  lookUp(context: ComponentContext, plans: Plan[], router?: RouterDaemon): CheckedCompute<Children>;
}

const ECR = ["ecr.api", "ecr.dkr"];

const KINDS: { [Kind in Compute["kind"]]: ComputeKind<Extract<Compute, { kind: Kind }>> } = {
  "node-group": {
    nodes: ({ taints, nodeLabels }) => ({ taints, labels: nodeLabels }),
    addons: [...BASIC_ADDONS, "podIdentityAgent", "ebsCsi"],
    runsAddon: (pool, { configuration }) => schedulesAddon(pool, configuration),
    needsNetworkPlugin: true,
    services: ({ hasPodIdentity }) => [...ECR, "ec2", hasPodIdentity ? "eks-auth" : "sts"],
    check: (pools) => pools.flatMap(checkPool),
    lookUp: lookUpPools,
  },
  fargate: {
    nodes: () => undefined,
    addons: BASIC_ADDONS,
    runsAddon: (_, addon) => addon.onFargate,
    needsNetworkPlugin: false,
    services: ({ hasFargateLogs }) => [...ECR, ...(hasFargateLogs ? ["logs"] : [])],
    check: checkProfiles,
    lookUp: lookUpProfiles,
  },
};

/** The row of the table for a pool or profile. */
export const kindOf = (compute: Compute): ComputeKind<Compute> => KINDS[compute.kind];

/** The kinds that a cluster has, each with its pools or profiles. */
export function byKind(compute: readonly Compute[]): { kind: ComputeKind<Compute>; plans: Compute[] }[] {
  return Object.entries(KINDS)
    .map(([name, kind]) => ({ kind, plans: compute.filter((it) => it.kind === name) }))
    .filter(({ plans }) => plans.length > 0);
}

/** Makes the pools and the profiles. */
export function createCompute(
  context: ClusterContext,
  checked: readonly CheckedCompute<Children>[],
  prerequisites: Prerequisites,
): Children & { capacity: pulumi.Resource[] } {
  const made = checked.map((kind) => kind.create(context, prerequisites));
  // A child waits for every earlier check, so checking between two kinds would make the second wait for the first.
  for (const kind of made) kind.checkExisting();
  return {
    capacity: made.flatMap(({ capacity }) => capacity),
    pools: Object.fromEntries(made.flatMap(({ pools = {} }) => Object.entries(pools))),
    fargate: made.find(({ fargate }) => fargate)?.fargate,
  };
}
