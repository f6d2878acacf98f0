import { BlockList } from "node:net";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import { isUnknown } from "../../base/unknown";
import { lookUp } from "../../core/lookups";
import { securityGroupName } from "../../core/names";
import { createIngress } from "../../core/pools/ingress";
import type { Scope } from "../../core/scope";
import { layoutOf } from "../../network/placement";
import type { EksClusterArgs, EksEndpoint } from "../args";
import { EKS_RULES } from "../rules";

const MOST_PUBLIC_RANGES = 40;
/** EKS takes five, and one is the cluster's own. */
const MOST_FURTHER_GROUPS = 4;
const HTTPS = 443;

function isPrivateRange(cidr: string): boolean {
  const ranges = new BlockList();
  ranges.addSubnet("10.0.0.0", 8);
  ranges.addSubnet("172.16.0.0", 12);
  ranges.addSubnet("192.168.0.0", 16);
  return ranges.check(cidr.slice(0, cidr.indexOf("/")));
}

/** Finds ranges and groups that EKS would refuse, and warns of a private endpoint that nobody asked for. */
export function endpointFindings(endpoint: EksEndpoint | undefined): Finding[] {
  if (endpoint === undefined) {
    const message =
      "is not set, so only the VPC can reach the Kubernetes API, and a deployment from outside it fails at its first " +
      'Kubernetes object. Let your address in with endpoint: { publicCidrs: ["<address>/32"] }, or keep the API ' +
      "private with endpoint: { publicCidrs: [] }.";
    return [findingOf(EKS_RULES.privateEndpoint, "endpoint", message)];
  }
  const { publicCidrs = [], securityGroupIds: { length: groups } = [] } = endpoint;
  const tooManyGroups = `has ${groups} groups, and EKS takes ${MOST_FURTHER_GROUPS} beside Longshore's own. Merge some.`;
  const path = "endpoint.publicCidrs";
  const tooMany = `has ${publicCidrs.length} ranges, and EKS takes ${MOST_PUBLIC_RANGES}. Merge some.`;
  return [
    ...(groups > MOST_FURTHER_GROUPS
      ? [findingOf(EKS_RULES.groupCount, "endpoint.securityGroupIds", tooManyGroups)]
      : []),
    ...(publicCidrs.length > MOST_PUBLIC_RANGES ? [findingOf(EKS_RULES.publicRanges, path, tooMany)] : []),
    ...publicCidrs.flatMap((cidr, index) => {
      const message = `"${cidr}" is a private range. Move it to endpoint.privateCidrs, or give your public address.`;
      return isPrivateRange(cidr) ? [findingOf(EKS_RULES.publicRanges, pathTo(path, index), message)] : [];
    }),
  ];
}

function existingVpc(scope: Scope, { network }: EksClusterArgs): pulumi.Output<aws.ec2.GetVpcResult> {
  return pulumi
    .output(network.vpcId)
    .apply((id) => lookUp(scope, `description of ${id}`, (opts) => aws.ec2.getVpcOutput({ id }, opts)));
}

/** Nodes and Fargate pods find the private endpoint through the VPC's DNS. A `Network` has it on. */
export function checkVpcDns(scope: Scope, args: EksClusterArgs): void {
  if (layoutOf(args.network)) return;
  const off = existingVpc(scope, args).apply((vpc) =>
    (["enableDnsSupport", "enableDnsHostnames"] as const).filter((attribute) => vpc[attribute] === false).join(" and "),
  );
  scope.check<unknown>(off, (known) => {
    if (!known || isUnknown(known)) return [];
    const message = `the VPC has ${known} off, so no node could join the cluster. Turn that on.`;
    return [findingOf(EKS_RULES.vpcDns, "network.vpcId", message)];
  });
}

/** The group that lets operators and CI reach the private endpoint. EKS's own group admits only nodes and pods. */
export function createEndpointGroup(
  scope: Scope,
  args: EksClusterArgs,
): { securityGroup: aws.ec2.SecurityGroup; rules: pulumi.Resource[] } {
  const { network, endpoint: { privateCidrs = [] } = {}, transform = {} } = args;
  const { tags } = scope;
  const securityGroup = scope.create(
    aws.ec2.SecurityGroup,
    "api",
    { ...securityGroupName(scope.childName("api")), vpcId: network.vpcId, description: "Kubernetes API", tags },
    { override: transform.securityGroup },
  );
  const { id: securityGroupId } = securityGroup;
  const override = transform.ingressRule;
  const cidrIpv4 = layoutOf(network)?.cidr ?? existingVpc(scope, args).cidrBlock;
  scope.check(cidrIpv4, (range) =>
    privateCidrs
      .filter((cidr) => cidr === range)
      .map((cidr) => ({
        path: "endpoint.privateCidrs",
        message: `"${cidr}" is the VPC's own range, which is always admitted. Remove it.`,
      })),
  );
  const fromVpc = { securityGroupId, ipProtocol: "tcp", fromPort: HTTPS, toPort: HTTPS, cidrIpv4, tags };
  const rules = [
    scope.create(aws.vpc.SecurityGroupIngressRule, "api-vpc", fromVpc, { override }),
    ...createIngress(scope, "api", securityGroupId, [{ port: HTTPS, cidrs: [...new Set(privateCidrs)] }], override),
  ];
  return { securityGroup, rules };
}
