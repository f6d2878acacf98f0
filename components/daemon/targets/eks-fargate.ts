import { z } from "zod";
import { fields } from "../../base/shape";
import { type DaemonSettings, SETTINGS_FIELDS } from "../settings";
import { type EksLogRouterSettings, eksLogRouterShape } from "./eks-log-router";
import { KUBERNETES_CONTAINER_FIELDS, type KubernetesContainerSettings } from "./kubernetes-container";

export type { EksLogRouterSettings, LogRouterSection } from "./eks-log-router";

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
