import { type Bind, normalPath, parseBind } from "../../daemon/binds";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import type { KubernetesContainer } from "../../daemon/targets/kubernetes";
import { type AsPodSettings, podSettings } from "../pod/settings";

/** A bind, with what must be at its host path. */
export interface TypedBind extends Bind {
  type?: string;
}

/** An init or extra container, with its binds read. */
export interface Companion extends Omit<KubernetesContainer, "binds"> {
  binds: TypedBind[];
}

interface NodeFacts {
  binds: TypedBind[];
  initContainers: Companion[];
  extraContainers: Companion[];
  /** The paths in `hostPathTypes` that no bind has. */
  unboundPaths: string[];
}

/** A daemon's pod on the nodes of one DaemonSet. */
export type NodeSettings = Omit<AsPodSettings<EffectiveSettings<"kubernetes">>, keyof NodeFacts | "hostPathTypes"> &
  NodeFacts;

/** Reads all of the pod's binds, while their paths are still plain. */
export function nodeSettings(settings: EffectiveSettings<"kubernetes">): NodeSettings {
  const { hostPathTypes = {}, ...rest } = podSettings(settings);
  const types = new Map(Object.entries(hostPathTypes).map(([path, type]) => [normalPath(path), type ?? undefined]));
  const unused = new Set(types.keys());
  const typed = (bind: Bind): TypedBind => {
    unused.delete(bind.hostPath);
    return { ...bind, type: types.get(bind.hostPath) };
  };
  const companions = (containers: readonly KubernetesContainer[] = []): Companion[] =>
    containers.map((container) => ({ ...container, binds: (container.binds ?? []).map(parseBind).map(typed) }));
  return {
    ...rest,
    binds: settings.binds.map(typed),
    initContainers: companions(settings.initContainers),
    extraContainers: companions(settings.extraContainers),
    unboundPaths: [...unused],
  };
}

/** The images of all of the pod's containers. */
export function imagesOf(settings: NodeSettings): unknown[] {
  return [settings, ...settings.initContainers, ...settings.extraContainers].flatMap(({ image }): unknown[] =>
    image ? [image] : [],
  );
}
