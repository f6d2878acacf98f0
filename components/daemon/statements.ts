import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, input, text } from "../base/shape";

/** One statement of an IAM policy. */
export interface PolicyStatement {
  /** Names the statement. Default: no name. */
  sid?: string;
  /** Whether it grants or forbids. Default: `"Allow"`. */
  effect?: "Allow" | "Deny";
  /** Such as `s3:GetObject`. Required. */
  actions: readonly string[];
  /** The ARNs that it applies to. Required. */
  resources: Input<readonly Input<string>[]>;
  /** By operator, then key: `{ StringEquals: { "aws:SourceAccount": id } }`. Default: none. */
  conditions?: Record<string, Record<string, Input<string> | readonly Input<string>[]>>;
}

/** The shape of a list of statements. */
export const statementsShape = z.array(
  fields<PolicyStatement>({
    sid: z
      .string()
      .regex(/^[A-Za-z0-9]+$/, "Use only letters and digits.")
      .optional(),
    effect: z.enum(["Allow", "Deny"]).optional(),
    actions: z.array(z.string().regex(/^(\*|[\w-]+:[\w*?-]+)$/, 'Write an action as "service:Name".')).min(1),
    resources: input(z.array(text).min(1)),
    conditions: z.record(z.string(), z.record(z.string(), z.union([text, z.array(text)]))).optional(),
  }),
);
