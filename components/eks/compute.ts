// The kinds of compute that a cluster can have. Whatever depends on the kind is a field of the table here, so a new
// member of `Compute` does not compile until it has answered each of them.
import type * as pulumi from "@pulumi/pulumi";
import type { Diagnostics } from "../base/rule";
import type { Scope } from "../core/scope";
import type { Target } from "../daemon/coverage";
import type { KubernetesPool } from "../kubernetes/cluster";
import { type AddonPlan, BASIC_ADDONS } from "./addons/plan";
import type { EksClusterArgs } from "./args";
import type { EksAddons } from "./args/addons";
import type { ClusterContext } from "./context";
import { checkProfiles, type ProfilePlan } from "./fargate/plan";
import { checkExistingProfiles, createFargate, type Fargate, lookUpProfiles } from "./fargate/profiles";
import type { RouterDaemon } from "./fargate/router-daemon";
import { checkPool, type PoolPlan, schedulesAddon } from "./pools/plan";
import { checkExistingPool, createPool, type EksPool, lookUpPool } from "./pools/pool";

/** One pool or one Fargate profile. */
export type Compute = PoolPlan | ProfilePlan;

/** The processors of a pool's or profile's hosts. */
export type Hardware = pulumi.Input<{ architecture: string }[]>;

/** What exists before any compute does. */
interface Prerequisites {
  /** The add-ons without which a node never becomes ready. */
  nodeAddons: readonly pulumi.Resource[];
  provider: pulumi.ProviderResource;
}

/** The children of a cluster's compute. */
interface Children {
  /** Once these exist, pods can be scheduled. */
  capacity: pulumi.Resource[];
  pools?: Record<string, EksPool>;
  fargate?: Fargate;
}

/** All of a cluster's compute of one kind, with its look-ups under way. */
export interface CheckedCompute {
  hardware: [Compute, Hardware][];
  /** `checkExisting` compares the children with what they were made with, which an update cannot always change. */
  create(context: ClusterContext, prerequisites: Prerequisites): Children & { checkExisting(): void };
}

interface ComputeKind<Plan> {
  /** Its name in coverage rows. */
  target(cluster: string, plan: Plan): Target;
  /** The nodes that a DaemonSet finds there, or `undefined` if it runs no DaemonSets. */
  nodes(plan: Plan): KubernetesPool | undefined;
  /** The add-ons that a cluster with it gets by default. */
  addons: readonly (keyof EksAddons)[];
  /** Whether it can run the pods of an add-on's Deployment. */
  runsAddon(plan: Plan, addon: AddonPlan): boolean;
  /** Whether it becomes ready only after the cluster has a network plugin. */
  needsNetworkPlugin: boolean;
  /** The AWS services that it must reach for a pod to start. */
  services(cluster: { hasPodIdentity: boolean; hasFargateLogs: boolean }): string[];
  /** What is wrong with its plain fields. */
  check(plans: Plan[]): Diagnostics;
  lookUp(scope: Scope, args: EksClusterArgs, plans: Plan[], router: RouterDaemon | undefined): CheckedCompute;
}

const ECR = ["ecr.api", "ecr.dkr"];

const KINDS: { [Kind in Compute["kind"]]: ComputeKind<Extract<Compute, { kind: Kind }>> } = {
  "node-group": {
    target: (cluster, { name }) => ({ kind: "kubernetes", name: `${cluster}/${name}`, pool: name }),
    nodes: ({ taints, nodeLabels }) => ({ taints, labels: nodeLabels }),
    addons: [...BASIC_ADDONS, "podIdentityAgent", "ebsCsi"],
    runsAddon: (pool, { configuration }) => schedulesAddon(pool, configuration),
    needsNetworkPlugin: true,
    services: ({ hasPodIdentity }) => [...ECR, "ec2", hasPodIdentity ? "eks-auth" : "sts"],
    check: (pools) => pools.flatMap(checkPool),
    lookUp(scope, args, plans) {
      const pools = plans.map((plan) => lookUpPool(scope, args, plan));
      return {
        hardware: pools.map(({ plan, hardware }) => [plan, hardware]),
        create(context, { nodeAddons }) {
          const made = pools.map((pool) => ({ plan: pool.plan, children: createPool(context, pool, nodeAddons) }));
          return {
            capacity: made.map(({ children }) => children.nodeGroup),
            pools: Object.fromEntries(made.map(({ plan, children }) => [plan.name, children])),
            checkExisting() {
              for (const { plan, children } of made) checkExistingPool(context, plan, children.nodeGroup);
            },
          };
        },
      };
    },
  },
  fargate: {
    target: (cluster, { name }) => ({ kind: "eksFargate", name: `${cluster}/${name}` }),
    nodes: () => undefined,
    addons: BASIC_ADDONS,
    runsAddon: (_, addon) => addon.onFargate,
    needsNetworkPlugin: false,
    services: ({ hasFargateLogs }) => [...ECR, ...(hasFargateLogs ? ["logs"] : [])],
    check: (profiles) => checkProfiles(profiles),
    lookUp(scope, args, plans, router) {
      lookUpProfiles(scope, args, plans, router);
      return {
        hardware: plans.map((plan) => [plan, [{ architecture: "x86_64" }]]),
        create(context, { provider }) {
          const fargate = createFargate(context, plans, router, provider);
          const checkExisting = (): void => checkExistingProfiles(context, plans, fargate);
          return { capacity: Object.values(fargate.profiles), fargate, checkExisting };
        },
      };
    },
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
  checked: readonly CheckedCompute[],
  prerequisites: Prerequisites,
): Children {
  const made = checked.map((kind) => kind.create(context, prerequisites));
  // A child waits for every earlier check, so checking between two kinds would make the second wait for the first.
  for (const kind of made) kind.checkExisting();
  return {
    capacity: made.flatMap(({ capacity }) => capacity),
    pools: Object.fromEntries(made.flatMap(({ pools = {} }) => Object.entries(pools))),
    fargate: made.find(({ fargate }) => fargate)?.fargate,
  };
}
