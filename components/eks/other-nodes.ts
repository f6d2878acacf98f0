// A cluster without pools may get nodes from something else, so its daemons get their base DaemonSet. It may as well
// run on Fargate alone, so whatever stands in the way of that DaemonSet leaves it out, with a warning and no error.
import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { mapLeaves } from "../base/merge";
import { describeProblem, type Problem } from "../base/problem";
import type { Diagnostics } from "../base/rule";
import { type Finding, findingOf } from "../base/rule";
import { isDeferred } from "../base/unknown";
import { applyWaivers, type Waiver } from "../base/waivers";
import type { Scope } from "../core/scope";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../daemon/coverage";
import type { Daemon } from "../daemon/define";
import { daemonPath, settingsOn } from "../daemon/placement";
import { fillReferences, isVerbatim, referencesOf } from "../daemon/references";
import type { KubernetesCluster } from "../kubernetes/cluster";
import { serviceAccountNameOf } from "../kubernetes/nodes/account";
import type { NodePlan, PodSet } from "../kubernetes/nodes/plan";
import { type Checker, prepareNodes } from "../kubernetes/nodes/prepare";
import { claimHostPorts } from "../kubernetes/nodes/reach";
import { BUILT_IN_NAMESPACES, claim } from "../kubernetes/writer";
import { localPath } from "../provider/project";
import { isTarImage } from "../registry/image";
import { EKS_RULES } from "./rules";

/** What a DaemonSet would find in a cluster without pools. */
export interface PoollessCluster {
  name: string;
  labelPrefix?: string;
  waivers: readonly Waiver[];
  /** Whether the deployment may have no route to the Kubernetes API, and needs none so far. */
  mayBeOutOfReach: boolean;
  hasPodIdentity: boolean;
  /** Those that its manifests make before the daemons. */
  namespaces: readonly string[];
}

/** What becomes of a cluster's daemons on the nodes that something else launches. */
export interface OtherNodes {
  /** Those that get a DaemonSet. */
  daemons: Daemon[];
  rows: CoverageRow[];
  findings: Finding[];
}

const SKIP = 'If the cluster is to have no nodes, say so: on: { kubernetes: { skip: "<reason>" } }.';
const OUT_OF_REACH =
  "The Kubernetes API is private, and nothing else in these arguments needs a route to it. If the deployment has " +
  "one, show that with any entry in manifests.";
const NO_SERVICE = "none";

/** The nodes of the cluster called `cluster` that are in no pool, as coverage knows them. */
export function otherNodesTarget(cluster: string): Target {
  return { kind: "kubernetes", name: `${cluster}/*` };
}

/** What would fail only while the DaemonSet's objects are made. */
function creationProblems(daemon: Daemon, set: PodSet, cluster: PoollessCluster): Problem[] {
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
function clashes(daemon: Daemon, plan: NodePlan, set: PodSet): Diagnostics {
  const hasOwnAccount = set.settings.serviceAccount?.create !== false || set.settings.statements.length > 0;
  const objects = [
    `the DaemonSet "${set.namespace}/${set.name}"`,
    ...(hasOwnAccount ? [`the service account "${set.namespace}/${serviceAccountNameOf(set)}"`] : []),
  ];
  return [
    ...objects.flatMap((object) => {
      const other = claim(plan.cluster, object, daemon.name);
      return other ? [{ path: daemonPath(daemon), message: `daemon "${other}" has ${object} too. Rename one.` }] : [];
    }),
    ...claimHostPorts(daemon, { ...plan, cluster: { ...plan.cluster, pools: undefined } }),
  ];
}

/** The first error that a `NodeContainer` would meet, as far as plain values show. */
function firstError(daemon: Daemon, cluster: PoollessCluster, standIn: KubernetesCluster): Problem | undefined {
  const errorIn = (diagnostics: Diagnostics): Problem | undefined =>
    diagnostics
      .flatMap((diagnostic) => ("severity" in diagnostic ? applyWaivers([diagnostic], cluster.waivers) : [diagnostic]))
      .find((diagnostic) => !("severity" in diagnostic) || diagnostic.severity === "error");
  const found: (Finding | Problem)[] = [];
  const collector: Checker = {
    report: (diagnostics) => void found.push(...diagnostics),
    check: (value, rules) => void found.push(...rules(value)),
  };
  const [plan] = prepareNodes(collector, daemon, [standIn]) as [NodePlan];
  return (
    errorIn([...found, ...plan.sets.flatMap((set) => creationProblems(daemon, set, cluster))]) ??
    errorIn(plan.sets.flatMap((set) => clashes(daemon, plan, set)))
  );
}

/** Decides which of `daemons` get a DaemonSet, by trying each out before anything is made. */
export function placeOnOtherNodes(daemons: readonly Daemon[], cluster: PoollessCluster): OtherNodes {
  const { name, labelPrefix } = cluster;
  const target = otherNodesTarget(name);
  const standIn: KubernetesCluster = {
    ...{ name, labelPrefix, region: "region", pools: {} },
    // It only tells the claims of this trial from those of real clusters.
    provider: {} as pulumi.ProviderResource,
    bindIdentity: () => ({ roleArn: "" }),
  };
  const obstacleOf = (daemon: Daemon): string | undefined => {
    const error = firstError(daemon, cluster, standIn);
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
    if (obstacle === undefined) continue;
    const message = `gets no DaemonSet, so nodes that something else launches go without it. ${obstacle} ${SKIP}`;
    placed.findings.push(findingOf(EKS_RULES.noDaemonSet, daemonPath(daemon), message));
  }
  return placed;
}

/** An `Output` shows `{{longshore.service}}`, which only a sidecar has, too late to leave the DaemonSet out. */
export function withoutLateService(scope: Scope, daemon: Daemon): Daemon {
  const message = `{{longshore.service}} has no value on nodes, and becomes "${NO_SERVICE}" there. Override the field in on.kubernetes. ${SKIP}`;
  scope.check(settingsOn(daemon, otherNodesTarget(scope.name)), (known) =>
    referencesOf(known)
      .filter(({ name }) => name === "service")
      .map(({ path }) => findingOf(EKS_RULES.noDaemonSet, daemonPath(daemon, path), message)),
  );
  const fill = (value: unknown): unknown =>
    typeof value === "string" ? fillReferences(value, { service: NO_SERVICE }) : value;
  return mapLeaves(daemon, (leaf, path) =>
    isDeferred(leaf) && !isVerbatim(path) ? pulumi.output(leaf as Promise<string>).apply(fill) : leaf,
  ) as Daemon;
}
