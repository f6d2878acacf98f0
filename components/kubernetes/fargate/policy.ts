import type { admissionregistration, core } from "@pulumi/kubernetes/types/input";
import type { Input, Unwrap } from "@pulumi/pulumi";
import type { PodSelector } from "../cluster";
import { cleanLabel, hasWildcard, SYSTEM_NAMESPACE, suffixed } from "../names";
import { POD_VARIABLES } from "../pod/settings";
import { celMatch, celString, celValue, Expression } from "./cel";

const NAMESPACE_LABEL = "kubernetes.io/metadata.name";
const LABELS = "object.metadata.?labels.orValue({})";
const INIT_CONTAINERS = "object.spec.?initContainers.orValue([])";

/** What is added to a pod. */
export interface PodAdditions {
  sidecar: core.v1.Container;
  volumes: core.v1.Volume[];
  imagePullSecrets: core.v1.LocalObjectReference[];
  labels: Record<string, Input<string>>;
  annotations: Record<string, Input<string>>;
  shareProcessNamespace?: boolean;
  /** The least grace period that the pod is left with. */
  stopTimeout?: number;
}

/** Which pods get the sidecar. */
export interface Injection {
  daemonName: string;
  labelPrefix: string;
  selectors: readonly PodSelector[];
  /** Whether the sidecar needs the variable that names its application. */
  needsService: boolean;
}

function selects({ namespace, labels = {} }: PodSelector): string {
  const hasLabel = ([key, value]: [string, string]): string =>
    `${LABELS}.exists(key, ${celMatch("key", key)} && ${celMatch("object.metadata.labels[key]", value)})`;
  return `(${[celMatch("request.namespace", namespace), ...Object.entries(labels).map(hasLabel).sort()].join(" && ")})`;
}

function matchConstraints({ daemonName, labelPrefix, selectors }: Injection): admissionregistration.v1.MatchResources {
  const namespaces = [...new Set(selectors.map((selector) => selector.namespace))].sort();
  const optOuts = [`${labelPrefix}/inject`, `inject.${labelPrefix}/${cleanLabel(daemonName)}`];
  return {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    namespaceSelector: {
      matchExpressions: [
        // A sidecar that fails there would take the cluster's DNS with it.
        { key: NAMESPACE_LABEL, operator: "NotIn", values: [SYSTEM_NAMESPACE] },
        ...(namespaces.some(hasWildcard) ? [] : [{ key: NAMESPACE_LABEL, operator: "In", values: namespaces }]),
      ],
    },
    objectSelector: { matchExpressions: optOuts.map((key) => ({ key, operator: "NotIn", values: ["false"] })) },
  };
}

/** The sidecar's name, and the one that it takes in a pod that has a container of that name already. */
function namesOf(daemonName: string): [usual: string, spare: string] {
  return [celString(cleanLabel(daemonName)), celString(suffixed(cleanLabel(daemonName), "sidecar"))];
}

function matchConditions({ daemonName, selectors }: Injection): admissionregistration.v1.MatchCondition[] {
  const isSidecar = `it.name in [${namesOf(daemonName).join(", ")}] && it.?restartPolicy.orValue("") == "Always"`;
  return [
    { name: "selected-by-a-profile", expression: [...new Set(selectors.map(selects))].sort().join(" || ") },
    {
      name: "not-on-a-node",
      expression: '!object.metadata.?ownerReferences.orValue([]).exists(it, it.kind in ["DaemonSet", "Node"])',
    },
    { name: "not-injected-yet", expression: `!${INIT_CONTAINERS}.exists(it, ${isSidecar})` },
  ];
}

const add = (path: string, value: unknown): string =>
  `[JSONPatch{op: "add", path: ${celString(path)}, value: ${celValue(value)}}]`;
const unless = (condition: string, patches: string): string => `(${condition} ? [] : ${patches})`;

/** JSON Patch adds only to a list or map that is there. */
function ensure(parent: "spec" | "metadata", field: string, empty: object): string {
  return unless(`has(object.${parent}.${field})`, add(`/${parent}/${field}`, empty));
}

/** Appends each item whose name the pod's list lacks. */
function appendNamed(field: "volumes" | "imagePullSecrets", items: readonly { name?: string }[]): string[] {
  const has = (name: unknown): string =>
    `object.spec.?${field}.orValue([]).exists(it, it.?name.orValue("") == ${celValue(name)})`;
  const patches = items.map((item) => unless(has(item.name), add(`/spec/${field}/-`, item)));
  return patches.length > 0 ? [ensure("spec", field, []), ...patches] : [];
}

/** Adds each key that the pod lacks. Overwriting a label could take the pod out of its owner's selector. */
function addKeys(field: "labels" | "annotations", entries: Record<string, string>): string[] {
  const patches = Object.entries(entries).map(([key, value]) =>
    unless(
      `has(object.metadata.${field}) && ${celString(key)} in object.metadata.${field}`,
      add(`/metadata/${field}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`, value),
    ),
  );
  return patches.length > 0 ? [ensure("metadata", field, {}), ...patches] : [];
}

function sidecarOf({ daemonName, needsService }: Injection, sidecar: Unwrap<core.v1.Container>): object {
  const [usual, spare] = namesOf(daemonName);
  const isTaken = ["object.spec.containers", INIT_CONTAINERS].map((list) => `${list}.exists(it, it.name == ${usual})`);
  const label = (key: string): string => `object.metadata.?labels[?${celString(key)}]`;
  const service = `${label("app.kubernetes.io/name")}.or(${label("app")}).orValue(request.namespace)`;
  return {
    ...sidecar,
    name: new Expression(`${isTaken.join(" || ")} ? ${spare} : ${usual}`),
    env: needsService
      ? [{ name: POD_VARIABLES.service, value: new Expression(service) }, ...(sidecar.env ?? [])]
      : sidecar.env,
  };
}

function patchOf(injection: Injection, additions: Unwrap<PodAdditions>): string {
  const { stopTimeout } = additions;
  const hasTime = `object.spec.?terminationGracePeriodSeconds.orValue(30) >= ${celValue(stopTimeout)}`;
  return [
    ensure("spec", "initContainers", []),
    // First, so that it also runs while the application's own init containers do.
    add("/spec/initContainers/0", sidecarOf(injection, additions.sidecar)),
    ...appendNamed("volumes", additions.volumes),
    ...appendNamed("imagePullSecrets", additions.imagePullSecrets),
    ...addKeys("labels", additions.labels),
    ...addKeys("annotations", additions.annotations),
    ...(additions.shareProcessNamespace ? [add("/spec/shareProcessNamespace", true)] : []),
    ...(stopTimeout === undefined ? [] : [unless(hasTime, add("/spec/terminationGracePeriodSeconds", stopTimeout))]),
  ].join(" +\n");
}

/** The policy that gives the selected pods their sidecar. */
export function renderPolicy(
  injection: Injection,
  additions: Unwrap<PodAdditions>,
): admissionregistration.v1.MutatingAdmissionPolicySpec {
  return {
    matchConstraints: matchConstraints(injection),
    matchConditions: matchConditions(injection),
    // A pod that quietly went without its sidecar would be a gap that nobody sees.
    failurePolicy: "Fail",
    // A later webhook may add the label that a profile selects.
    reinvocationPolicy: "IfNeeded",
    // An ApplyConfiguration cannot set a container's `args`.
    mutations: [{ patchType: "JSONPatch", jsonPatch: { expression: patchOf(injection, additions) } }],
  };
}
