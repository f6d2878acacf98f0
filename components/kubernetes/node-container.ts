import type * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../base/problem";
import { type Diagnostics, run } from "../base/rule";
import { Component } from "../core/component";
import type { CoverageRow, Covered, Target } from "../daemon/coverage";
import { type Daemon, defineDaemon } from "../daemon/define";
import { createHostRetention } from "../logs/retention";
import { type NodeContainerArgs, nodeContainerShape } from "./args";
import type { KubernetesCluster } from "./cluster";
import { createNodes, type NodeContainerChildren } from "./nodes/create";
import { freeHostPorts, nodesToSelect } from "./nodes/pool-rules";
import { prepareNodes } from "./nodes/prepare";
import { checkConnection, claimsIn } from "./objects";
import { checkLabel } from "./rules";

function checkClusters(clusters: readonly KubernetesCluster[]): Diagnostics {
  return clusters.flatMap((cluster, index): Diagnostics => {
    const path = pathTo("clusters", index);
    if (clusters.findIndex(({ name }) => name === cluster.name) < index) {
      return [{ path: `${path}.name`, message: `"${cluster.name}" is listed twice. Drop or rename one.` }];
    }
    return [
      ...checkConnection(path, cluster),
      ...checkLabel(`${path}.poolLabel`, cluster.poolLabel),
      ...run([nodesToSelect], { path: `${path}.pools`, pools: cluster.pools }),
    ];
  });
}

/** Runs a daemon once on every node of one Kubernetes cluster or several, with its overrides by pool. */
export class NodeContainer extends Component implements Covered {
  /** Its children, by the cluster's name. */
  readonly clusters: Readonly<Record<string, NodeContainerChildren>>;
  /** A row for each pool. */
  readonly coverage: readonly CoverageRow[];
  /** Its one daemon. */
  readonly daemons: readonly Daemon[];
  /** The pools, whether it reaches or skips them. */
  readonly targets: readonly Target[];

  constructor(name: string, args: NodeContainerArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:kubernetes:NodeContainer", name, args, nodeContainerShape, opts);
    const { scope } = this;
    const daemon = defineDaemon(args.daemon);
    scope.report(checkClusters(args.clusters));

    const plans = prepareNodes(scope, daemon, args.clusters);
    scope.report(plans.flatMap((plan) => run([freeHostPorts], { daemon, plan, claims: claimsIn(plan.cluster) })));

    this.clusters = Object.fromEntries(
      plans.map((plan) => [plan.cluster.name, createNodes(scope, daemon.name, plan, args.transform ?? {})]),
    );
    createHostRetention(
      scope,
      plans.flatMap(({ sets }) => sets.map(({ settings }) => settings)),
    );
    this.daemons = [daemon];
    this.targets = plans.flatMap((plan) => plan.targets);
    this.coverage = plans.flatMap((plan) => plan.coverage);
    scope.state({ daemon: daemon.name });
    scope.stateCoverage(this);
    this.finish({ coverage: this.coverage });
  }
}
