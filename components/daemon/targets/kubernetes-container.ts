import type { core } from "@pulumi/kubernetes/types/input";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { anyObject, type Fields, fields, opaque, text } from "../../base/shape";
import { absolutePathShape } from "../binds";
import { variableNameShape } from "../settings";

/** A login to a private registry. */
export interface RegistryLogin {
  /** Required. */
  username: Input<string>;
  /** It is kept secret in state. Required. */
  password: Input<string>;
}

/** A volume of the pod, and where the daemon sees it. */
export interface KubernetesVolume {
  /** Kubernetes' own volume source, such as `{ emptyDir: {} }` or `{ configMap: { name } }`. Required. */
  source: Omit<core.v1.Volume, "name">;
  /** Its path in the daemon's container. Default: not mounted there. */
  mountPath?: string;
  /** Mounts only this file or folder of it. Default: all of it. */
  subPath?: string;
  /** Default: `false`. */
  readOnly?: boolean;
}

/** Kubernetes' own probes. Each replaces the one that `healthCheck` gives. */
export interface KubernetesProbes {
  /** Restarts the container when it fails. Default: from `healthCheck`. */
  liveness?: core.v1.Probe | null;
  /** Marks the pod as ready. Default: from `healthCheck` on nodes; none in a sidecar. */
  readiness?: core.v1.Probe | null;
  /** Holds back the other probes, and a sidecar's application, until it passes. Default: none. */
  startup?: core.v1.Probe | null;
}

/** Kubernetes quantities by resource name, such as `{ cpu: "250m", "ephemeral-storage": "1Gi" }`. */
export interface KubernetesResources {
  /** Default: from `cpu` and `memoryReservation`. */
  requests?: Readonly<Record<string, string | null>> | null;
  /** Default: from `memory`. */
  limits?: Readonly<Record<string, string | null>> | null;
}

/** What a daemon's container can have in any pod, on a node or on Fargate. */
export interface KubernetesContainerSettings {
  /** Variables from a downward API field, such as `"status.hostIP"`, or from any `valueFrom`. Default: none. */
  environmentFrom?: Readonly<Record<string, string | core.v1.EnvVarSource | null>> | null;
  /** Expands `$(NAME)` in commands and variables, in any order. Default: `false`, so text arrives as written. */
  expandVariables?: boolean | null;
  /** Volumes other than binds and files, by name. Default: none. */
  volumes?: Readonly<Record<string, KubernetesVolume | null>> | null;
  /** For HTTP, TCP and gRPC checks. Default: from `healthCheck`. */
  probes?: KubernetesProbes | null;
  /** Merged over what `cpu`, `memory` and `memoryReservation` give. Default: only those. */
  resources?: KubernetesResources | null;
  /** Merged over what `user`, `privileged`, `capabilities` and `readOnlyRootFilesystem` give. Default: only those. */
  securityContext?: core.v1.SecurityContext | null;
  /** Default: Kubernetes' choice, by the image's tag. */
  imagePullPolicy?: "Always" | "IfNotPresent" | "Never" | null;
  /** Existing pull secrets in the pod's namespace. Default: none. */
  imagePullSecrets?: readonly Input<string>[] | null;
  /** Logins by registry host, from which pull secrets are made. Default: the cluster's. */
  registries?: Readonly<Record<string, RegistryLogin | null>> | null;
  /** Annotations on the pod, merged by name. Default: none. */
  annotations?: Readonly<Record<string, Input<string> | null>> | null;
  /** Creates a namespace that the daemon needs if it is missing. It is never deleted. Default: `true`. */
  createNamespace?: boolean | null;
}

/** The shape of a registry's host, as the first part of an image reference. */
export const registryHostShape: z.ZodString = z
  .string()
  .regex(/^[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:\d+)?$/, 'Give only the host, such as "registry.example.com".');

/** The shape of a login. */
export const registryLoginShape = fields<RegistryLogin>({ username: text, password: text });

/** The shape of one of Kubernetes' own structures, which the API server checks. Its leaves may be `Output`s. */
export const nativeShape = anyObject;

const quantities = z.record(z.string().min(1), z.string().nullish()).nullish();

/** The shapes of those settings. */
export const KUBERNETES_CONTAINER_FIELDS = {
  environmentFrom: z.record(variableNameShape, z.union([z.string(), nativeShape]).nullish()).nullish(),
  expandVariables: z.boolean().nullish(),
  volumes: z
    .record(
      z.string(),
      fields<KubernetesVolume>({
        source: z.record(z.string(), opaque.nullable()),
        mountPath: absolutePathShape.optional(),
        subPath: z.string().min(1).optional(),
        readOnly: z.boolean().optional(),
      }).nullish(),
    )
    .nullish(),
  probes: fields<KubernetesProbes>({
    liveness: nativeShape.nullish(),
    readiness: nativeShape.nullish(),
    startup: nativeShape.nullish(),
  }).nullish(),
  resources: fields<KubernetesResources>({ requests: quantities, limits: quantities }).nullish(),
  securityContext: nativeShape.nullish(),
  imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).nullish(),
  imagePullSecrets: z.array(text).nullish(),
  registries: z.record(registryHostShape, registryLoginShape.nullish()).nullish(),
  annotations: z.record(z.string(), text.nullish()).nullish(),
  createNamespace: z.boolean().nullish(),
} satisfies Fields<KubernetesContainerSettings>;
