import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { fields, input, text } from "../base/shape";
import { isPlainObject } from "../base/unknown";

/** A VPC to run in. A `Network` is one; for a VPC that exists already, write the three fields. */
export interface VpcPlacement {
  /** The VPC's id. Required. */
  readonly vpcId: pulumi.Input<string>;
  /** Where hosts, tasks and pods go. Required. */
  readonly privateSubnetIds: pulumi.Input<readonly pulumi.Input<string>[]>;
  /** Where internet-facing load balancers go. Default: none. */
  readonly publicSubnetIds?: pulumi.Input<readonly pulumi.Input<string>[]>;
}

/** What a `Network` knows of itself before anything exists, which an existing VPC cannot tell. */
export interface NetworkLayout {
  /** The VPC's address range. */
  readonly cidr: string;
  /** How many availability zones it spans. */
  readonly zones: number;
  /** How its private subnets reach the internet. */
  readonly nat: "none" | "single" | "perZone";
  /** The AWS services that it has interface endpoints for, such as `ecr.api`. */
  readonly endpoints: readonly string[];
}

/** The layout of `network`, if it is a `Network`. */
export function layoutOf(network: VpcPlacement): NetworkLayout | undefined {
  return (network as { layout?: NetworkLayout }).layout;
}

const subnetIds = input(z.array(text));

/** The shape of a VPC that exists already. */
export const existingVpcShape = fields<VpcPlacement>({
  vpcId: text,
  privateSubnetIds: subnetIds,
  publicSubnetIds: subnetIds.optional(),
});

/** The shape of a `network` argument. */
export const vpcPlacementShape = z.union([
  z.custom<VpcPlacement>(
    (value) => typeof value === "object" && value !== null && !isPlainObject(value) && "layout" in value,
  ),
  existingVpcShape,
]);
