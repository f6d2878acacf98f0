import { type Problem, pathTo } from "../base/problem";
import { type Diagnostics, run } from "../base/rule";
import type { Scope } from "../core/scope";
import type { Target } from "../daemon/coverage";
import { type Daemon, defineDaemons } from "../daemon/define";
import { settingsOn } from "../daemon/placement";
import type { KubernetesPool } from "../kubernetes/cluster";
import { SYSTEM_NAMESPACE } from "../kubernetes/names";
import { layoutOf } from "../network/placement";
import { projectRoot } from "../provider/project";
import { type AddonPlan, BASIC_ADDONS, planAddons } from "./addons/plan";
import { ADDON_RULES } from "./addons/rules";
import type { EksClusterArgs } from "./args";
import { byKind, type Compute, kindOf } from "./compute";
import { type AccessPlan, planAccess } from "./control-plane/access";
import { ENDPOINT_RULES } from "./control-plane/rules";
import { VERSION_RULES } from "./control-plane/version-rules";
import { placeLogDaemons, ROUTER_CONFIG, ROUTER_NAMESPACE, type RouterPlacement } from "./fargate/log-router";
import { type ProfilePlan, planProfiles } from "./fargate/plan";
import { leadingSupport } from "./manifests/apply";
import { type ManifestObject, readManifests } from "./manifests/read";
import { type OtherNodes, otherNodesTarget, placeOnOtherNodes } from "./other-nodes";
import { planPools } from "./pools/plan";
import { routeToAws } from "./subnets/rules";
import { subnetTagProblems } from "./subnets/subnets";

/** What the arguments of an `EksCluster` come to, before anything is looked up. */
export interface ClusterPlan {
  access: AccessPlan;
  /** The pools, and then the profiles. */
  compute: Compute[];
  profiles: ProfilePlan[];
  /** The compute that runs DaemonSets, by name. */
  nodePools: Record<string, KubernetesPool>;
  /** The profiles whose pods can get a sidecar. */
  injected: Target[];
  addons: AddonPlan[];
  hasPodIdentity: boolean;
  daemons: Daemon[];
  /** The daemons that run on the pools or, without pools, on the nodes that something else launches. */
  onNodes: Daemon[];
  /** What becomes of the daemons on those nodes. Absent if the cluster has nodes of its own. */
  otherNodes?: OtherNodes;
  /** The daemons that are injected into Fargate pods. */
  inPods: Daemon[];
  logDaemons: RouterPlacement;
  /** Whether the cluster configures EKS's log router. */
  hasRouterConfig: boolean;
  targets: Target[];
  manifests: { objects: ManifestObject[]; problems: Problem[] };
}

const targetsOf = (compute: readonly Compute[]): Target[] => compute.map(({ target }) => target);

/** For a cluster without nodes of its own. With profiles it may never have any, so they are then not a target. */
function withOtherNodes({ name, waivers }: Scope, plan: ClusterPlan, args: EksClusterArgs): ClusterPlan {
  const hasProfiles = plan.profiles.length > 0;
  const injects = plan.injected.some((target) => plan.inPods.some((daemon) => !settingsOn(daemon, target).skip));
  const usesKubernetesApi = injects || plan.hasRouterConfig || plan.manifests.objects.length > 0;
  const placed = placeOnOtherNodes(plan.daemons, {
    name,
    waivers,
    labelPrefix: args.labelPrefix,
    mayBeOutOfReach: hasProfiles && !args.endpoint?.publicCidrs?.length && !usesKubernetesApi,
    hasPodIdentity: plan.hasPodIdentity,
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
  const profiles = planProfiles(name, args);
  const compute = [...planPools(name, args), ...profiles];
  const nodePools = compute.flatMap((it) => {
    const nodes = kindOf(it).nodes(it);
    return nodes ? [[it.name, nodes] as const] : [];
  });
  const defaultAddons = compute.length > 0 ? compute.flatMap((it) => kindOf(it).addons) : BASIC_ADDONS;
  const addons = planAddons(args.addons ?? {}, defaultAddons, profiles);
  const daemons = defineDaemons(subject, args.daemons);
  const logDaemons = placeLogDaemons(daemons, targetsOf(profiles), args.fargateLogs !== false);
  const plan = {
    access: planAccess(args),
    compute,
    profiles,
    nodePools: Object.fromEntries(nodePools),
    injected: targetsOf(profiles.filter((it) => it.selectors.some(({ namespace }) => namespace !== SYSTEM_NAMESPACE))),
    addons,
    hasPodIdentity: addons.some(({ key }) => key === "podIdentityAgent"),
    daemons,
    onNodes: daemons,
    inPods: profiles.length > 0 ? daemons.filter(({ collects }) => collects !== "logs") : [],
    logDaemons,
    hasRouterConfig: profiles.length > 0 && (args.fargateLogs !== false || logDaemons.router !== undefined),
    targets: targetsOf(compute),
    manifests: readManifests(args.manifests ?? [], projectRoot()),
  };
  return nodePools.length > 0 ? plan : withOtherNodes(scope, plan, args);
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

/** Finds the log router's objects in `manifests`. Two resources would own one object, and either could delete it. */
function routerInManifests(plan: ClusterPlan): Problem[] {
  if (!plan.hasRouterConfig) return [];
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
  const { compute, addons } = plan;
  const kinds = byKind(compute);
  const features = { hasPodIdentity: plan.hasPodIdentity, hasFargateLogs: args.fargateLogs !== false };
  const services = [...new Set(kinds.flatMap(({ kind }) => kind.services(features)))];
  const canRun = (addon: AddonPlan): boolean => compute.some((it) => kindOf(it).runsAddon(it, addon));
  return [
    ...run(VERSION_RULES, { version: args.version, now: new Date() }),
    ...run(ENDPOINT_RULES, args.endpoint),
    ...run([routeToAws], { layout: layoutOf(args.network), services }),
    ...subnetTagProblems(args),
    ...kinds.flatMap(({ kind, plans }) => kind.check(plans)),
    ...run(ADDON_RULES, { addons, canRun, needsNetworkPlugin: kinds.some(({ kind }) => kind.needsNetworkPlugin) }),
    ...plan.logDaemons.problems,
    ...(plan.otherNodes?.findings ?? []),
    ...plan.manifests.problems,
    ...routerInManifests(plan),
    ...settingsWithoutEffect(plan, args),
  ];
}
