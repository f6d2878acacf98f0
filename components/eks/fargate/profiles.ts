import { createHash } from "node:crypto";
import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import { createRole, type GrantedRole } from "../../core/iam";
import { json } from "../../core/json";
import { arnOf } from "../../core/lookups";
import { autoName } from "../../core/names";
import { applyOverride } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import type { PolicyStatement } from "../../daemon/statements";
import type { EksClusterArgs } from "../args";
import type { ClusterContext } from "../context";
import { checkKeptByCompute, checkPrivateSubnets, sortedIds } from "../subnets/subnets";
import { checkRouterDaemon, createFargateLogging, type FargateLogging } from "./logs";
import { checkProfiles, type ProfilePlan } from "./plan";
import type { RouterDaemon } from "./router-daemon";

const LONGEST_NAME = 63;

/** The children of a cluster's Fargate profiles. */
export interface Fargate {
  profiles: Record<string, aws.eks.FargateProfile>;
  role: aws.iam.Role;
  logging: FargateLogging;
}

/** Looks up the profiles' subnets, and checks them, the tags and the log router's settings. */
export function lookUpProfiles(
  scope: Scope,
  { network, fargateLogs, tags }: EksClusterArgs,
  profiles: readonly ProfilePlan[],
  router: RouterDaemon | undefined,
): void {
  if (tags) scope.check(tags, (known) => checkProfiles(profiles, known));
  for (const { path, subnetIds, transform } of profiles) {
    scope.track(pathTo(path, "transform"), transform);
    const at = subnetIds ? pathTo(path, "subnetIds") : "network.privateSubnetIds";
    checkPrivateSubnets(scope, network, at, subnetIds ?? network.privateSubnetIds);
  }
  if (router) checkRouterDaemon(scope, router, fargateLogs !== false);
}

/** Makes the role with which Fargate pulls images and its log router writes. Pods do not get it. */
function createPodExecutionRole(context: ClusterContext, statements: readonly PolicyStatement[]): GrantedRole {
  const { scope, transform, cluster } = context;
  const ownProfiles = arnOf(
    scope,
    "eks",
    cluster.name.apply((name) => `fargateprofile/${name}/*`),
  );
  return createRole(scope, "fargate-pods", {
    trust: [
      {
        principal: { Service: "eks-fargate-pods.amazonaws.com" },
        conditions: { ArnLike: { "aws:SourceArn": ownProfiles } },
      },
    ],
    managedPolicies: ["AmazonEKSFargatePodExecutionRolePolicy"],
    statements,
    override: transform.fargateRole,
    policyOverride: transform.fargateRolePolicy,
  });
}

/**
 * A name for a profile that Pulumi's auto-naming would give an invalid one, as it does under a cluster called "eks".
 * It changes whenever the profile must be replaced, so that the new one can exist beside the old.
 */
function nameByContent(profile: ProfilePlan, args: aws.eks.FargateProfileArgs): pulumi.Output<string> {
  const { tags, subnetIds, ...fixed } = applyOverride(args, profile.transform?.profile);
  return json(profile.keepsSubnets ? fixed : { ...fixed, subnetIds }).apply(
    (content) => `fargate-${profile.name}-${createHash("sha256").update(content).digest("hex").slice(0, 8)}`,
  );
}

/** Makes the profiles, which Pulumi then creates, replaces and deletes one at a time, as EKS demands. */
function createProfiles(
  { scope, args: { network }, cluster }: ClusterContext,
  profiles: readonly ProfilePlan[],
  { role, grants }: GrantedRole,
): Record<string, aws.eks.FargateProfile> {
  const made = new Map<string, aws.eks.FargateProfile>();
  for (const profile of profiles) {
    const child = `fargate-${profile.name}`;
    const args: aws.eks.FargateProfileArgs = {
      clusterName: cluster.name,
      podExecutionRoleArn: role.arn,
      subnetIds: sortedIds(profile.subnetIds ?? network.privateSubnetIds),
      selectors: profile.selectors,
      tags: scope.tags,
    };
    const childName = scope.childName(child);
    const canAutoName = /^(?!eks-)[a-z0-9]/i.test(childName) && !autoName(childName, LONGEST_NAME).namePrefix;
    const named = canAutoName ? args : { ...args, fargateProfileName: nameByContent(profile, args) };
    const resource = scope.create(aws.eks.FargateProfile, child, named, {
      // All earlier profiles and not only the last, since Pulumi orders deletes by direct dependencies alone.
      dependsOn: [...grants, ...made.values()],
      // Deleting a profile deletes its pods, and the provider would do that first for a profile with a given name.
      deleteBeforeReplace: false,
      ignoreChanges: profile.keepsSubnets ? ["subnetIds"] : [],
      override: profile.transform?.profile,
    });
    made.set(profile.name, resource);
  }
  return Object.fromEntries(made);
}

/** Makes the profiles, after their logging and their role. */
export function createFargate(
  context: ClusterContext,
  profiles: readonly ProfilePlan[],
  router: RouterDaemon | undefined,
  provider: pulumi.ProviderResource,
): Fargate {
  const logging = createFargateLogging(context, router, provider);
  const role = createPodExecutionRole(context, logging.statements);
  return { profiles: createProfiles(context, profiles, role), role: role.role, logging };
}

/** Checks the subnets of the profiles that exist already against the network's. */
export function checkExistingProfiles(context: ClusterContext, plans: readonly ProfilePlan[], made: Fargate): void {
  for (const { name, path, keepsSubnets } of plans) {
    const profile = made.profiles[name];
    if (profile && keepsSubnets) checkKeptByCompute(context, path, profile.subnetIds);
  }
}
