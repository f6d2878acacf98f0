import { type Finding, findingOf, type RuleInfo } from "../base/rule";

export const EKS_RULES = {
  versionEnded: {
    id: "eks-version-ended",
    severity: "error",
    summary: "EKS still supports the Kubernetes version.",
    source: "EKS user guide: Understand the Kubernetes version lifecycle",
  },
  versionExtended: {
    id: "eks-version-extended",
    severity: "warning",
    summary: "The Kubernetes version is in standard support; extended support costs extra.",
    source: "EKS user guide: Understand the Kubernetes version lifecycle",
  },
  versionStep: {
    id: "eks-version-step",
    severity: "error",
    summary: "A running cluster moves by one minor version in an update.",
    source: 'The error of UpdateClusterVersion: "Unsupported Kubernetes minor version update"',
  },
  placeChange: {
    id: "eks-cluster-moved",
    severity: "error",
    summary: "A control plane stays in the VPC and the zones that it was made in.",
    source: "aws/containers-roadmap#2258",
  },
  vpcDns: {
    id: "eks-vpc-dns",
    severity: "error",
    summary: "The VPC has DNS hostnames and DNS resolution turned on.",
    source: "EKS user guide: Networking requirements for VPC and subnets",
  },
  clusterZones: {
    id: "eks-cluster-zones",
    severity: "error",
    summary: "The control plane's subnets are in at least two availability zones.",
    source: "EKS user guide: Networking requirements for VPC and subnets",
  },
  refusedZone: {
    id: "eks-refused-zone",
    severity: "error",
    summary: "No subnet of the control plane is in use1-az3, usw1-az2 or cac1-az3.",
    source: "EKS user guide: Networking requirements for VPC and subnets",
  },
  subnetInUse: {
    id: "eks-subnet-in-use",
    severity: "error",
    summary: "A network keeps the subnets that the control plane, pools and profiles were made in.",
    source: "aws/containers-roadmap#2258; EC2 API reference: DeleteSubnet",
  },
  subnetUnused: {
    id: "eks-subnet-unused",
    severity: "warning",
    summary: "A pool or profile without subnets of its own is in all of the network's private subnets.",
    source: "EKS API reference: UpdateNodegroupConfig, which takes no subnets",
  },
  noRouteToAws: {
    id: "eks-no-route-to-aws",
    severity: "error",
    summary: "Without NAT, the network has the endpoints that nodes and pods need to start.",
    source: "EKS user guide: Deploy private clusters with limited internet access",
  },
  publicFargateSubnet: {
    id: "eks-fargate-public-subnet",
    severity: "error",
    summary: "No subnet of a Fargate profile has a route to an internet gateway.",
    source: "EKS API reference: CreateFargateProfile",
  },
  publicPoolSubnet: {
    id: "eks-pool-public-subnet",
    severity: "error",
    summary: "A public subnet of a pool gives its instances public addresses.",
    source: "EKS user guide: Simplify node lifecycle with managed node groups",
  },
  profileCount: {
    id: "eks-fargate-profile-count",
    severity: "error",
    summary: "A cluster has at most 10 Fargate profiles, unless its quota was raised.",
    source: "airyhq/airy#2660",
  },
  privateEndpoint: {
    id: "eks-private-endpoint",
    severity: "warning",
    summary: "A cluster says whether its API is to be reached from outside the VPC.",
    source: "EKS user guide: Cluster API server endpoint",
  },
  publicRanges: {
    id: "eks-public-ranges",
    severity: "error",
    summary: "The public endpoint admits at most 40 ranges, none of them private.",
    source: "EKS user guide: Cluster API server endpoint",
  },
  groupCount: {
    id: "eks-security-group-count",
    severity: "error",
    summary: "The control plane is given at most five security groups.",
    source: "EKS API reference: CreateCluster",
  },
  deployerAccess: {
    id: "eks-deployer-access",
    severity: "error",
    summary: "Some principal is an administrator of the cluster.",
    source: "EKS user guide: Grant IAM users access to Kubernetes with access entries",
  },
  accessPrincipal: {
    id: "eks-access-principal",
    severity: "error",
    summary: "An access entry is for an IAM user or role, not a session, a group or a service-linked role.",
    source: "EKS API reference: CreateAccessEntry",
  },
  keyChange: {
    id: "eks-secrets-key-change",
    severity: "error",
    summary: "A cluster keeps the KMS key that first encrypted its secrets.",
    source: "EKS user guide: Encrypt Kubernetes secrets with KMS on existing clusters",
  },
  addonUnschedulable: {
    id: "eks-addon-unschedulable",
    severity: "error",
    summary: "A pool or a Fargate profile can run CoreDNS and the EBS CSI controller.",
    source: "hashicorp/terraform-provider-aws#39156",
  },
  noNetworkPlugin: {
    id: "eks-no-network-plugin",
    severity: "warning",
    summary: "A cluster with pools has the VPC CNI, or gets another network plugin while its pools are being made.",
    source: "terraform-aws-modules/terraform-aws-eks#3446",
  },
  customAmi: {
    id: "eks-custom-ami",
    severity: "warning",
    summary: "A pool runs an image that EKS publishes, which follows the cluster's version.",
    source: "EKS user guide: Customize managed nodes with launch templates",
  },
  nodeLabel: {
    id: "eks-node-label",
    severity: "error",
    summary: "A pool's labels have values, and keys of at most 63 characters outside the reserved domains.",
    source: "EKS API reference: CreateNodegroup; aws/containers-roadmap#1451; aws-controllers-k8s/community#2208",
  },
  taintCount: {
    id: "eks-taint-count",
    severity: "error",
    summary: "A pool has at most 50 taints.",
    source: "EKS user guide: Prevent pods from being scheduled on specific nodes",
  },
  taintKey: {
    id: "eks-taint-key",
    severity: "error",
    summary: "A taint's key has at most 63 characters, outside the domains that EKS reserves.",
    source: "EKS API reference: Taint; alphagov/govuk-infrastructure#1264",
  },
  poolDiskSize: {
    id: "eks-pool-disk-size",
    severity: "error",
    summary: "A pool's disk is no smaller than the snapshot in EKS's AL2023 image.",
    source: "EC2 API reference: EbsBlockDevice.VolumeSize",
  },
  sizeOutsideLimits: {
    id: "eks-size-outside-limits",
    severity: "error",
    summary: "A pool's new limits include the size that it has.",
    source: "EKS API reference: NodegroupScalingConfig",
  },
  sizeStale: {
    id: "eks-size-stale",
    severity: "error",
    summary: "A pool's limits change only when Pulumi's state has the size that the pool has scaled to.",
    source: "hashicorp/terraform-provider-aws: internal/service/eks/node_group.go",
  },
  noDaemonSet: {
    id: "eks-daemon-off-other-nodes",
    severity: "warning",
    summary: "In a cluster without pools, each daemon can run on the nodes that something else launches.",
    source: "EKS user guide: Maintain nodes yourself with self-managed nodes",
  },
  logRouterSection: {
    id: "eks-log-router-section",
    severity: "error",
    summary: "The Fargate log router is given only the plugins and keys that it takes, and no variables.",
    source: "EKS user guide: Start AWS Fargate logging for your cluster",
  },
  logRouterRetention: {
    id: "eks-log-router-retention",
    severity: "warning",
    summary:
      "A log daemon's `LOG_RETENTION_DAYS` can lengthen the retention of Fargate pods' logs, but not shorten it.",
    source: "The log group belongs to the cluster, whose `fargateLogs` sets its retention",
  },
  logRouterSize: {
    id: "eks-log-router-size",
    severity: "error",
    summary: "The Fargate log router's configuration has at most 5,300 characters.",
    source: "EKS user guide: Start AWS Fargate logging for your cluster",
  },
} as const satisfies Record<string, RuleInfo>;

/** The days on which standard and extended support end, by minor version, as known in December 2026. */
const SUPPORT_ENDS: Readonly<Record<number, readonly [standard: string, extended: string]>> = {
  31: ["2025-11-26", "2026-11-26"],
  32: ["2026-03-23", "2027-03-23"],
  33: ["2026-07-29", "2027-07-29"],
  34: ["2026-12-02", "2027-12-02"],
  35: ["2027-03-27", "2028-03-27"],
  36: ["2027-08-02", "2028-08-02"],
};
const KNOWN_MINORS = Object.keys(SUPPORT_ENDS).map(Number);

/** Where a Kubernetes version stands with EKS. `"unknown"` is newer than the table, or no version at all. */
export type VersionSupport = "standard" | "extended" | "ended" | "unknown";

/** The support that EKS gives `version`, such as `"1.36"`, on the day of `now`. */
export function kubernetesVersionSupport(version: string, now: Date = new Date()): VersionSupport {
  const minor = Number(/^1\.(\d+)$/.exec(version)?.[1]);
  const ends = SUPPORT_ENDS[minor];
  if (ends === undefined) return minor < Math.min(...KNOWN_MINORS) ? "ended" : "unknown";
  if (now < new Date(ends[0])) return "standard";
  return now < new Date(ends[1]) ? "extended" : "ended";
}

/** An error for a version that EKS no longer supports, and a warning for one in extended support. */
export function checkKubernetesVersion(version: string, path: string, now: Date = new Date()): Finding[] {
  const support = kubernetesVersionSupport(version, now);
  if (support === "standard" || support === "unknown") return [];
  const current = KNOWN_MINORS.map((minor) => `1.${minor}`).find(
    (known) => kubernetesVersionSupport(known, now) === "standard",
  );
  const fix = `Move to ${current ? `${current} or later` : "a current version"}, one minor version at a time.`;
  return support === "ended"
    ? [findingOf(EKS_RULES.versionEnded, path, `EKS no longer supports "${version}". ${fix}`)]
    : [findingOf(EKS_RULES.versionExtended, path, `"${version}" is in extended support, which costs extra. ${fix}`)];
}
