import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, text } from "../../base/shape";

/** One section of a Fluent Bit file, such as `{ Name: "cloudwatch_logs", Match: "*" }`. A list repeats its key. */
export type LogRouterSection = Readonly<Record<string, Input<string> | readonly Input<string>[]>>;

/**
 * What a daemon with `collects: "logs"` asks of the Fluent Bit that EKS runs beside every Fargate pod. The daemon's
 * `statements` go to the pod execution role, which is the router's. `{}` leaves the logs in the cluster's log group.
 */
export interface EksLogRouterSettings {
  /** Destinations, besides the cluster's own log group. `Match` is `*` unless given. Default: none. */
  outputs?: readonly LogRouterSection[];
  /** Filters, in order, for all destinations. Default: those that unwrap each line and add its pod's metadata. */
  filters?: readonly LogRouterSection[];
  /** Parsers that the filters name. Default: none. */
  parsers?: readonly LogRouterSection[];
}

const sectionsShape = z.array(
  z.record(z.string().regex(/^[\w.-]+$/, "A Fluent Bit key has no spaces."), z.union([text, z.array(text)])),
);

/** The shape of those settings. */
export const eksLogRouterShape = fields<EksLogRouterSettings>({
  outputs: sectionsShape.optional(),
  filters: sectionsShape.optional(),
  parsers: sectionsShape.optional(),
});
