import type * as pulumi from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { references, referencesIn } from "../../daemon/references";
import type { KubernetesContainerSettings, KubernetesVolume, RegistryLogin } from "../../daemon/targets/kubernetes";

type SharedKeys = keyof EffectiveSettings<"kubernetes"> & keyof EffectiveSettings<"eksFargate">;

/** What `podForm` adds or makes regular. */
interface PodFacts {
  environmentFrom: Record<string, NonNullable<NonNullable<KubernetesContainerSettings["environmentFrom"]>[string]>>;
  volumes: Record<string, KubernetesVolume>;
  annotations: Record<string, pulumi.Input<string>>;
  registries: Record<string, RegistryLogin>;
  /** The files given as `Output`s. Whether those are secret is known too late to decide where they go. */
  secretFiles: Record<string, true>;
  /** The references that commands and variables hold, or may hold. */
  mayReferTo: string[];
}

/** The daemon's container and what it reads, on a node or on Fargate. */
export type PodSettings = Omit<Pick<EffectiveSettings<"kubernetes">, SharedKeys>, keyof PodFacts> & PodFacts;

/** `Form` as a `PodForm`. */
export type AsPodSettings<Effective> = Omit<Effective, keyof PodFacts> & PodFacts;

function sortedByKey<T>(map: Readonly<Record<string, T | null>> | undefined): Record<string, T> {
  return Object.fromEntries(Object.entries(map ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))) as Record<string, T>;
}

/** Settles what must be decided from the values as the user wrote them, before references make `Output`s of some. */
export function podSettings<Effective extends EffectiveSettings<"kubernetes"> | EffectiveSettings<"eksFargate">>(
  settings: Effective,
): AsPodSettings<Effective> {
  // A variable that is nothing but the node's name reads the field itself.
  const variables = Object.values(settings.environment).filter((value) => value !== references.node);
  const texts = [...variables, ...(settings.entryPoint ?? []), ...(settings.command ?? [])];
  const secretFiles = Object.keys(settings.files).filter((path) => isDeferred(settings.files[path]));
  return {
    ...settings,
    environmentFrom: sortedByKey(settings.environmentFrom),
    volumes: sortedByKey(settings.volumes),
    annotations: sortedByKey(settings.annotations),
    registries: sortedByKey(settings.registries),
    secretFiles: Object.fromEntries(secretFiles.map((path) => [path, true])),
    mayReferTo: texts.flatMap((text) => (typeof text === "string" ? referencesIn(text) : Object.keys(references))),
  };
}
