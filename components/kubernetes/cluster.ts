import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { type Fields, fields, opaque, text } from "../base/shape";
import type { TarImage } from "../daemon/settings";
import type { PolicyStatement } from "../daemon/statements";
import { taintEffectShape } from "../daemon/targets/kubernetes";
import { type RegistryLogin, registryHostShape, registryLoginShape } from "../daemon/targets/kubernetes-container";

/** A taint on a pool's nodes. */
export interface KubernetesTaint {
  /** Required. */
  key: string;
  /** Default: none. */
  value?: string;
  /** Required. */
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** What is known of a pool's nodes. It lets a preview find a pool that a daemon's pods could not reach. */
export interface KubernetesPool {
  /** Default: none. */
  taints?: readonly KubernetesTaint[];
  /** Labels that all of its nodes have. Default: not known. */
  labels?: Readonly<Record<string, pulumi.Input<string>>>;
}

/** Asks a cluster to give a service account a daemon's IAM statements. */
export interface IdentityRequest {
  /** Unique and stable: start the names of the resources made for it with this. */
  name: string;
  /** The daemon component, to parent those resources to. */
  parent: pulumi.Resource;
  /**
   * What `name` was under the cluster's former names.
   * @internal
   */
  aliases?: pulumi.Alias[];
  /** The account's namespace. */
  namespace: string;
  /** The account's name. */
  serviceAccount: string;
  /** What it may do. Never empty. */
  statements: readonly PolicyStatement[];
}

/** How a cluster has bound an identity to a service account. */
export interface BoundIdentity {
  /** The role. Pods get their credentials when they start, so a change restarts them. Required. */
  roleArn: pulumi.Input<string>;
  /** For the service account, as IRSA needs. Default: none. */
  annotations?: Readonly<Record<string, pulumi.Input<string>>>;
  /** What must exist before the pods start. Default: nothing. */
  dependsOn?: readonly pulumi.Resource[];
}

/** Asks a cluster to put an archive where its nodes can pull it. */
export interface ImageRequest {
  /** Unique and stable: start the names of the resources made for it with this. */
  name: string;
  /** The daemon component, to parent those resources to. */
  parent: pulumi.Resource;
  /** The archive. */
  image: TarImage;
}

/** What every daemon component needs to know of a Kubernetes cluster. */
export interface KubernetesConnection {
  /** Names the cluster in coverage rows and in the names of the children, so keep it stable. Required. */
  name: string;
  /**
   * What `name` was before an `EksCluster` was renamed.
   * @internal
   */
  formerNames?: readonly pulumi.Output<string>[];
  /** A `kubernetes.Provider`. The ambient kubeconfig is never used. Required. */
  provider: pulumi.ProviderResource;
  /** The value of `{{longshore.cluster}}`. Default: `name`. */
  clusterName?: pulumi.Input<string>;
  /** The value of `{{longshore.region}}`. Default: none, so that reference is an error. */
  region?: pulumi.Input<string>;
  /** The prefix of Longshore's labels and annotations. Default: `"longshore"`. */
  labelPrefix?: string;
  /** Logins by registry host. An image from one of them gets a pull secret. Default: none. */
  registries?: Readonly<Record<string, RegistryLogin>>;
  /** Returns the reference of a `{ tar }` image. Default: a `RegistryTar` pushes it to a new ECR repository. */
  publishImage?: (request: ImageRequest) => pulumi.Input<string>;
  /** What must exist before anything is put in the cluster. Default: nothing. */
  dependsOn?: readonly pulumi.Resource[];
}

/** A cluster with nodes, whoever created it. */
export interface KubernetesCluster extends KubernetesConnection {
  /** Its pools, by the value of their nodes' pool label. Default: not known, so every pool override applies. */
  pools?: Readonly<Record<string, KubernetesPool>>;
  /** The node label that holds the pool, such as `karpenter.sh/nodepool`. Default: `<labelPrefix>/pool`. */
  poolLabel?: string;
  /** For daemons that name none. Default: `default`, or `longshore` with `poolNamespaces`. */
  namespace?: string;
  /** Puts each overridden pool's pods in `<namespace>-<pool>`. Default: `false`. */
  poolNamespaces?: boolean;
  /** Gives a service account an IAM role. Default: none, so a daemon with `statements` is an error. */
  bindIdentity?: (request: IdentityRequest) => BoundIdentity;
}

/** Which pods a Fargate profile takes. `*` and `?` are wildcards in all three. */
export interface PodSelector {
  /** Required. */
  namespace: string;
  /** Labels that a pod must all have. Default: any pod of the namespace. */
  labels?: Readonly<Record<string, string>>;
}

/** A cluster with Fargate profiles, whoever created it. */
export interface FargateCluster extends KubernetesConnection {
  /** Its Kubernetes version, such as `"1.36"`. Required. */
  version: pulumi.Input<string>;
  /** Its profiles by name. Required. */
  profiles: Readonly<Record<string, { selectors: readonly PodSelector[] }>>;
}

const callback = z.custom<never>((value) => typeof value === "function", { error: "Give a function." });

const CONNECTION_FIELDS = {
  name: z.string().min(1),
  formerNames: z.array(opaque).optional(),
  provider: opaque,
  clusterName: text.optional(),
  region: text.optional(),
  labelPrefix: z.string().optional(),
  registries: z.record(registryHostShape, registryLoginShape).optional(),
  publishImage: callback.optional(),
  dependsOn: z.array(opaque).optional(),
} satisfies Fields<KubernetesConnection>;

const poolShape = fields<KubernetesPool>({
  taints: z
    .array(fields<KubernetesTaint>({ key: z.string(), value: z.string().optional(), effect: taintEffectShape }))
    .optional(),
  labels: z.record(z.string(), text).optional(),
});

/** The shape of a cluster with nodes. */
export const kubernetesClusterShape = fields<KubernetesCluster>({
  ...CONNECTION_FIELDS,
  pools: z.record(z.string().min(1), poolShape).optional(),
  poolLabel: z.string().optional(),
  namespace: z.string().optional(),
  poolNamespaces: z.boolean().optional(),
  bindIdentity: callback.optional(),
});

const selectorShape = fields<PodSelector>({
  namespace: z.string().min(1),
  labels: z.record(z.string().min(1), z.string()).optional(),
});

/** The shape of a cluster with Fargate profiles. */
export const fargateClusterShape = fields<FargateCluster>({
  ...CONNECTION_FIELDS,
  version: text,
  profiles: z.record(
    z.string().min(1),
    fields<FargateCluster["profiles"][string]>({ selectors: z.array(selectorShape).min(1) }),
  ),
});

/** The prefix of Longshore's labels in `cluster`. */
export function labelPrefixOf(cluster: Pick<KubernetesConnection, "labelPrefix">): string {
  return cluster.labelPrefix ?? "longshore";
}

/** The node label that holds the pool in `cluster`. */
export function poolLabelOf(cluster: Pick<KubernetesCluster, "labelPrefix" | "poolLabel">): string {
  return cluster.poolLabel ?? `${labelPrefixOf(cluster)}/pool`;
}
