import type * as aws from "@pulumi/aws";
import type * as kubernetes from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, input, text } from "../../base/shape";
import { AWS_COMPONENT_FIELDS, type AwsComponentArgs } from "../../core/component";
import { type Override, transformShape } from "../../core/overrides";
import { poolNameShape } from "../../core/pools/args";
import { type Daemon, daemonsShape } from "../../daemon/define";
import {
  type NodeContainerTransform,
  nodeContainerTransformShape,
  type SidecarInjectorTransform,
  sidecarInjectorTransformShape,
} from "../../kubernetes/args";
import { type VpcPlacement, vpcPlacementShape } from "../../network/placement";
import { IMAGE_CHILDREN, type ImageTransform } from "../../registry/image";
import { type EksAddons, eksAddonsShape } from "./addons";
import { type EksFargateLogs, type EksFargateProfileArgs, eksFargateProfileShape, LOG_GROUP_FIELDS } from "./fargate";
import { type Manifest, manifestShape } from "./manifests";
import { type EksPoolArgs, eksPoolShape, labelPrefixShape } from "./pools";

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

/** The control plane's logs. */
export interface EksControlPlaneLogs extends EksFargateLogs {
  /** An empty list turns them all off. Default: `api` and `authenticator`. */
  types?: readonly ("api" | "audit" | "authenticator" | "controllerManager" | "scheduler")[];
}

/** Who can reach the Kubernetes API. Nodes and pods always can, through the private endpoint. */
export interface EksEndpoint {
  /** Turns the public endpoint on, for these IPv4 ranges. Default: none, so there is no public endpoint. */
  publicCidrs?: readonly string[];
  /** IPv4 ranges besides the VPC's that may use the private endpoint, such as a VPN's. Default: none. */
  privateCidrs?: readonly string[];
  /** Up to four further security groups for the private endpoint. Default: none. */
  securityGroupIds?: readonly Input<string>[];
}

/** The ARNs of IAM roles or users: a list, or a map under names of your choice where some are `Output`s. */
export type EksPrincipals = readonly string[] | Readonly<Record<string, Input<string>>>;

/** Who may do what in the cluster. */
export interface EksAccess {
  /** May do anything. Default: none. */
  admins?: EksPrincipals;
  /** May read most things, but no Secrets. Default: none. */
  viewers?: EksPrincipals;
  /** Makes an admin of whoever first deploys the cluster. Default: `true`, unless the kubeconfig takes a role. */
  creator?: boolean;
}

/** The credentials that the kubeconfig gives to `aws eks get-token`. */
export interface EksKubeconfigArgs {
  /** A profile of the AWS CLI. Default: the AWS provider's profile, if it has one. */
  profile?: Input<string>;
  /** A role to assume, which is made an admin. Default: none. */
  roleArn?: Input<string>;
}

/** Overrides of an `EksCluster`'s children. Pools, profiles and add-ons have a `transform` of their own. */
export interface EksClusterTransform extends ImageTransform {
  /** The EKS cluster. Default: no change. */
  cluster?: Override<aws.eks.ClusterArgs>;
  /** The control plane's role. Default: no change. */
  role?: Override<aws.iam.RoleArgs>;
  /** Its inline policy. Default: no change. */
  rolePolicy?: Override<aws.iam.RolePolicyArgs>;
  /** The control plane's log group. Default: no change. */
  logGroup?: Override<aws.cloudwatch.LogGroupArgs>;
  /** The KMS key of the secrets. Default: no change. */
  key?: Override<aws.kms.KeyArgs>;
  /** The private endpoint's security group. Default: no change. */
  securityGroup?: Override<aws.ec2.SecurityGroupArgs>;
  /** Each rule in that group. Default: no change. */
  ingressRule?: Override<aws.vpc.SecurityGroupIngressRuleArgs>;
  /** Each tag on an existing subnet. Default: no change. */
  subnetTag?: Override<aws.ec2.TagArgs>;
  /** Each access entry. Default: no change. */
  accessEntry?: Override<aws.eks.AccessEntryArgs>;
  /** Each entry's policy. Default: no change. */
  accessPolicy?: Override<aws.eks.AccessPolicyAssociationArgs>;
  /** The IAM identity provider that IRSA needs. With this override it is always made. Default: no change. */
  oidcProvider?: Override<aws.iam.OpenIdConnectProviderArgs>;
  /** The pod execution role of the Fargate profiles. Default: no change. */
  fargateRole?: Override<aws.iam.RoleArgs>;
  /** Its inline policy. Default: no change. */
  fargateRolePolicy?: Override<aws.iam.RolePolicyArgs>;
  /** The log group of Fargate pods. Default: no change. */
  fargateLogGroup?: Override<aws.cloudwatch.LogGroupArgs>;
  /** The namespace `aws-observability`. Default: no change. */
  logRouterNamespace?: Override<kubernetes.core.v1.NamespaceArgs>;
  /** The ConfigMap `aws-logging`. Default: no change. */
  logRouterConfig?: Override<kubernetes.core.v1.ConfigMapArgs>;
  /** Both Kubernetes providers: the cluster's own, and the one that it hands out. Default: no change. */
  provider?: Override<kubernetes.ProviderArgs>;
  /** Each object of `manifests`. Default: no change. */
  manifest?: Override<Record<string, unknown>>;
  /** The children of each daemon's `NodeContainer`, by the daemon's name. Default: no change. */
  nodeContainers?: Readonly<Record<string, NodeContainerTransform>>;
  /** The children of each daemon's `SidecarInjector`, by the daemon's name. Default: no change. */
  sidecarInjectors?: Readonly<Record<string, SidecarInjectorTransform>>;
}

/** Arguments of `EksCluster`. */
export interface EksClusterArgs extends AwsComponentArgs {
  /** A `Network`, or an existing VPC. The control plane goes in its private subnets. Required. */
  network: VpcPlacement;
  /** The Kubernetes version, such as `"1.36"`. Required. */
  version: string;
  /** The cluster's name in AWS. Default: the component's name with a random suffix. */
  name?: string;
  /** The control plane's subnets, whose zones can never change. Default: the private subnets at its creation. */
  subnetIds?: Input<readonly Input<string>[]>;
  /** Who can reach the Kubernetes API. Default: only the VPC. */
  endpoint?: EksEndpoint;
  /** The control plane's logs. Default: `api` and `authenticator`, for 30 days. */
  logs?: EksControlPlaneLogs;
  /** The ARN of the KMS key that encrypts Secrets, not of an alias. It can never change. Default: a new key. */
  secretsKeyArn?: Input<string>;
  /** Makes both Pulumi and EKS refuse to delete or replace the cluster. Default: `false`. */
  deletionProtection?: boolean;
  /** Admins and viewers. Default: whoever first deploys the cluster is its admin. */
  access?: EksAccess;
  /** The credentials of `kubeconfig` and `provider`. Default: those of the AWS CLI. */
  kubeconfig?: EksKubeconfigArgs;
  /** Managed node groups, by name. Default: none. */
  pools?: Readonly<Record<string, EksPoolArgs>>;
  /** Fargate profiles, by name. Default: none. */
  fargateProfiles?: Readonly<Record<string, EksFargateProfileArgs>>;
  /** The CloudWatch log group of Fargate pods; `false` makes none. Default: one that keeps 30 days. */
  fargateLogs?: boolean | EksFargateLogs;
  /** EKS's add-ons. Default: networking and DNS, and with pools also Pod Identity and EBS volumes. */
  addons?: EksAddons;
  /** Daemons for every pool and profile, and for nodes that something else launches. Default: none. */
  daemons?: readonly Daemon[];
  /** The domain of the labels `<labelPrefix>/pool` and those of the daemons. Default: `"longshore"`. */
  labelPrefix?: string;
  /** Kubernetes objects, applied in this order once the cluster is usable. Default: none. */
  manifests?: readonly Manifest[];
  /** Tags an existing VPC's subnets for this cluster and its load balancers. Default: `false`. */
  tagSubnets?: boolean;
  /** Overrides of the children. Default: none. */
  transform?: EksClusterTransform;
}

const cidrs = z.array(z.cidrv4('Give an IPv4 range, such as "203.0.113.0/24".')).optional();
const principals = z.union([z.array(z.string()), z.record(z.string().regex(/^[\w.-]+$/), text)]).optional();

/** The shape of `EksClusterArgs`. */
export const eksClusterShape = fields<EksClusterArgs>({
  ...AWS_COMPONENT_FIELDS,
  network: vpcPlacementShape,
  version: z.string().regex(/^1\.[1-9]\d*$/, 'Name a minor version, such as "1.36", so that an upgrade is deliberate.'),
  name: z
    .string()
    .regex(/^[A-Za-z0-9][\w-]{0,99}$/, 'Use up to 100 letters, digits, "-" and "_", from a letter or digit on.')
    .optional(),
  subnetIds: input(z.array(text)).optional(),
  endpoint: fields<EksEndpoint>({
    publicCidrs: cidrs,
    privateCidrs: cidrs,
    securityGroupIds: z.array(text).optional(),
  }).optional(),
  logs: fields<EksControlPlaneLogs>({ ...LOG_GROUP_FIELDS, types: z.array(z.enum(LOG_TYPES)).optional() }).optional(),
  secretsKeyArn: text.optional(),
  deletionProtection: z.boolean().optional(),
  access: fields<EksAccess>({ admins: principals, viewers: principals, creator: z.boolean().optional() }).optional(),
  kubeconfig: fields<EksKubeconfigArgs>({ profile: text.optional(), roleArn: text.optional() }).optional(),
  pools: z.record(poolNameShape, eksPoolShape).optional(),
  fargateProfiles: z
    .record(
      z
        .string()
        .regex(/^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$/, 'Use up to 32 lower-case letters, digits and inner "-".'),
      eksFargateProfileShape,
    )
    .optional(),
  fargateLogs: z.union([z.boolean(), fields<EksFargateLogs>(LOG_GROUP_FIELDS)]).optional(),
  addons: eksAddonsShape.optional(),
  daemons: daemonsShape.optional(),
  labelPrefix: labelPrefixShape.optional(),
  manifests: z.array(manifestShape).optional(),
  tagSubnets: z.boolean().optional(),
  transform: transformShape<Omit<EksClusterTransform, "nodeContainers" | "sidecarInjectors">>({
    ...IMAGE_CHILDREN,
    cluster: true,
    role: true,
    rolePolicy: true,
    logGroup: true,
    key: true,
    securityGroup: true,
    ingressRule: true,
    subnetTag: true,
    accessEntry: true,
    accessPolicy: true,
    oidcProvider: true,
    fargateRole: true,
    fargateRolePolicy: true,
    fargateLogGroup: true,
    logRouterNamespace: true,
    logRouterConfig: true,
    provider: true,
    manifest: true,
  })
    .extend({
      nodeContainers: z.record(z.string(), nodeContainerTransformShape).optional(),
      sidecarInjectors: z.record(z.string(), sidecarInjectorTransformShape).optional(),
    })
    .optional(),
});
