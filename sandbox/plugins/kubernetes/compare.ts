import { isDeepStrictEqual } from "node:util";
import type { KubernetesObject } from "../../kubernetes-api";
import { hasUnknown, isObject } from "../values";

/** What the server changes by itself. */
const BOOKKEEPING = ["managedFields", "resourceVersion", "generation"];

function settled({ status: _, metadata, ...rest }: KubernetesObject): KubernetesObject {
  const kept = Object.entries(metadata ?? {}).filter(([key]) => !BOOKKEEPING.includes(key));
  return { ...rest, metadata: Object.fromEntries(kept) };
}

/** The top-level fields in which two objects differ. */
export function changedFields(before: KubernetesObject, after: KubernetesObject): string[] {
  const [left, right] = [settled(before), settled(after)];
  return Object.keys({ ...left, ...right }).filter(
    (key) => !key.startsWith("__") && !isDeepStrictEqual(left[key], right[key]),
  );
}

/** The fields whose change makes the official provider replace an object. */
const IMMUTABLE: Record<string, string[]> = {
  ClusterRoleBinding: ["roleRef"],
  ConfigMap: ["data", "binaryData"],
  DaemonSet: ["spec.selector"],
  Deployment: ["spec.selector"],
  Job: ["spec.selector", "spec.template"],
  Pod: ["spec"],
  PriorityClass: ["value", "preemptionPolicy"],
  RoleBinding: ["roleRef"],
  Secret: ["type", "data", "stringData"],
  Service: ["spec.clusterIP"],
  StatefulSet: ["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"],
  StorageClass: ["parameters", "provisioner"],
};

function at(object: unknown, path: string): unknown {
  return path
    .split(".")
    .reduce((value, key) => (isObject(value) ? value[key] : hasUnknown(value) ? value : undefined), object);
}

/** The top-level fields that force a replacement. The contents of `mutableKinds` never do. */
export function replacingFields(before: KubernetesObject, after: KubernetesObject, mutableKinds: string[]): string[] {
  const ofKind = mutableKinds.includes(after.kind) ? ["type"] : (IMMUTABLE[after.kind] ?? []);
  const changed = ["metadata.name", "metadata.namespace", ...ofKind].filter(
    (path) => !isDeepStrictEqual(at(before, path), at(after, path)),
  );
  return [...new Set(changed.map((path) => path.replace(/\..*/, "")))];
}
