import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { type Rule, run } from "../../base/rule";
import { lookUp } from "../../core/lookups";
import type { Scope } from "../../core/scope";
import type { Network } from "../../network/network";
import { layoutOf, type VpcPlacement } from "../../network/placement";
import type { EksClusterArgs } from "../args";
import type { ClusterContext, ComponentContext } from "../context";
import {
  type KeptSubnets,
  noLostSubnet,
  noUnusedSubnet,
  privateFargateSubnets,
  routedPoolSubnets,
  ZONE_RULES,
  type Zone,
} from "./rules";

type SubnetIds = VpcPlacement["privateSubnetIds"];
type Kept = Pick<KeptSubnets, "path" | "kept" | "fix">;

/** The ids in one order, however they were listed. */
export function sortedIds(ids: SubnetIds): pulumi.Output<string[]> {
  return pulumi.output(ids).apply((resolved) => [...new Set(resolved)].sort());
}

/** Asks about each subnet on its own, so that one that does not exist yet leaves the answers for the others known. */
function askEach<T>(ids: SubnetIds, ask: (id: string) => pulumi.Input<T>): unknown {
  if (Array.isArray(ids)) return ids.map((id: pulumi.Input<string>) => pulumi.output(id).apply(ask));
  return pulumi.output(ids).apply((resolved) => pulumi.output(resolved.map(ask)));
}

function subnetOf(scope: Scope, id: string): pulumi.Output<aws.ec2.GetSubnetResult> {
  return lookUp(scope, `subnet ${id}`, (opts) => aws.ec2.getSubnetOutput({ id }, opts));
}

/** The subnets of a `Network`, by the `Output`s of their ids. */
function ownSubnets(network: VpcPlacement): Map<unknown, aws.ec2.Subnet | undefined> {
  if (layoutOf(network) === undefined) return new Map();
  const { privateSubnetIds, publicSubnetIds, privateSubnets, publicSubnets } = network as Network;
  const subnets = [...privateSubnets, ...publicSubnets];
  return new Map([...privateSubnetIds, ...publicSubnetIds].map((id, index) => [id, subnets[index]]));
}

/** The `Zone` of each subnet, with `Output`s that `scope.check` resolves. */
export function zonesOf(scope: Scope, network: VpcPlacement, ids: SubnetIds): unknown {
  const lookedUp = (id: string): pulumi.Output<Zone> =>
    subnetOf(scope, id).apply((subnet) => ({ name: subnet.availabilityZone, id: subnet.availabilityZoneId }));
  if (!Array.isArray(ids)) return askEach<Zone>(ids, lookedUp);
  const own = ownSubnets(network);
  return ids.map((id: pulumi.Input<string>) => {
    const subnet = own.get(id);
    if (subnet === undefined) return pulumi.output(id).apply(lookedUp);
    // A Network's new subnet has no id in a preview, but it has a zone.
    const region = lookUp(scope, "zone ids", (opts) => aws.getAvailabilityZonesOutput({}, opts));
    return pulumi
      .all([subnet.availabilityZone, region])
      .apply(([name, { names, zoneIds }]): Zone => ({ name, id: zoneIds[names.indexOf(name)] }));
  });
}

/** Checks that the control plane's subnets are in two zones or more, all of which EKS accepts. */
export function checkClusterZones({ scope, args: { network, subnetIds } }: ComponentContext): void {
  const path = subnetIds === undefined ? "network.privateSubnetIds" : "subnetIds";
  const zones = zonesOf(scope, network, subnetIds ?? network.privateSubnetIds);
  scope.check(zones, (answers) => run(ZONE_RULES, { path, answers }));
}

function routeTablesWhere(scope: Scope, vpcId: string, name: string, value: string): pulumi.Output<string[]> {
  const query = { vpcId, filters: [{ name, values: [value] }] };
  return lookUp(scope, `route tables ${vpcId} ${name} ${value}`, (opts) =>
    aws.ec2.getRouteTablesOutput(query, opts).apply(({ ids }) => ids ?? []),
  );
}

function isPublic(scope: Scope, network: VpcPlacement, subnetId: string): pulumi.Output<boolean> {
  return pulumi
    .output(network.vpcId)
    .apply((vpcId) =>
      routeTablesWhere(scope, vpcId, "association.subnet-id", subnetId).apply((own) =>
        own.length > 0 ? pulumi.output(own) : routeTablesWhere(scope, vpcId, "association.main", "true"),
      ),
    )
    .apply(([routeTableId]) => {
      if (routeTableId === undefined) return pulumi.output(false);
      const table = lookUp(scope, `routes ${routeTableId}`, (opts) =>
        aws.ec2.getRouteTableOutput({ routeTableId }, opts),
      );
      return table.apply(({ routes }) => routes.some((route) => route.gatewayId?.startsWith("igw-")));
    });
}

/** Checks that the subnets at `path`, where Fargate pods are to go, are private. */
export function checkPrivateSubnets(scope: Scope, network: VpcPlacement, path: string, ids: SubnetIds): void {
  if (ids === network.privateSubnetIds && layoutOf(network)) return;
  const check = (answers: unknown): void => scope.check({ path, answers }, (it) => run([privateFargateSubnets], it));
  // The same Output in both lists is the same subnet, even while its id is unknown.
  const { publicSubnetIds = [] } = network;
  if (ids === publicSubnetIds) check([true]);
  if (Array.isArray(ids) && Array.isArray(publicSubnetIds)) check(ids.map((id) => publicSubnetIds.includes(id)));
  check(askEach(ids, (id) => isPublic(scope, network, id)));
}

/** Checks that nodes in the subnets at `path` will have a way out. */
export function checkPoolSubnets(scope: Scope, network: VpcPlacement, path: string, ids: SubnetIds): void {
  const isDeadEnd = (id: string): pulumi.Output<boolean> =>
    pulumi
      .all([isPublic(scope, network, id), subnetOf(scope, id)])
      .apply(([isOpen, subnet]) => isOpen && !subnet.mapPublicIpOnLaunch);
  scope.check(askEach(ids, isDeadEnd), (answers) => run([routedPoolSubnets], { path, answers }));
}

// EKS cannot give a control plane another zone, and replaces a node group or a profile to change its subnets. So what
// takes the network's subnets by default keeps those that it was made with, and these checks say when that matters.
function checkKept({ scope, args: { network } }: ComponentContext, rules: Rule<KeptSubnets>[], subnets: Kept): void {
  const subject = { ...subnets, offered: network.privateSubnetIds, isNetwork: layoutOf(network) !== undefined };
  scope.check(subject, (known) => run(rules, known));
}

/** Refuses a network that has lost one of the control plane's subnets. Nodes need no control plane in their zone. */
export function checkKeptByControlPlane(context: ComponentContext, kept: pulumi.Output<string[]>): void {
  const fix = "give subnets in the same VPC and zones: EKS can change neither";
  checkKept(context, [noLostSubnet], { path: "subnetIds", kept, fix });
}

/** The same for the pool or profile at `path`, which is also warned of subnets that it does not use. */
export function checkKeptByCompute(context: ClusterContext, path: string, kept: unknown): void {
  const fix = "set it to network.privateSubnetIds, which replaces it and restarts its pods";
  checkKept(context, [noLostSubnet, noUnusedSubnet], { path: pathTo(path, "subnetIds"), kept, fix });
}

/** Why `tagSubnets` cannot take effect, if it cannot. */
export function subnetTagProblems({ network, tagSubnets }: EksClusterArgs): Problem[] {
  if (!tagSubnets) return [];
  if (layoutOf(network)) return [{ path: "tagSubnets", message: "a Network tags its own subnets. Remove it." }];
  const lists = [network.privateSubnetIds, network.publicSubnetIds ?? []];
  if (lists.every((ids) => Array.isArray(ids) && ids.every((id) => typeof id === "string"))) return [];
  const message = "needs the network's subnet ids as plain text, not Outputs. Tag the subnets where you create them.";
  return [{ path: "tagSubnets", message }];
}

/** Tags an existing VPC's subnets with the cluster's name and with their role for load balancers. */
export function createSubnetTags({ scope, args, transform, cluster }: ClusterContext): aws.ec2.Tag[] {
  if (!args.tagSubnets) return [];
  const { privateSubnetIds, publicSubnetIds = [] } = args.network;
  const roles = new Map([
    ...(privateSubnetIds as string[]).map((id) => [id, "internal-elb"] as const),
    ...(publicSubnetIds as string[]).map((id) => [id, "elb"] as const),
  ]);
  const override = transform.subnetTag;
  const ofCluster = { key: pulumi.interpolate`kubernetes.io/cluster/${cluster.name}`, value: "shared" };
  return [...roles].flatMap(([resourceId, role]) => [
    scope.create(aws.ec2.Tag, `${resourceId}-cluster`, { resourceId, ...ofCluster }, { override }),
    scope.create(
      aws.ec2.Tag,
      `${resourceId}-${role}`,
      { resourceId, key: `kubernetes.io/role/${role}`, value: "1" },
      // Other clusters in the VPC find their subnets by the same tag.
      { override, retainOnDelete: true },
    ),
  ]);
}
