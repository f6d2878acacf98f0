import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { merge } from "../../base/merge";
import { pathTo } from "../../base/problem";
import { createRole } from "../../core/iam";
import { json } from "../../core/json";
import { lookUp } from "../../core/lookups";
import type { Identities } from "../identity/identities";
import type { Site } from "../site";
import { ADDON_NAMESPACE, type AddonPlan } from "./plan";

/** The children of one add-on. */
export interface EksAddon {
  /** The add-on. */
  addon: aws.eks.Addon;
  /** Its role, if it needs one. */
  role?: aws.iam.Role;
}

/** EKS leaves an add-on at its first version for good, so each is told the default for the cluster's version. */
function defaultVersion({ scope, args: { version } }: Site, addonName: string): pulumi.Output<string> {
  const query = { addonName, kubernetesVersion: version };
  return lookUp(scope, `add-on ${addonName} ${version}`, (opts) => aws.eks.getAddonVersionOutput(query, opts).version);
}

function createIdentity(
  { scope }: Site,
  identities: Identities,
  { addonName, identity, onFargate, transform }: AddonPlan,
): { role?: aws.iam.Role; args?: Partial<aws.eks.AddonArgs>; dependsOn: pulumi.Resource[] } {
  if (identity === undefined) return { dependsOn: [] };
  const { serviceAccount, policy } = identity;
  const { method, trust, dependsOn } = identities.bindingFor(ADDON_NAMESPACE, serviceAccount, onFargate);
  const spec = { trust: [trust], managedPolicies: [policy], override: transform?.role };
  const { role, grants } = createRole(scope, `addon-${addonName}`, spec);
  const args =
    method === "irsa"
      ? { serviceAccountRoleArn: role.arn }
      : { podIdentityAssociations: [{ serviceAccount, roleArn: role.arn }] };
  return { role, args, dependsOn: [...grants, ...dependsOn] };
}

/** Installs an add-on, with its role, after `dependsOn`. */
export function createAddon(
  site: Site,
  identities: Identities,
  plan: AddonPlan,
  dependsOn: readonly pulumi.Resource[],
): EksAddon {
  const { scope, cluster } = site;
  const { key, addonName, onFargate, transform } = plan;
  scope.track(pathTo("addons", key, "transform"), transform);
  const identity = createIdentity(site, identities, plan);
  const configuration = merge(key === "coreDns" && onFargate ? { computeType: "Fargate" } : {}, plan.configuration);
  const addon = scope.create(
    aws.eks.Addon,
    addonName,
    {
      clusterName: cluster.name,
      addonName,
      addonVersion: plan.version ?? defaultVersion(site, addonName),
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
