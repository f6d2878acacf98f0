import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { merge } from "../../base/merge";
import { pathTo } from "../../base/problem";
import { createRole } from "../../core/iam";
import { json } from "../../core/json";
import { lookUp } from "../../core/lookups";
import type { Scope } from "../../core/scope";
import { SYSTEM_NAMESPACE } from "../../kubernetes/names";
import type { EksAddons } from "../args/addons";
import type { ClusterContext } from "../context";
import type { Identities } from "../identity";
import type { AddonPlan } from "./plan";

/** The children of one add-on. */
export interface EksAddon {
  /** The add-on. */
  addon: aws.eks.Addon;
  /** Its role, if it needs one. */
  role?: aws.iam.Role;
}

/** EKS never upgrades an add-on by itself, so each is given the default for the cluster's version. */
function defaultVersion(scope: Scope, addonName: string, version: string): pulumi.Output<string> {
  const query = { addonName, kubernetesVersion: version };
  return lookUp(scope, `add-on ${addonName} ${version}`, (opts) => aws.eks.getAddonVersionOutput(query, opts).version);
}

/** Installs a cluster's add-ons in two rounds: one before its compute exists, and one after. */
export class AddonInstaller {
  /** The add-ons so far. */
  readonly installed: Partial<Record<keyof EksAddons, EksAddon>> = {};

  constructor(
    private readonly context: ClusterContext,
    private readonly identities: Identities,
    private readonly plans: readonly AddonPlan[],
  ) {}

  /** Installs those without a Deployment. They need no node, and a node group waits for the network that they give. */
  installForNodes(): pulumi.Resource[] {
    for (const plan of this.plans) if (!plan.deployment) this.install(plan, []);
    return this.resources();
  }

  /** Installs those that wait for their pods, after `capacity` and, on Fargate, `logRouter`. Returns all add-ons. */
  installRest(capacity: readonly pulumi.Resource[], logRouter: readonly pulumi.Resource[]): pulumi.Resource[] {
    for (const plan of this.plans.filter(({ deployment }) => deployment !== undefined)) {
      this.install(plan, [...this.resources(), ...capacity, ...(plan.onFargate ? logRouter : [])]);
    }
    return this.resources();
  }

  private resources(): pulumi.Resource[] {
    return Object.values(this.installed).map(({ addon }) => addon);
  }

  private createIdentity({ addonName, identity, onFargate, transform }: AddonPlan) {
    if (identity === undefined) return undefined;
    const { serviceAccount, policy } = identity;
    const { method, trust, dependsOn } = this.identities.bindingFor(SYSTEM_NAMESPACE, serviceAccount, onFargate);
    const spec = { trust: [trust], managedPolicies: [policy], override: transform?.role };
    const { role, grants } = createRole(this.context.scope, `addon-${addonName}`, spec);
    const args =
      method === "irsa"
        ? { serviceAccountRoleArn: role.arn }
        : { podIdentityAssociations: [{ serviceAccount, roleArn: role.arn }] };
    return { role, args, dependsOn: [...grants, ...dependsOn] };
  }

  private install(plan: AddonPlan, dependsOn: readonly pulumi.Resource[]): void {
    const { scope, args, cluster } = this.context;
    const { key, addonName, onFargate, transform } = plan;
    scope.track(pathTo("addons", key, "transform"), transform);
    const identity = this.createIdentity(plan);
    const configuration = merge(key === "coreDns" && onFargate ? { computeType: "Fargate" } : {}, plan.configuration);
    const addon = scope.create(
      aws.eks.Addon,
      addonName,
      {
        clusterName: cluster.name,
        addonName,
        addonVersion: plan.version ?? defaultVersion(scope, addonName, args.version),
        // Always sent: the provider keeps the last values of an add-on that is given none.
        configurationValues: json(configuration),
        ...identity?.args,
        resolveConflictsOnCreate: "OVERWRITE",
        resolveConflictsOnUpdate: "OVERWRITE",
        tags: scope.tags,
      },
      { dependsOn: [...(identity?.dependsOn ?? []), ...dependsOn], override: transform?.addon },
    );
    this.installed[key] = { addon, role: identity?.role };
    if (key === "podIdentityAgent") this.identities.agent = addon;
  }
}
