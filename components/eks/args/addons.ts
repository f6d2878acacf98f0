import type * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, text } from "../../base/shape";
import { type Override, transformShape } from "../../core/overrides";

/** Overrides of one add-on's children. */
export interface EksAddonTransform {
  /** The add-on. Default: no change. */
  addon?: Override<aws.eks.AddonArgs>;
  /** Its role, if it has one. Default: no change. */
  role?: Override<aws.iam.RoleArgs>;
}

/** One of EKS's add-ons. */
export interface EksAddonArgs {
  /** Such as `v1.20.4-eksbuild.2`. Default: EKS's default for the Kubernetes version. */
  version?: Input<string>;
  /** Values in the add-on's own schema, merged over those that the cluster sets. Default: none. */
  configuration?: Readonly<Record<string, unknown>>;
  /** Overrides of the add-on's children. Default: none. */
  transform?: EksAddonTransform;
}

/** The add-ons. `false` leaves one out, for a replacement of your own. */
export interface EksAddons {
  /** Pod networking on nodes. Default: `true`. */
  vpcCni?: boolean | EksAddonArgs;
  /** Cluster DNS. Default: `true`. */
  coreDns?: boolean | EksAddonArgs;
  /** Service addresses on nodes. Default: `true`. */
  kubeProxy?: boolean | EksAddonArgs;
  /** IAM roles for pods on nodes; without it they use IRSA. Default: `true` if there are pools. */
  podIdentityAgent?: boolean | EksAddonArgs;
  /** EBS volumes for pods on nodes. Default: `true` if there are pools. */
  ebsCsi?: boolean | EksAddonArgs;
}

const addonShape = z
  .union([
    z.boolean(),
    fields<EksAddonArgs>({
      version: text.optional(),
      configuration: z.record(z.string(), z.unknown()).optional(),
      transform: transformShape<EksAddonTransform>({ addon: true, role: true }).optional(),
    }),
  ])
  .optional();

/** The shape of the add-ons. */
export const eksAddonsShape = fields<EksAddons>({
  vpcCni: addonShape,
  coreDns: addonShape,
  kubeProxy: addonShape,
  podIdentityAgent: addonShape,
  ebsCsi: addonShape,
});
