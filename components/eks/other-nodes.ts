// A cluster without pools may get its nodes from something else, so its daemons get their base DaemonSet. But it may
// also run on Fargate alone, so a daemon whose DaemonSet would be invalid is left out with a warning, and is no error.

import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { mapLeaves } from "../base/merge";
import { describeProblem, type Problem } from "../base/problem";
import { type Diagnostics, type Finding, run } from "../base/rule";
import { isDeferred } from "../base/unknown";
import { applyWaivers, type Waiver } from "../base/waivers";
import type { Scope } from "../core/scope";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../daemon/coverage";
import type { Daemon } from "../daemon/define";
import { daemonPath, settingsOn } from "../daemon/placement";
import { fillReferences, isVerbatim } from "../daemon/references";
import { type DaemonSetPlan, type NodeCluster, type NodePlan, serviceAccountNameOf } from "../kubernetes/nodes/plan";
import { freeHostPorts } from "../kubernetes/nodes/pool-rules";
import { type Checker, prepareNodes } from "../kubernetes/nodes/prepare";
import { BUILT_IN_NAMESPACES, Claims } from "../kubernetes/objects";
import { localPath } from "../provider/project";
import { isTarImage } from "../registry/image";
import { NO_SERVICE, runsOnOtherNodes } from "./daemon-rules";

/** What a DaemonSet would find in a cluster without pools. */
export interface PoollessCluster {
  name: string;
  labelPrefix?: string;
  waivers: readonly Waiver[];
  /** Whether the Kubernetes API is private and nothing else uses it, so that the deployment may have no route to it. */
  mayBeOutOfReach: boolean;
  hasPodIdentity: boolean;
  /** The namespaces that its manifests make before the daemons. */
  namespaces: readonly string[];
}

/** What becomes of a cluster's daemons on the nodes that something else launches. */
export interface OtherNodes {
  /** Those that get a DaemonSet. */
  daemons: Daemon[];
  rows: CoverageRow[];
  findings: Finding[];
}

const OUT_OF_REACH =
  "The Kubernetes API is private, and nothing else in these arguments needs a route to it. If the deployment has " +
  "one, show that with any entry in manifests.";

/** The nodes of the cluster called `cluster` that are in no pool, as coverage knows them. */
export function otherNodesTarget(cluster: string): Target {
  return { kind: "kubernetes", name: `${cluster}/*` };
}

/** What would fail only while the DaemonSet's objects are made. */
function creationProblems(daemon: Daemon, set: DaemonSetPlan, cluster: PoollessCluster): Problem[] {
  const { image, createNamespace, serviceAccount = {}, statements } = set.settings;
  const isAnnotated =
    Object.keys(serviceAccount.annotations ?? {}).length > 0 || (statements.length > 0 && !cluster.hasPodIdentity);
  const faults: [isFault: boolean, field: string, message: string][] = [
    [
      isTarImage(image) && ![image.tar].flat().some((file) => existsSync(localPath(file))),
      "image",
      "its archive is missing. Paths start at the project's root.",
    ],
    [
      createNamespace === false && ![...BUILT_IN_NAMESPACES, ...cluster.namespaces].includes(set.namespace),
      "createNamespace",
      `is false, and "${set.namespace}" may not exist yet. Put it at the head of manifests.`,
    ],
    [
      serviceAccount.create === false && isAnnotated,
      "serviceAccount.create",
      "is false, and the account needs annotations. Remove it.",
    ],
  ];
  return faults.flatMap(([isFault, field, message]) => (isFault ? [{ path: daemonPath(daemon, field), message }] : []));
}

/** Takes the names and host ports of a DaemonSet, and says which an earlier daemon has. */
function clashes(daemon: Daemon, plan: NodePlan, set: DaemonSetPlan, claims: Claims): Diagnostics {
  const hasOwnAccount = set.settings.serviceAccount?.create !== false || set.settings.statements.length > 0;
  const objects = [
    `the DaemonSet "${set.namespace}/${set.name}"`,
    ...(hasOwnAccount ? [`the service account "${set.namespace}/${serviceAccountNameOf(set)}"`] : []),
  ];
  return [
    ...objects.flatMap((object) => {
      const other = claims.take(object, daemon.name);
      return other ? [{ path: daemonPath(daemon), message: `daemon "${other}" has ${object} too. Rename one.` }] : [];
    }),
    ...run([freeHostPorts], { daemon, plan: { ...plan, cluster: { ...plan.cluster, pools: undefined } }, claims }),
  ];
}

/** The first error that a `NodeContainer` would meet, as far as plain values show. */
function firstError(daemon: Daemon, cluster: PoollessCluster, claims: Claims): Problem | undefined {
  const errorIn = (diagnostics: Diagnostics): Problem | undefined =>
    diagnostics
      .flatMap((diagnostic) => ("severity" in diagnostic ? applyWaivers([diagnostic], cluster.waivers) : [diagnostic]))
      .find((diagnostic) => !("severity" in diagnostic) || diagnostic.severity === "error");
  const found: (Finding | Problem)[] = [];
  const collector: Checker = {
    report: (diagnostics) => void found.push(...diagnostics),
    check: (value, rules) => void found.push(...rules(value)),
  };
  const { name, labelPrefix } = cluster;
  // The region only has to fill references, since the trial sends nothing.
  const described: NodeCluster = { name, labelPrefix, region: "region", pools: {}, bindIdentity: true };
  const plans = prepareNodes(collector, daemon, [described]);
  return (
    errorIn([
      ...found,
      ...plans.flatMap(({ sets }) => sets.flatMap((set) => creationProblems(daemon, set, cluster))),
    ]) ?? errorIn(plans.flatMap((plan) => plan.sets.flatMap((set) => clashes(daemon, plan, set, claims))))
  );
}

/** Decides which of `daemons` get a DaemonSet, by trying each out before anything is made. */
export function placeOnOtherNodes(daemons: readonly Daemon[], cluster: PoollessCluster): OtherNodes {
  const target = otherNodesTarget(cluster.name);
  const claims = new Claims();
  const obstacleOf = (daemon: Daemon): string | undefined => {
    const error = firstError(daemon, cluster, claims);
    if (error) return `Its form for nodes is not valid: ${describeProblem(error)}`;
    return cluster.mayBeOutOfReach ? OUT_OF_REACH : undefined;
  };
  const placed: OtherNodes = { daemons: [], rows: [], findings: [] };
  for (const daemon of daemons) {
    const { skip } = settingsOn(daemon, target);
    const obstacle = skip ? undefined : obstacleOf(daemon);
    const reason = skip || (obstacle && "it gets no DaemonSet, as the preview's warning explains");
    placed.rows.push(reason ? skippedRow(daemon, target, reason) : coveredRow(daemon, target, "daemon-set"));
    if (!reason) placed.daemons.push(daemon);
    placed.findings.push(...run([runsOnOtherNodes], { daemon, obstacle }));
  }
  return placed;
}

/**
 * Only a sidecar has a `{{longshore.service}}`. Inside an `Output` it is found too late to leave the DaemonSet out, so
 * it gets a stand-in value and a warning.
 */
export function fillServiceInOutputs(scope: Scope, daemon: Daemon): Daemon {
  const settings = settingsOn(daemon, otherNodesTarget(scope.name));
  scope.check(settings, (known) => run([runsOnOtherNodes], { daemon, settings: known }));
  const fill = (value: unknown): unknown =>
    typeof value === "string" ? fillReferences(value, { service: NO_SERVICE }) : value;
  return mapLeaves(daemon, (leaf, path) =>
    isDeferred(leaf) && !isVerbatim(path) ? pulumi.output(leaf as Promise<string>).apply(fill) : leaf,
  ) as Daemon;
}
