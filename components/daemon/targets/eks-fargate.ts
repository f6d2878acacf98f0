import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, text } from "../../base/shape";
import { type DaemonSettings, SETTINGS_FIELDS } from "../settings";
import { KUBERNETES_CONTAINER_FIELDS, type KubernetesContainerSettings } from "./kubernetes-container";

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
const eksLogRouterShape = fields<EksLogRouterSettings>({
  outputs: sectionsShape.optional(),
  filters: sectionsShape.optional(),
  parsers: sectionsShape.optional(),
});

/** A daemon's settings in the pods of an EKS Fargate profile. */
export interface EksFargateSettings extends DaemonSettings, KubernetesContainerSettings {
  /** Lets the sidecar see the processes of the pod's other containers. Default: `false`. */
  shareProcessNamespace?: boolean | null;
  /** For a daemon with `collects: "logs"`, which configures EKS's own router instead of a sidecar. Default: none. */
  logRouter?: EksLogRouterSettings | null;
}

/** The shape of those settings. */
export const eksFargateShape = fields<EksFargateSettings>({
  ...SETTINGS_FIELDS,
  ...KUBERNETES_CONTAINER_FIELDS,
  shareProcessNamespace: z.boolean().nullish(),
  logRouter: eksLogRouterShape.nullish(),
});
