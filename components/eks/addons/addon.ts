import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { merge } from "../../base/merge";
import { pathTo } from "../../base/problem";
import { createRole } from "../../core/iam";
import { json } from "../../core/json";
import { lookUp } from "../../core/lookups";
import { SYSTEM_NAMESPACE } from "../../kubernetes/names";
import type { EksAddons } from "../args/addons";
import type { ClusterContext } from "../context";
import type { Identities } from "../identity/identities";
import type { AddonPlan } from "./plan";

/** The children of one add-on. */
export interface EksAddon {
  /** The add-on. */
  addon: aws.eks.Addon;
  /** Its role, if it needs one. */
  role?: aws.iam.Role;
}

/** EKS never upgrades an add-on by itself, so each is given the default for the cluster's version. */
function defaultVersion({ scope, args: { version } }: ClusterContext, addonName: string): pulumi.Output<string> {
  const query = { addonName, kubernetesVersion: version };
  return lookUp(scope, `add-on ${addonName} ${version}`, (opts) => aws.eks.getAddonVersionOutput(query, opts).version);
}

function createIdentity(
  { scope }: ClusterContext,
  identities: Identities,
  { addonName, identity, onFargate, transform }: AddonPlan,
): { role?: aws.iam.Role; args?: Partial<aws.eks.AddonArgs>; dependsOn: pulumi.Resource[] } {
  if (identity === undefined) return { dependsOn: [] };
  const { serviceAccount, policy } = identity;
  const { method, trust, dependsOn } = identities.bindingFor(SYSTEM_NAMESPACE, serviceAccount, onFargate);
  const spec = { trust: [trust], managedPolicies: [policy], override: transform?.role };
  const { role, grants } = createRole(scope, `addon-${addonName}`, spec);
  const args =
    method === "irsa"
      ? { serviceAccountRoleArn: role.arn }
      : { podIdentityAssociations: [{ serviceAccount, roleArn: role.arn }] };
  return { role, args, dependsOn: [...grants, ...dependsOn] };
}

/** Installs an add-on, with its role, after `dependsOn`. */
function createAddon(
  context: ClusterContext,
  identities: Identities,
  plan: AddonPlan,
  dependsOn: readonly pulumi.Resource[],
): EksAddon {
  const { scope, cluster } = context;
  const { key, addonName, onFargate, transform } = plan;
  scope.track(pathTo("addons", key, "transform"), transform);
  const identity = createIdentity(context, identities, plan);
  const configuration = merge(key === "coreDns" && onFargate ? { computeType: "Fargate" } : {}, plan.configuration);
  const addon = scope.create(
    aws.eks.Addon,
    addonName,
    {
      clusterName: cluster.name,
      addonName,
      addonVersion: plan.version ?? defaultVersion(context, addonName),
      // Always sent: the provider keeps the last values of an add-on that is given none.
      configurationValues: json(configuration),
      ...identity.args,
      resolveConflictsOnCreate: "OVERWRITE",
      resolveConflictsOnUpdate: "OVERWRITE",
      tags: scope.tags,
    },
    { dependsOn: [...identity.dependsOn, ...dependsOn], override: transform?.addon },
  );
  return { addon, role: identity.role };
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
    for (const plan of this.plans.filter(({ deployment }) => deployment === undefined)) {
      this.installed[plan.key] = createAddon(this.context, this.identities, plan, []);
      this.identities.agent = this.installed.podIdentityAgent?.addon;
    }
    return this.resources();
  }

  /** Installs those that wait for their pods, after `capacity` and, on Fargate, `logRouter`. Returns all add-ons. */
  installRest(capacity: readonly pulumi.Resource[], logRouter: readonly pulumi.Resource[]): pulumi.Resource[] {
    for (const plan of this.plans.filter(({ deployment }) => deployment !== undefined)) {
      const dependsOn = [...this.resources(), ...capacity, ...(plan.onFargate ? logRouter : [])];
      this.installed[plan.key] = createAddon(this.context, this.identities, plan, dependsOn);
    }
    return this.resources();
  }

  private resources(): pulumi.Resource[] {
    return Object.values(this.installed).map(({ addon }) => addon);
  }
}
