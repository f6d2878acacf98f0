import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../base/problem";
import { type Finding, findingOf } from "../base/rule";
import { isUnknown } from "../base/unknown";
import { lookUp } from "../core/lookups";
import type { Scope } from "../core/scope";
import type { Network } from "../network/network";
import { layoutOf, type VpcPlacement } from "../network/placement";
import { EKS_REFUSED_ZONE_IDS } from "../network/rules";
import type { EksClusterArgs } from "./args";
import { EKS_RULES } from "./rules";
import type { Site } from "./site";

type SubnetIds = VpcPlacement["privateSubnetIds"];

/** An availability zone. */
export interface Zone {
  name: string;
  id?: string;
}

/** The ids in one order, however they were listed. */
export function sortedIds(ids: SubnetIds): pulumi.Output<string[]> {
  return pulumi.output(ids).apply((resolved) => [...new Set(resolved)].sort());
}

/** Asks about each subnet on its own, so that one that does not exist yet hides only itself. */
function askEach<T>(ids: SubnetIds, ask: (id: string) => pulumi.Input<T>): unknown {
  if (Array.isArray(ids)) return ids.map((id: pulumi.Input<string>) => pulumi.output(id).apply(ask));
  return pulumi.output(ids).apply((resolved) => pulumi.output(resolved.map(ask)));
}

/** What `check` finds in each known item of a list that may be unknown as a whole. */
function inEach<T>(list: unknown, check: (item: T, index: number) => Finding[]): Finding[] {
  return Array.isArray(list) ? list.flatMap((item, index) => (isUnknown(item) ? [] : check(item as T, index))) : [];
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

/** The `Zone` of each subnet, for a check to settle. */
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

function zoneFindings(path: string, zones: unknown): Finding[] {
  if (!Array.isArray(zones)) return [];
  const distinct = new Set(zones.map((zone: Zone, index) => (isUnknown(zone) ? index : (zone.name ?? index))));
  const [only] = distinct;
  const where = typeof only === "string" ? `only in ${only}` : `in ${distinct.size} zones at most`;
  const tooFew = `has subnets ${where}, and EKS needs two zones. Add a subnet in another zone.`;
  return [
    ...(distinct.size < 2 ? [findingOf(EKS_RULES.clusterZones, path, tooFew)] : []),
    ...inEach<Zone>(zones, ({ name, id = "" }, index) => {
      const message = `is in ${name} (${id}), where EKS puts no control plane. Give the others as the cluster's subnetIds.`;
      return EKS_REFUSED_ZONE_IDS.includes(id) ? [findingOf(EKS_RULES.refusedZone, pathTo(path, index), message)] : [];
    }),
  ];
}

/** Checks that the control plane's subnets are in two zones or more, all of which EKS accepts. */
export function checkClusterZones(scope: Scope, { network, subnetIds }: EksClusterArgs): void {
  const path = subnetIds === undefined ? "network.privateSubnetIds" : "subnetIds";
  scope.check(zonesOf(scope, network, subnetIds ?? network.privateSubnetIds), (zones) => zoneFindings(path, zones));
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
  const refused = (index: number): Finding[] => [
    findingOf(
      EKS_RULES.publicFargateSubnet,
      pathTo(path, index),
      "is public, which Fargate refuses. Use a private one.",
    ),
  ];
  // The same Output in both lists is the same subnet, even while its id is unknown.
  const { publicSubnetIds = [] } = network;
  if (ids === publicSubnetIds) scope.report(refused(0));
  if (Array.isArray(ids) && Array.isArray(publicSubnetIds)) {
    scope.report(ids.flatMap((id, index) => (publicSubnetIds.includes(id) ? refused(index) : [])));
  }
  scope.check(
    askEach(ids, (id) => isPublic(scope, network, id)),
    (answers) => inEach<boolean>(answers, (isOpen, index) => (isOpen ? refused(index) : [])),
  );
}

/** Checks that nodes in the subnets at `path` will have a way out. */
export function checkPoolSubnets(scope: Scope, network: VpcPlacement, path: string, ids: SubnetIds): void {
  const isDeadEnd = (id: string): pulumi.Output<boolean> =>
    pulumi
      .all([isPublic(scope, network, id), subnetOf(scope, id)])
      .apply(([isOpen, subnet]) => isOpen && !subnet.mapPublicIpOnLaunch);
  const message = "is public but gives instances no public address, so nodes could not start. Use a private subnet.";
  scope.check(askEach(ids, isDeadEnd), (answers) =>
    inEach<boolean>(answers, (isDead, index) =>
      isDead ? [findingOf(EKS_RULES.publicPoolSubnet, pathTo(path, index), message)] : [],
    ),
  );
}

/** Finds a `Network` without NAT that lacks an endpoint for one of `services`. */
export function missingEndpoints(network: VpcPlacement, services: readonly string[]): Finding[] {
  const layout = layoutOf(network);
  const missing = layout?.nat === "none" ? services.filter((service) => !layout.endpoints.includes(service)) : [];
  if (missing.length === 0) return [];
  const fix = 'Give it NAT, or endpoints: { clusters: ["eks"] }.';
  return [findingOf(EKS_RULES.noRouteToAws, "network", `has no NAT and no endpoint for ${missing.join(", ")}. ${fix}`)];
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
export function createSubnetTags({ scope, args, transform, cluster }: Site): aws.ec2.Tag[] {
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
