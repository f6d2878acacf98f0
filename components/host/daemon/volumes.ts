import type * as pulumi from "@pulumi/pulumi";
import type { Override } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import { normalPath } from "../../daemon/binds";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import type { DaemonVolume } from "../../daemon/targets/docker";
import type { Host } from "../connection";
import { HostVolume } from "../host-volume";
import type { HostVolumeArgs } from "../host-volume-args";

/** A daemon's volumes, each with its path in the container. */
export function volumesOf({ volumes = {} }: EffectiveSettings<"docker">): [string, DaemonVolume][] {
  return Object.keys(volumes)
    .sort()
    .flatMap((path) => (volumes[path] ? [[normalPath(path), volumes[path]]] : []));
}

/** Makes a shared volume for each that is given by `name`. Returns those, and `settings` with every volume's source. */
export function createVolumes(
  scope: Scope,
  host: Host,
  settings: EffectiveSettings<"docker">,
  opts: { override: Override<HostVolumeArgs> | undefined; provider: pulumi.ProviderResource | undefined },
): { settings: EffectiveSettings<"docker">; volumes: Record<string, HostVolume> } {
  const made = new Map<string, HostVolume>();
  const sourced = volumesOf(settings).map(([path, { name, source, readOnly }]): [string, DaemonVolume] => {
    if (!name) return [path, { source, readOnly }];
    const volume =
      made.get(name) ?? scope.create(HostVolume, `volume-${name}`, { host, name, autoprovision: true }, opts);
    made.set(name, volume);
    return [path, { source: volume.source, readOnly }];
  });
  return { settings: { ...settings, volumes: Object.fromEntries(sourced) }, volumes: Object.fromEntries(made) };
}
