import type * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { type Fields, fields, input, text } from "../../base/shape";
import { keyArnShape } from "../../core/iam";
import { retentionShape } from "../../core/logs";
import { type Override, transformShape } from "../../core/overrides";

/** Which pods a profile takes. `*` and `?` are wildcards in the namespace, and in the labels' keys and values. */
export interface EksFargateSelector {
  /** Default: `"default"`. */
  namespace?: string;
  /** Labels that a pod must all have. Default: none, so every pod of the namespace. */
  labels?: Readonly<Record<string, string>>;
}

/** Overrides of a Fargate profile's children. */
export interface EksFargateProfileTransform {
  /** The profile. Default: no change. */
  profile?: Override<aws.eks.FargateProfileArgs>;
}

/** A set of pods that run on Fargate. */
export interface EksFargateProfileArgs {
  /** A pod that any of them matches runs on Fargate. Default: the namespaces `default` and `kube-system`. */
  selectors?: readonly EksFargateSelector[];
  /** Private subnets for the pods. Default: the network's private subnets. */
  subnetIds?: Input<readonly Input<string>[]>;
  /** Overrides of the profile. Default: none. */
  transform?: EksFargateProfileTransform;
}

/** The log group that Fargate pods write to. */
export interface EksFargateLogs {
  /** Default: 30, or the log daemon's `LOG_RETENTION_DAYS` if that is longer. */
  retentionDays?: number;
  /** The ARN of a KMS key for the group. Default: CloudWatch's own encryption. */
  kmsKeyId?: Input<string>;
}

/** The shape of a profile. */
export const eksFargateProfileShape = fields<EksFargateProfileArgs>({
  selectors: z
    .array(
      fields<EksFargateSelector>({
        namespace: z.string().min(1).optional(),
        labels: z.record(z.string().min(1), z.string()).optional(),
      }),
    )
    .min(1)
    .optional(),
  subnetIds: input(z.array(text).min(1)).optional(),
  transform: transformShape<EksFargateProfileTransform>({ profile: true }).optional(),
});

/** The shapes of `EksFargateLogs`. */
export const LOG_GROUP_FIELDS = {
  retentionDays: retentionShape.optional(),
  kmsKeyId: keyArnShape.optional(),
} satisfies Fields<EksFargateLogs>;
