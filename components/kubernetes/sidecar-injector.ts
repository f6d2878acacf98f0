import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Component } from "../core/component";
import type { CoverageRow, Covered, Target } from "../daemon/coverage";
import { type Daemon, defineDaemon } from "../daemon/define";
import { type SidecarInjectorArgs, sidecarInjectorShape } from "./args";
import { labelPrefixOf } from "./cluster";
import { createInjection } from "./fargate/create";
import { planSidecar } from "./fargate/plan";
import { checkSidecar } from "./fargate/rules";
import { checkConnection, DaemonObjects } from "./objects";
import { loginsFor, unusedLogins } from "./pod/images";
import { podInputs } from "./pod/inputs";
import { fillSettings } from "./pod/text";
import { afterCreation } from "./waiting";

/** An API server takes up new policies once a second, and a cluster has several. */
const POLICY_LAG_MS = 3000;

/** Adds a daemon, as a native sidecar, to each new pod that a cluster's Fargate profiles select. */
export class SidecarInjector extends Component implements Covered {
  /** Absent if no pod gets the sidecar. */
  readonly policy?: k8s.admissionregistration.v1.MutatingAdmissionPolicy;
  /** Absent with `policy`. */
  readonly binding?: k8s.admissionregistration.v1.MutatingAdmissionPolicyBinding;
  /** For workloads' `dependsOn`: the binding, once it is in effect. Earlier pods get no sidecar. Absent with `policy`. */
  readonly ready?: pulumi.Output<pulumi.Resource>;
  /** The policy, the binding and every other child: namespaces, ConfigMaps, Secrets and images. */
  readonly resources: readonly pulumi.CustomResource[];
  /** A row for each profile. */
  readonly coverage: readonly CoverageRow[];
  /** Its one daemon. */
  readonly daemons: readonly Daemon[];
  /** The profiles, whether it reaches or skips them. */
  readonly targets: readonly Target[];

  constructor(name: string, args: SidecarInjectorArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:kubernetes:SidecarInjector", name, args, sidecarInjectorShape, opts);
    const { scope } = this;
    const { cluster, transform = {} } = args;
    const daemon = defineDaemon(args.daemon);
    const plan = planSidecar(daemon, cluster);
    scope.report([...checkConnection("cluster", cluster), ...plan.problems]);

    const objects = new DaemonObjects(scope, cluster, daemon.name);
    const target = plan.profiles[0]?.target;
    if (plan.settings && target) {
      const values = { cluster: cluster.clusterName ?? cluster.name, region: cluster.region };
      const settings = fillSettings(scope, daemon, target, plan.settings, values);
      const inputs = podInputs(settings, loginsFor(cluster, settings, [settings.image]));
      const sidecar = { daemon, target, labelPrefix: labelPrefixOf(cluster), profiles: plan.profiles };
      scope.check({ settings, version: cluster.version }, (known) => [
        ...checkSidecar({ ...sidecar, ...known, logins: inputs.logins, otherContainers: [] }),
        ...unusedLogins(daemon, [settings], [settings.image]),
      ]);
      const selectors = plan.profiles.flatMap((profile) => profile.selectors);
      const { policy, binding } = createInjection(objects, settings, inputs, selectors, transform);
      const inEffect = afterCreation(binding, binding.metadata.creationTimestamp, POLICY_LAG_MS);
      this.policy = policy;
      this.binding = binding;
      this.ready = pulumi.output(inEffect.then((): pulumi.Resource => binding));
    }

    this.resources = objects.resources;
    this.daemons = [daemon];
    this.targets = plan.targets;
    this.coverage = plan.coverage;
    scope.state({ daemon: daemon.name });
    scope.stateCoverage(this);
    this.finish({ coverage: this.coverage });
  }
}
