import { type Problem, pathTo } from "../base/problem";
import type { Diagnostics } from "../base/rule";
import type { Scope } from "../core/scope";
import type { Target } from "../daemon/coverage";
import { type Daemon, defineDaemons } from "../daemon/define";
import { settingsOn } from "../daemon/placement";
import { SYSTEM_NAMESPACE } from "../kubernetes/fargate/policy";
import { projectRoot } from "../provider/project";
import { type AddonPlan, checkAddons, checkNetworkPlugin, planAddons } from "./addons/plan";
import type { EksClusterArgs } from "./args";
import { endpointFindings } from "./control-plane/endpoint";
import { ROUTER_CONFIG, ROUTER_NAMESPACE } from "./fargate/logs";
import { checkProfiles, type ProfilePlan, planProfiles } from "./fargate/plan";
import { placeLogDaemons, type RouterPlacement } from "./fargate/router-daemon";
import { leadingSupport } from "./manifests/apply";
import { type ManifestObject, readManifests } from "./manifests/read";
import { type OtherNodes, otherNodesTarget, placeOnOtherNodes } from "./other-nodes";
import { checkPool, type PoolPlan, planPools } from "./pools/plan";
import { checkKubernetesVersion } from "./rules";
import { missingEndpoints, subnetTagProblems } from "./subnets";

/** What the arguments of an `EksCluster` come to, before anything is looked up. */
export interface ClusterPlan {
  pools: PoolPlan[];
  profiles: ProfilePlan[];
  addons: AddonPlan[];
  daemons: Daemon[];
  /** The daemons that run on the pools or, without pools, on the nodes that something else launches. */
  onNodes: Daemon[];
  /** How that came out. Absent if there are pools. */
  otherNodes?: OtherNodes;
  /** The daemons that are injected into Fargate pods. */
  inPods: Daemon[];
  logDaemons: RouterPlacement;
  targets: Target[];
  manifests: { objects: ManifestObject[]; problems: Problem[] };
}

/** A pool of the cluster called `cluster`, as coverage knows it. */
export function poolTarget(cluster: string, pool: string): Target {
  return { kind: "kubernetes", name: `${cluster}/${pool}`, pool };
}

/** A Fargate profile of the cluster called `cluster`, as coverage knows it. */
export function profileTarget(cluster: string, profile: string): Target {
  return { kind: "eksFargate", name: `${cluster}/${profile}` };
}

/** Whether the cluster configures EKS's log router. */
function hasRouterConfig({ profiles, logDaemons }: ClusterPlan, { fargateLogs }: EksClusterArgs): boolean {
  return profiles.length > 0 && (fargateLogs !== false || logDaemons.router !== undefined);
}

/** The profiles whose pods can get a sidecar. */
export function injectedProfiles({ profiles }: ClusterPlan): ProfilePlan[] {
  return profiles.filter(({ selectors }) => selectors.some(({ namespace }) => namespace !== SYSTEM_NAMESPACE));
}

function usesKubernetesApi(name: string, plan: ClusterPlan, args: EksClusterArgs): boolean {
  const injects = injectedProfiles(plan).some((profile) =>
    plan.inPods.some((daemon) => !settingsOn(daemon, profileTarget(name, profile.name)).skip),
  );
  return injects || hasRouterConfig(plan, args) || plan.manifests.objects.length > 0;
}

/** With profiles, there may never be a node. So those nodes are then no target that a daemon must reach. */
function withOtherNodes({ name, waivers }: Scope, plan: ClusterPlan, args: EksClusterArgs): ClusterPlan {
  const hasProfiles = plan.profiles.length > 0;
  const placed = placeOnOtherNodes(plan.daemons, {
    name,
    waivers,
    labelPrefix: args.labelPrefix,
    mayBeOutOfReach: hasProfiles && !args.endpoint?.publicCidrs?.length && !usesKubernetesApi(name, plan, args),
    hasPodIdentity: plan.addons.some(({ key }) => key === "podIdentityAgent"),
    namespaces: leadingSupport(plan.manifests.objects)
      .filter(({ object }) => object.kind === "Namespace")
      .map(({ object }) => object.metadata.name),
  });
  return {
    ...plan,
    onNodes: placed.daemons,
    otherNodes: placed,
    targets: hasProfiles ? plan.targets : [otherNodesTarget(name)],
  };
}

/** Fills in the cluster's defaults, and reads its manifests. */
export function planCluster(scope: Scope, args: EksClusterArgs): ClusterPlan {
  const { name, subject } = scope;
  const pools = planPools(args);
  const profiles = planProfiles(args);
  const daemons = defineDaemons(subject, args.daemons);
  const onFargate = profiles.map((profile) => profileTarget(name, profile.name));
  const plan = {
    pools,
    profiles,
    addons: planAddons(args.addons ?? {}, pools.length > 0, profiles),
    daemons,
    onNodes: daemons,
    inPods: profiles.length > 0 ? daemons.filter(({ collects }) => collects !== "logs") : [],
    logDaemons: placeLogDaemons(daemons, onFargate, args.fargateLogs !== false),
    targets: [...pools.map((pool) => poolTarget(name, pool.name)), ...onFargate],
    manifests: readManifests(args.manifests ?? [], projectRoot()),
  };
  return pools.length > 0 ? plan : withOtherNodes(scope, plan, args);
}

/** The AWS services without which the cluster's own pods could not start. */
function servicesNeeded({ pools, profiles, addons }: ClusterPlan, { fargateLogs }: EksClusterArgs): string[] {
  if (pools.length + profiles.length === 0) return [];
  const hasAgent = addons.some(({ key }) => key === "podIdentityAgent");
  return [
    "ecr.api",
    "ecr.dkr",
    ...(pools.length > 0 ? ["ec2", hasAgent ? "eks-auth" : "sts"] : []),
    ...(profiles.length > 0 && fargateLogs !== false ? ["logs"] : []),
  ];
}

function settingsWithoutEffect(plan: ClusterPlan, { fargateLogs, transform = {} }: EksClusterArgs): Problem[] {
  const strays = (child: "nodeContainers" | "sidecarInjectors", daemons: readonly Daemon[]): Problem[] =>
    Object.keys(transform[child] ?? {})
      .filter((name) => !daemons.some((daemon) => daemon.name === name))
      .map((name) => ({
        path: pathTo("transform", child, name),
        message: "has nothing to change, because the cluster runs no daemon of that name this way. Remove it.",
      }));
  const noPods = { path: "fargateLogs", message: "has no pods to apply to. Remove it, or add fargateProfiles." };
  return [
    ...(fargateLogs && plan.profiles.length === 0 ? [noPods] : []),
    ...strays("nodeContainers", plan.onNodes),
    ...strays("sidecarInjectors", plan.inPods),
  ];
}

/** Two resources would own the one object, and deleting either would remove it. */
function routerInManifests(plan: ClusterPlan, args: EksClusterArgs): Problem[] {
  if (!hasRouterConfig(plan, args)) return [];
  const own = [`Namespace ${ROUTER_NAMESPACE}`, `ConfigMap ${ROUTER_NAMESPACE}/${ROUTER_CONFIG}`];
  const fix = "Remove it, or set fargateLogs to false and let no daemon configure the router.";
  return plan.manifests.objects
    .filter(({ key, object }) => own.includes(`${object.kind} ${key}`))
    .map(({ path, key, object }) => ({
      path,
      message: `has the ${object.kind} "${key}", which the cluster makes for the Fargate log router. ${fix}`,
    }));
}

/** All that can be found wrong without a look-up or an `Output`. */
export function checkPlan(plan: ClusterPlan, args: EksClusterArgs): Diagnostics {
  return [
    ...checkKubernetesVersion(args.version, "version"),
    ...endpointFindings(args.endpoint),
    ...missingEndpoints(args.network, servicesNeeded(plan, args)),
    ...subnetTagProblems(args),
    ...plan.pools.flatMap(checkPool),
    ...checkProfiles(plan.profiles),
    ...checkAddons(plan.addons, plan.pools),
    ...checkNetworkPlugin(plan.addons, plan.pools),
    ...plan.logDaemons.problems,
    ...(plan.otherNodes?.findings ?? []),
    ...plan.manifests.problems,
    ...routerInManifests(plan, args),
    ...settingsWithoutEffect(plan, args),
  ];
}
