import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import type { Scope, Tags } from "../core/scope";
import { subnetRanges } from "./addresses";
import type { NetworkTransform } from "./args";
import type { NetworkLayout } from "./placement";

const ANYWHERE = "0.0.0.0/0";
/** Kubernetes' load balancer controller finds subnets by these tags. */
const ROLE_TAGS = { public: "kubernetes.io/role/elb", private: "kubernetes.io/role/internal-elb" };

/** What the parts of a network are built in. */
export interface VpcContext {
  scope: Scope;
  vpc: aws.ec2.Vpc;
  layout: NetworkLayout;
  zones: readonly pulumi.Input<string>[];
  /** Whether Longshore chose the zones. */
  zonesAreChosen: boolean;
  transform: NetworkTransform;
}

/** A subnet with its way out. */
export interface RoutedSubnet {
  subnet: aws.ec2.Subnet;
  routeTable: aws.ec2.RouteTable;
  /** What must exist before anything in the subnet can reach out. */
  routing: pulumi.CustomResource[];
}

/** The component's tags, with the `Name` that the EC2 console shows. */
export function namedTags(scope: Scope, role: string): Tags {
  return { Name: scope.childName(role), ...scope.tags };
}

function createRouteTable(
  { scope, vpc, transform }: VpcContext,
  kind: "public" | "private",
  role: string,
): aws.ec2.RouteTable {
  const args = { vpcId: vpc.id, tags: namedTags(scope, role) };
  return scope.create(aws.ec2.RouteTable, role, args, { override: transform[`${kind}RouteTable`] });
}

function createSubnet(
  context: VpcContext,
  kind: "public" | "private",
  index: number,
  routeTable: aws.ec2.RouteTable,
): RoutedSubnet {
  const { scope } = context;
  const role = `${kind}-${index + 1}`;
  const subnet = scope.create(
    aws.ec2.Subnet,
    role,
    {
      vpcId: context.vpc.id,
      availabilityZone: context.zones[index],
      cidrBlock: subnetRanges(context.layout.cidr, index)[kind],
      mapPublicIpOnLaunch: false,
      tags: { [ROLE_TAGS[kind]]: "1", ...namedTags(scope, role) },
    },
    // Should the region gain a zone that sorts earlier, the subnets stay where they are.
    { override: context.transform[`${kind}Subnet`], ignoreChanges: context.zonesAreChosen ? ["availabilityZone"] : [] },
  );
  const association = scope.create(aws.ec2.RouteTableAssociation, role, {
    subnetId: subnet.id,
    routeTableId: routeTable.id,
  });
  return { subnet, routeTable, routing: [association] };
}

/** A public subnet in each zone, all routed to `gateway`. */
export function createPublicSubnets(context: VpcContext, gateway: aws.ec2.InternetGateway): RoutedSubnet[] {
  const routeTable = createRouteTable(context, "public", "public");
  const route = context.scope.create(
    aws.ec2.Route,
    "public",
    { routeTableId: routeTable.id, destinationCidrBlock: ANYWHERE, gatewayId: gateway.id },
    { override: context.transform.publicRoute },
  );
  return context.zones.map((_, index) => {
    const made = createSubnet(context, "public", index, routeTable);
    return { ...made, routing: [...made.routing, route] };
  });
}

/** NAT gateways in the first public subnet, in all, or in none. */
export function createNatGateways(
  { scope, layout, transform }: VpcContext,
  subnets: readonly RoutedSubnet[],
): aws.ec2.NatGateway[] {
  const count = { none: 0, single: 1, perZone: subnets.length }[layout.nat];
  return subnets.slice(0, count).map(({ subnet, routing }, index) => {
    const role = `nat-${index + 1}`;
    const tags = namedTags(scope, role);
    const address = scope.create(aws.ec2.Eip, role, { domain: "vpc", tags }, { override: transform.natAddress });
    const args = { subnetId: subnet.id, allocationId: address.allocationId, tags };
    return scope.create(aws.ec2.NatGateway, role, args, { override: transform.natGateway, dependsOn: routing });
  });
}

/** A private subnet in each zone. Each has its own route table, so that a change of `nat` changes only routes. */
export function createPrivateSubnets(context: VpcContext, gateways: readonly aws.ec2.NatGateway[]): RoutedSubnet[] {
  return context.zones.map((_, index) => {
    const role = `private-${index + 1}`;
    const made = createSubnet(context, "private", index, createRouteTable(context, "private", role));
    const gateway = gateways[index] ?? gateways[0];
    if (gateway === undefined) return made;
    const args = { routeTableId: made.routeTable.id, destinationCidrBlock: ANYWHERE, natGatewayId: gateway.id };
    const route = context.scope.create(aws.ec2.Route, role, args, { override: context.transform.privateRoute });
    return { ...made, routing: [...made.routing, route] };
  });
}
