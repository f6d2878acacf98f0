import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import { createRole } from "../../core/iam";
import { publicParameter } from "../../core/lookups";
import { autoName, launchTemplateName, securityGroupName } from "../../core/names";
import { SESSION_MANAGER_POLICY } from "../../core/pools/args";
import { hostKindOf, type InstanceHardware, lookUpHardware } from "../../core/pools/hardware";
import { createIngress } from "../../core/pools/ingress";
import type { Scope } from "../../core/scope";
import type { EksClusterArgs } from "../args";
import type { Site } from "../site";
import { checkPoolSubnets, sortedIds } from "../subnets";
import { type NodeImage, nodeImageOf } from "./node-image";
import type { PoolPlan } from "./plan";
import { checkUserData, type JoinDetails, renderUserData } from "./user-data";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"];
const MINUTES_PER_NODE = 10;
const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

/** The children of one pool. */
export interface EksPool {
  /** The managed node group. */
  nodeGroup: aws.eks.NodeGroup;
  /** Its launch template. */
  launchTemplate: aws.ec2.LaunchTemplate;
  /** The nodes' role. */
  role: aws.iam.Role;
  /** The pool's own security group, if it has `ingress`. */
  securityGroup?: aws.ec2.SecurityGroup;
}

/** A pool whose look-ups and checks are under way. */
export interface CheckedPool extends PoolPlan {
  hardware: pulumi.Output<InstanceHardware[]>;
  image: pulumi.Output<NodeImage>;
}

/** Looks up a pool's hardware and subnets, and checks them and its user data. */
export function lookUpPool(scope: Scope, { network, version }: EksClusterArgs, pool: PoolPlan): CheckedPool {
  scope.track(pathTo(pool.path, "transform"), pool.transform);
  scope.check(pool.userData, (own) => checkUserData(pool, own));
  if (pool.subnetIds) checkPoolSubnets(scope, network, pathTo(pool.path, "subnetIds"), pool.subnetIds);
  const hardware = lookUpHardware(scope, pool.path, pool.instanceTypes);
  return { ...pool, hardware, image: hardware.apply((types) => nodeImageOf(pool.os, hostKindOf(types), version)) };
}

function userDataOf({ cluster }: Site, pool: PoolPlan): pulumi.Output<string | undefined> {
  const join = pool.ami && {
    name: cluster.name,
    apiServerEndpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority.data,
    cidr: cluster.kubernetesNetworkConfig.serviceIpv4Cidr,
  };
  return pulumi.output({ own: pool.userData, join }).apply((known) => {
    // What cannot be rendered is reported by the check, in words that hold no secret.
    if (checkUserData(pool, known.own).some((diagnostic) => !("severity" in diagnostic))) return undefined;
    const text = renderUserData(pool, known.own, known.join as JoinDetails | undefined);
    return text === "" ? undefined : Buffer.from(text).toString("base64");
  });
}

function disksOf({ os, diskSize }: PoolPlan): aws.types.input.ec2.LaunchTemplateBlockDeviceMapping[] {
  const ebs = { volumeType: "gp3", encrypted: "true", deleteOnTermination: "true" };
  if (os === "al2023") return [{ deviceName: "/dev/xvda", ebs: { ...ebs, volumeSize: diskSize } }];
  // Bottlerocket keeps its system on one small disk, and images and containers on another.
  return [
    { deviceName: "/dev/xvda", ebs },
    { deviceName: "/dev/xvdb", ebs: { ...ebs, volumeSize: diskSize } },
  ];
}

function createGroup({ scope, args }: Site, role: string, pool: PoolPlan): aws.ec2.SecurityGroup | undefined {
  if (pool.ingress.length === 0) return undefined;
  const group = scope.create(
    aws.ec2.SecurityGroup,
    role,
    {
      ...securityGroupName(scope.childName(role)),
      vpcId: args.network.vpcId,
      description: "EKS nodes",
      tags: scope.tags,
    },
    { override: pool.transform?.securityGroup },
  );
  createIngress(scope, role, group.id, pool.ingress, pool.transform?.ingressRule);
  return group;
}

function createTemplate(site: Site, role: string, pool: PoolPlan, own?: aws.ec2.SecurityGroup): aws.ec2.LaunchTemplate {
  const { scope, cluster } = site;
  const tags = { Name: scope.childName(role), ...scope.tags };
  return scope.create(
    aws.ec2.LaunchTemplate,
    role,
    {
      ...launchTemplateName(scope.childName(role)),
      imageId: pool.ami,
      userData: userDataOf(site, pool),
      // One hop keeps the node's role from every pod that is not on the host network.
      metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
      blockDeviceMappings: disksOf(pool),
      // EKS adds its own group only to a template that names none. It joins nodes, pods and the control plane.
      vpcSecurityGroupIds: [
        cluster.vpcConfig.clusterSecurityGroupId,
        ...(own ? [own.id] : []),
        ...pool.securityGroupIds,
      ],
      tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({ resourceType, tags })),
      updateDefaultVersion: true,
      tags: scope.tags,
    },
    { override: pool.transform?.launchTemplate },
  );
}

function imageArgs({ scope, args }: Site, pool: CheckedPool): Partial<aws.eks.NodeGroupArgs> {
  // The API's text says to leave it out, but EKS takes "CUSTOM", and only a new type replaces a group that gains an AMI.
  if (pool.ami !== undefined) return { amiType: "CUSTOM" };
  const { amiType } = pool.image;
  // The provider would send a new version without the unchanged release, and EKS would then take its newest.
  if (pool.releaseVersion !== undefined) return { amiType, releaseVersion: pool.releaseVersion };
  const releaseVersion = pool.image.apply((image) => publicParameter(scope, image.releaseParameter));
  return { amiType, version: args.version, releaseVersion };
}

/** Makes a managed node group, whose nodes start once `dependsOn` has given them a network. */
export function createPool(site: Site, pool: CheckedPool, dependsOn: readonly pulumi.Resource[]): EksPool {
  const { scope, args, cluster } = site;
  const child = `pool-${pool.name}`;
  const { role, grants } = createRole(scope, child, {
    trust: "ec2.amazonaws.com",
    managedPolicies: [...NODE_POLICIES, ...(pool.sessionManager ? [SESSION_MANAGER_POLICY] : [])],
    override: pool.transform?.role,
  });
  const securityGroup = createGroup(site, child, pool);
  const launchTemplate = createTemplate(site, child, pool, securityGroup);
  const nodeGroup = scope.create(
    aws.eks.NodeGroup,
    child,
    {
      clusterName: cluster.name,
      nodeGroupNamePrefix: autoName(scope.childName(child), 63).namePrefix,
      nodeRoleArn: role.arn,
      subnetIds: sortedIds(pool.subnetIds ?? args.network.privateSubnetIds),
      instanceTypes: [...pool.instanceTypes],
      capacityType: pool.spot ? "SPOT" : "ON_DEMAND",
      ...imageArgs(site, pool),
      launchTemplate: { id: launchTemplate.id, version: launchTemplate.latestVersion.apply(String) },
      scalingConfig: { minSize: pool.min, maxSize: pool.max, desiredSize: pool.min },
      labels: pool.nodeLabels,
      taints: pool.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECTS[effect] })),
      tags: scope.tags,
    },
    {
      dependsOn: [...grants, ...dependsOn],
      ignoreChanges: [
        // Between its limits, the size is the autoscaler's.
        ...(pool.min < pool.max ? ["scalingConfig.desiredSize"] : []),
        ...(pool.keepsSubnets ? ["subnetIds"] : []),
      ],
      // EKS rolls one node at a time, which in a dozen nodes outlasts the provider's hour.
      customTimeouts: { update: `${60 + MINUTES_PER_NODE * pool.max}m` },
      override: pool.transform?.nodeGroup,
    },
  );
  return { nodeGroup, launchTemplate, role, securityGroup };
}
