import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { lookUp, partitionOf, regionOf } from "../core/lookups";
import type { Scope } from "../core/scope";
import { createSecurityGroup } from "../core/security-group";
import type { NetworkEndpoints } from "./args";
import { namedTags, type RoutedSubnet, type VpcContext } from "./subnets";

const EVERY_CLUSTER = ["ecr.api", "ecr.dkr", "logs", "ssm", "ssmmessages"];
const CLUSTER_SERVICES = {
  ecs: [...EVERY_CLUSTER, "ecs", "ecs-agent", "ecs-telemetry", "secretsmanager"],
  eks: [...EVERY_CLUSTER, "ec2", "eks", "eks-auth", "elasticloadbalancing", "sts"],
};

/** The services that get an interface endpoint, each once. */
export function endpointServices({ clusters = [], services = [] }: NetworkEndpoints = {}): string[] {
  return [...new Set([...clusters.flatMap((cluster) => CLUSTER_SERVICES[cluster]), ...services])].sort();
}

function interfaceServiceName(scope: Scope, service: string): pulumi.Output<string> {
  return pulumi.all([partitionOf(scope), regionOf(scope)]).apply(([partition, region]) => {
    const name = `com.amazonaws.${region}.${service}`;
    if (partition !== "aws-cn") return pulumi.output(name);
    // In China some services' names start with "cn." and some do not, by no rule.
    const query = { filters: [{ name: "service-name", values: [name, `cn.${name}`] }], serviceType: "Interface" };
    return lookUp(scope, `endpoint ${service}`, (opts) => aws.ec2.getVpcEndpointServiceOutput(query, opts).serviceName);
  });
}

/** The gateway endpoint of S3, which is free and keeps image layers off the NAT gateways. */
export function createS3Endpoint(
  { scope, vpc, transform }: VpcContext,
  subnets: readonly RoutedSubnet[],
): aws.ec2.VpcEndpoint {
  const args = {
    vpcId: vpc.id,
    vpcEndpointType: "Gateway",
    serviceName: pulumi.interpolate`com.amazonaws.${regionOf(scope)}.s3`,
    routeTableIds: subnets.map(({ routeTable }) => routeTable.id),
    tags: namedTags(scope, "s3"),
  };
  return scope.create(aws.ec2.VpcEndpoint, "s3", args, { override: transform.s3Endpoint });
}

/** The interface endpoints by service, open to the VPC on HTTPS. `s3` is the gateway endpoint, which they may need. */
export function createInterfaceEndpoints(
  { scope, vpc, layout, transform }: VpcContext,
  subnets: readonly RoutedSubnet[],
  s3: aws.ec2.VpcEndpoint,
): Record<string, aws.ec2.VpcEndpoint> {
  if (layout.endpoints.length === 0) return {};
  const groupArgs = {
    vpcId: vpc.id,
    description: "Interface endpoints",
    ingress: [
      { description: "HTTPS from the VPC", protocol: "tcp", fromPort: 443, toPort: 443, cidrBlocks: [layout.cidr] },
    ],
    tags: namedTags(scope, "endpoints"),
  };
  const group = createSecurityGroup(scope, "endpoints", groupArgs, transform.endpointSecurityGroup);
  const create = (service: string): aws.ec2.VpcEndpoint =>
    scope.create(
      aws.ec2.VpcEndpoint,
      `endpoint-${service}`,
      {
        vpcId: vpc.id,
        vpcEndpointType: "Interface",
        serviceName: interfaceServiceName(scope, service),
        privateDnsEnabled: true,
        subnetIds: subnets.map(({ subnet }) => subnet.id),
        securityGroupIds: [group.id],
        tags: namedTags(scope, service),
      },
      { override: transform.interfaceEndpoint, dependsOn: s3 },
    );
  return Object.fromEntries(layout.endpoints.map((service) => [service, create(service)]));
}
