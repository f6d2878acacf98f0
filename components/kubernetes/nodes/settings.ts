import { type Bind, normalPath, parseBind } from "../../daemon/binds";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import type { KubernetesContainer, KubernetesToleration } from "../../daemon/targets/kubernetes";
import { type AsPodSettings, type OtherContainer, podSettings, type TypedBind } from "../pod/settings";

interface NodeFacts {
  binds: TypedBind[];
  initContainers: OtherContainer[];
  extraContainers: OtherContainer[];
  /** Each with its operator. By default, one that tolerates every taint. */
  tolerations: KubernetesToleration[];
  /** The paths in `hostPathTypes` that no bind has. */
  unboundPaths: string[];
}

/** A daemon's pod on the nodes of one DaemonSet. */
export type NodeSettings = Omit<AsPodSettings<EffectiveSettings<"kubernetes">>, keyof NodeFacts | "hostPathTypes"> &
  NodeFacts;

/** Normalises the settings. Binds are parsed here, before a reference can turn a path into an `Output`. */
export function nodeSettings(settings: EffectiveSettings<"kubernetes">): NodeSettings {
  const { hostPathTypes = {}, ...rest } = podSettings(settings);
  const types = new Map(Object.entries(hostPathTypes).map(([path, type]) => [normalPath(path), type ?? undefined]));
  const unused = new Set(types.keys());
  const typed = (bind: Bind): TypedBind => {
    unused.delete(bind.hostPath);
    return { ...bind, type: types.get(bind.hostPath) };
  };
  const parsed = (containers: readonly KubernetesContainer[] = []): OtherContainer[] =>
    containers.map((container) => ({ ...container, binds: (container.binds ?? []).map(parseBind).map(typed) }));
  return {
    ...rest,
    binds: settings.binds.map(typed),
    initContainers: parsed(settings.initContainers),
    extraContainers: parsed(settings.extraContainers),
    tolerations: (settings.tolerations ?? [{}]).map((toleration) => ({
      ...toleration,
      operator: toleration.operator ?? (toleration.value === undefined ? "Exists" : "Equal"),
    })),
    unboundPaths: [...unused],
  };
}

/** The images of all of the pod's containers. */
export function imagesOf(settings: NodeSettings): unknown[] {
  return [settings, ...settings.initContainers, ...settings.extraContainers].flatMap(({ image }): unknown[] =>
    image ? [image] : [],
  );
}
