import type * as aws from "@pulumi/aws";
import type * as kubernetes from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, textMap } from "../../base/shape";
import { AWS_COMPONENT_FIELDS, type AwsComponentArgs } from "../../core/component";
import { type Override, transformShape } from "../../core/overrides";
import { type PolicyStatement, statementsShape } from "../../daemon/statements";

/** Overrides of a `ServiceAccountRole`'s children. */
export interface ServiceAccountRoleTransform {
  /** The role. Default: no change. */
  role?: Override<aws.iam.RoleArgs>;
  /** Its inline policy. Default: no change. */
  rolePolicy?: Override<aws.iam.RolePolicyArgs>;
  /** The Pod Identity association. Default: no change. */
  association?: Override<aws.eks.PodIdentityAssociationArgs>;
  /** The service account. Default: no change. */
  serviceAccount?: Override<kubernetes.core.v1.ServiceAccountArgs>;
}

/** Arguments of `EksCluster.serviceAccountRole`. */
export interface ServiceAccountRoleArgs extends AwsComponentArgs {
  /** The service account's namespace. Default: `"default"`. */
  namespace?: string;
  /** The service account's name. Default: the name that the call was given. */
  serviceAccount?: string;
  /** `false` leaves the account to a chart or a manifest, which must give it `annotations`. Default: `true`. */
  createServiceAccount?: boolean;
  /** What the role may do. Default: nothing. */
  statements?: readonly PolicyStatement[];
  /** AWS's managed policies by path and name, such as `CloudWatchAgentServerPolicy`. Default: none. */
  managedPolicies?: readonly string[];
  /** The ARNs of other policies, each under a name of your choice. Default: none. */
  policyArns?: Readonly<Record<string, Input<string>>>;
  /** Overrides of the children. Default: none. */
  transform?: ServiceAccountRoleTransform;
}

/** The shape of `ServiceAccountRoleArgs`, with the service account's name filled in. */
export const serviceAccountRoleShape = fields<ServiceAccountRoleArgs & { serviceAccount: string }>({
  ...AWS_COMPONENT_FIELDS,
  namespace: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'Use up to 63 lower-case letters, digits and inner "-".')
    .optional(),
  serviceAccount: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'Use up to 253 lower-case letters, digits, inner "-" and ".".'),
  createServiceAccount: z.boolean().optional(),
  statements: statementsShape.optional(),
  managedPolicies: z
    .array(z.string().regex(/^[\w+=,.@/-]+$/, "Give the policy's name. An ARN goes in policyArns."))
    .optional(),
  policyArns: textMap.optional(),
  transform: transformShape<ServiceAccountRoleTransform>({
    role: true,
    rolePolicy: true,
    association: true,
    serviceAccount: true,
  }).optional(),
});
