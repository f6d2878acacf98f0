import type * as pulumi from "@pulumi/pulumi";
import { type Finding, findingOf } from "../base/rule";
import { reportIdleDaemons } from "../core/idle-daemons";
import { regionOf } from "../core/lookups";
import { formerNames } from "../core/renames";
import type { Scope } from "../core/scope";
import { type CoverageRow, runsAnywhere, targetLabel } from "../daemon/coverage";
import type { Daemon } from "../daemon/define";
import { daemonPath } from "../daemon/placement";
import type { BoundIdentity, IdentityRequest, KubernetesConnection } from "../kubernetes/cluster";
import { NodeContainer } from "../kubernetes/node-container";
import { KUBERNETES_RULES } from "../kubernetes/rules";
import { SidecarInjector } from "../kubernetes/sidecar-injector";
import { checkArchive, publishDaemon } from "../registry/daemon-images";
import type { ImageTransform } from "../registry/image";
import { inEffect } from "./identity/propagation";
import { type IdentityHost, ServiceAccountRole } from "./identity/service-account-role";
import { otherNodesTarget, withoutLateService } from "./other-nodes";
import { type ClusterPlan, injectedProfiles, poolTarget, profileTarget } from "./plan";
import type { CheckedPool } from "./pools/pool";
import type { Site } from "./site";

/** The components that run a cluster's daemons, by daemon, and where each daemon gets to. */
export interface ClusterDaemons {
  nodeContainers: Record<string, NodeContainer>;
  sidecarInjectors: Record<string, SidecarInjector>;
  coverage: CoverageRow[];
}

const NO_POOLS = { rule: KUBERNETES_RULES.noNodes.id, reason: "the cluster itself warns where a daemon needs nodes" };
const FARGATE_HARDWARE = [{ architecture: "x86_64" }];

/**
 * Pushes each archive once for both nodes and Fargate, and checks it against their processors. Returns the plan with
 * references in the archives' place.
 */
export function publishArchives(
  scope: Scope,
  plan: ClusterPlan,
  pools: readonly CheckedPool[],
  transform: ImageTransform | undefined,
): ClusterPlan {
  const onNodes = plan.otherNodes
    ? [{ target: otherNodesTarget(scope.name), hardware: [] }]
    : pools.map(({ name, hardware }) => ({ target: poolTarget(scope.name, name), hardware }));
  const inPods = injectedProfiles(plan).map(({ name }) => ({
    target: profileTarget(scope.name, name),
    hardware: FARGATE_HARDWARE,
  }));
  const published = new Map(
    plan.daemons.map((daemon) => {
      const places = [
        ...(plan.onNodes.includes(daemon) ? onNodes : []),
        ...(plan.inPods.includes(daemon) ? inPods : []),
      ];
      const targets = places.map(({ target }) => target);
      const pushed = publishDaemon(scope, `daemon-${daemon.name}`, daemon, targets, transform);
      for (const { target, hardware } of places) checkArchive(scope, pushed, target, hardware);
      return [daemon, pushed.daemon];
    }),
  );
  const withReference = (daemon: Daemon): Daemon => published.get(daemon) ?? daemon;
  return { ...plan, onNodes: plan.onNodes.map(withReference), inPods: plan.inPods.map(withReference) };
}

function bindIdentity({ scope }: Site, host: IdentityHost, request: IdentityRequest): BoundIdentity {
  const { name, parent, aliases, ...account } = request;
  const args = { ...account, createServiceAccount: false, tags: scope.tags };
  // A DaemonSet's pods are never on Fargate, whatever their namespace.
  const bound = new ServiceAccountRole(name, args, { ...host, mayRunOnFargate: () => false }, { parent, aliases });
  // The pods are annotated with it, so this holds the DaemonSet back.
  const ready = inEffect(bound);
  const roleArn = bound.role.arn.apply((arn) => ready.then(() => arn));
  return { roleArn, annotations: bound.annotations, dependsOn: [bound] };
}

/** On a cluster with profiles and no pool, the daemons that would run only if something launched nodes. */
function needingOtherNodes({ otherNodes, profiles }: ClusterPlan, rows: readonly CoverageRow[]): Finding[] {
  const onFargate = rows.filter(({ via }) => via !== "daemon-set");
  const message =
    "reaches no Fargate profile, and there is no pool, so it runs only on nodes that something else launches.";
  return (otherNodes?.daemons ?? [])
    .filter((daemon) => profiles.length > 0 && !runsAnywhere(daemon, onFargate))
    .map((daemon) =>
      findingOf(KUBERNETES_RULES.noNodes, daemonPath(daemon), `${message} If something does, waive this.`),
    );
}

/** Puts each daemon on the pools and in the pods of the profiles, after `dependsOn`. */
export function createDaemons(
  site: Site,
  plan: ClusterPlan,
  host: IdentityHost,
  dependsOn: readonly pulumi.Resource[],
): ClusterDaemons {
  const { scope, args, transform, cluster } = site;
  const { tags } = scope;
  const connection: KubernetesConnection = {
    name: scope.name,
    formerNames: formerNames(scope.resource),
    provider: host.provider,
    clusterName: cluster.name,
    region: regionOf(scope),
    labelPrefix: args.labelPrefix,
    dependsOn,
  };
  const withNodes = {
    ...connection,
    pools: Object.fromEntries(plan.pools.map(({ name, taints, nodeLabels }) => [name, { taints, labels: nodeLabels }])),
    bindIdentity: (request: IdentityRequest) => bindIdentity(site, host, request),
  };
  const withProfiles = {
    ...connection,
    version: args.version,
    profiles: Object.fromEntries(plan.profiles.map(({ name, selectors }) => [name, { selectors }])),
  };

  const onNodes = plan.onNodes.map((daemon) => {
    const daemonArgs = {
      ...(plan.otherNodes ? { daemon: withoutLateService(scope, daemon), waivers: [NO_POOLS] } : { daemon }),
      ...{ clusters: [withNodes], tags, transform: transform.nodeContainers?.[daemon.name] },
    };
    return [daemon.name, new NodeContainer(scope.childName(daemon.name), daemonArgs, scope.options())] as const;
  });
  const inPods = plan.inPods.map((daemon) => {
    const daemonArgs = { daemon, cluster: withProfiles, tags, transform: transform.sidecarInjectors?.[daemon.name] };
    return [daemon.name, new SidecarInjector(scope.childName(daemon.name), daemonArgs, scope.options())] as const;
  });
  const rows = [
    ...(plan.otherNodes?.rows ?? []),
    ...[...onNodes, ...inPods].flatMap(([, component]) => component.coverage),
    ...plan.logDaemons.rows,
  ];
  reportIdleDaemons(
    scope,
    plan.daemons.filter((daemon) => !runsAnywhere(daemon, rows)),
  );
  scope.report(needingOtherNodes(plan, rows));
  const targets = plan.targets.map(targetLabel);
  return {
    nodeContainers: Object.fromEntries(onNodes),
    sidecarInjectors: Object.fromEntries(inPods),
    coverage: plan.daemons.flatMap(({ name }) =>
      rows.filter((row) => row.daemon === name && targets.includes(row.target)),
    ),
  };
}
