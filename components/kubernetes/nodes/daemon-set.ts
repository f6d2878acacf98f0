import type { apps, core } from "@pulumi/kubernetes/types/input";
import type * as pulumi from "@pulumi/pulumi";
import { applyOverride } from "../../core/overrides";
import type { NodeRequirement } from "../../daemon/targets/kubernetes";
import type { NodeContainerTransform } from "../args";
import { labelPrefixOf, poolLabelOf } from "../cluster";
import { cleanName } from "../names";
import type { ObjectMeta } from "../objects";
import { type PodParts, renderContainer } from "../pod/container";
import type { OtherContainer, TypedBind } from "../pod/settings";
import { compact } from "../values";
import { withoutWaitForReadiness } from "../waiting";
import type { DaemonSetPlan, NodePlan, NodeSettings } from "./plan";

const OS_LABEL = "kubernetes.io/os";
const PROPAGATIONS: Record<NonNullable<TypedBind["propagation"]>, string> = {
  shared: "Bidirectional",
  rshared: "Bidirectional",
  slave: "HostToContainer",
  rslave: "HostToContainer",
  private: "None",
  rprivate: "None",
};

/** The labels of everything that belongs to a node container. */
export function ownerLabels(prefix: string, daemonName: string): Record<string, string> {
  return {
    [`${prefix}/is-longshore`]: "true",
    [`${prefix}/provisioner`]: "kubernetes",
    [`${prefix}/node-container-name`]: cleanName(daemonName),
  };
}

/** What a node must be for the pod of `set`. No node meets this for two sets of one plan. */
function nodeRequirements({ cluster, separatePools }: NodePlan, { pool, settings }: DaemonSetPlan): NodeRequirement[] {
  const key = poolLabelOf(cluster);
  const own = settings.nodeRequirements ?? [];
  const requirements: NodeRequirement[] = [];
  if (pool !== undefined) requirements.push({ key, operator: "In", values: [pool] });
  if (pool === undefined && settings.requirePoolLabel) requirements.push({ key, operator: "Exists" });
  if (pool === undefined && separatePools.length > 0)
    requirements.push({ key, operator: "NotIn", values: separatePools });
  // A pod that tolerates every taint would otherwise be pending on each Fargate node for ever.
  requirements.push({ key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate"] });
  if (
    !Object.hasOwn(settings.nodeSelector ?? {}, OS_LABEL) &&
    !own.some((requirement) => requirement.key === OS_LABEL)
  ) {
    requirements.push({ key: OS_LABEL, operator: "NotIn", values: ["windows"] });
  }
  return [...requirements, ...own];
}

function affinityOf(plan: NodePlan, set: DaemonSetPlan, siblingLabels: Record<string, string>): core.v1.Affinity {
  const matchExpressions = nodeRequirements(plan, set).map(({ values = [], ...rest }) =>
    compact({ ...rest, values: [...values] }),
  );
  return {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
    // When a pool moves between the base and its own DaemonSet, this holds the new pod back until the old one is gone.
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        {
          topologyKey: "kubernetes.io/hostname",
          labelSelector: { matchLabels: siblingLabels },
          // The old pod may be in a namespace that the program no longer names.
          namespaceSelector: {},
        },
      ],
    },
  };
}

/** The pod's containers. The daemon's bind `i` is `volume-<i>`, and the others reuse those volumes or follow them. */
function containersOf(
  settings: NodeSettings,
  { container, volumes }: PodParts,
  override: NodeContainerTransform["container"],
): Pick<core.v1.PodSpec, "containers" | "initContainers" | "volumes"> {
  const sources = [...settings.binds];
  const mount = ({ containerPath, readOnly, propagation }: TypedBind, index: number): core.v1.VolumeMount =>
    compact({
      name: `volume-${index}`,
      mountPath: containerPath,
      readOnly: readOnly || undefined,
      mountPropagation: propagation && PROPAGATIONS[propagation],
    });
  const sharedMount = (bind: TypedBind): core.v1.VolumeMount => {
    const known = sources.findIndex((source) => source.hostPath === bind.hostPath);
    return mount(bind, known < 0 ? sources.push(bind) - 1 : known);
  };
  const render = ({ binds, volumeMounts = [], image, ...native }: OtherContainer): core.v1.Container =>
    compact({ ...native, image: image ?? container.image, volumeMounts: [...binds.map(sharedMount), ...volumeMounts] });
  const own = compact({
    ...container,
    volumeMounts: [...settings.binds.map(mount), ...(container.volumeMounts ?? [])],
  });
  return {
    containers: [applyOverride<core.v1.Container>(own, override), ...settings.extraContainers.map(render)],
    initContainers: settings.initContainers.map(render),
    volumes: [
      ...sources.map(({ hostPath, type }, index) => ({
        name: `volume-${index}`,
        hostPath: compact({ path: hostPath, type }),
      })),
      ...volumes,
    ],
  };
}

function mountsToken({ serviceAccount = {} }: NodeSettings): boolean {
  const { mountToken, name, rules, namespaceRules, clusterRoles } = serviceAccount;
  return mountToken ?? Boolean(name || rules?.length || namespaceRules?.length || clusterRoles?.length);
}

/** What has been made for a DaemonSet's pods. */
export interface PodDependencies {
  daemonName: string;
  image: pulumi.Input<string>;
  serviceAccountName: string;
  imagePullSecrets: core.v1.LocalObjectReference[];
  /** Annotations that change when the pods must be replaced. */
  annotations: Record<string, pulumi.Input<string>>;
}

/** The DaemonSet of `set`. */
export function renderDaemonSet(
  plan: NodePlan,
  set: DaemonSetPlan,
  { daemonName, image, serviceAccountName, imagePullSecrets, annotations }: PodDependencies,
  override?: NodeContainerTransform["container"],
): { metadata: ObjectMeta; spec: apps.v1.DaemonSetSpec } {
  const { settings, name, namespace } = set;
  const prefix = labelPrefixOf(plan.cluster);
  const daemonLabel = { [`${prefix}/node-container-name`]: cleanName(daemonName) };
  const matchLabels = { ...daemonLabel, [`${prefix}/node-container-pool`]: cleanName(set.pool ?? "") };
  // A daemon of the same name in another namespace, such as another stack's, may share the nodes.
  const siblingLabels = { ...daemonLabel, [`${prefix}/node-container-home`]: plan.baseNamespace };
  const labels = {
    ...settings.labels,
    ...ownerLabels(prefix, daemonName),
    ...siblingLabels,
    ...matchLabels,
    [`${prefix}/is-node-container`]: "true",
  };
  const parts = renderContainer(settings, { daemonName, image, inputsName: name, isSidecar: false });
  const pod = compact<core.v1.PodSpec>({
    ...containersOf(settings, parts, override),
    affinity: affinityOf(plan, set, siblingLabels),
    nodeSelector: settings.nodeSelector as Record<string, string> | undefined,
    tolerations: settings.tolerations,
    serviceAccountName,
    automountServiceAccountToken: mountsToken(settings),
    enableServiceLinks: false,
    imagePullSecrets,
    hostNetwork: settings.hostNetwork || undefined,
    hostPID: settings.hostPid || undefined,
    dnsPolicy: settings.dnsPolicy ?? (settings.hostNetwork ? "ClusterFirstWithHostNet" : "ClusterFirst"),
    priorityClassName: settings.priorityClassName,
    runtimeClassName: settings.runtimeClassName,
    securityContext: settings.podSecurityContext,
    terminationGracePeriodSeconds: settings.stopTimeout,
    restartPolicy: "Always",
  });
  return {
    // No wait by default. When a pool returns to the base, the base's new pods start only after the pool's DaemonSet is
    // deleted, and Pulumi deletes it only after the base's update has ended.
    metadata: compact({
      name,
      namespace,
      labels,
      annotations: settings.waitForRollout ? undefined : withoutWaitForReadiness("DaemonSet"),
    }),
    spec: compact({
      selector: { matchLabels },
      updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: settings.maxUnavailable ?? "20%" } },
      minReadySeconds: settings.minReadySeconds || undefined,
      template: { metadata: compact({ labels, annotations: { ...settings.annotations, ...annotations } }), spec: pod },
    }),
  };
}
