import type * as docker from "@pulumi/docker";
import { z } from "zod";
import { type Problem, pathTo } from "../../base/problem";
import { fields } from "../../base/shape";
import { suggestion } from "../../base/spelling";
import { type Override, overrideShape } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import type { CoverageRow } from "../../daemon/coverage";
import { type Daemon, defineDaemons } from "../../daemon/define";
import type { Host } from "../connection";
import { createEngineAccess, createEngineReady } from "../engine-access";
import { placeOnHost } from "./check";
import { HostDaemon, type HostDaemonTransform, hostDaemonTransformShape, targetOf } from "./host-daemon";

/** Overrides of the children of a `DockerHost`. */
export interface HostDaemonsTransform {
  /** The Docker provider of its daemons, which takes `registryAuth`. Default: no change. */
  provider?: Override<docker.ProviderArgs>;
  /** The children of each daemon, by the daemon's name. Default: no change. */
  daemons?: Readonly<Record<string, Omit<HostDaemonTransform, "provider">>>;
}

/** The shape of `HostDaemonsTransform`. */
export const hostDaemonsTransformShape = fields<HostDaemonsTransform>({
  provider: overrideShape.optional(),
  daemons: z.record(z.string(), hostDaemonTransformShape).optional(),
});

/** The daemons of one host. */
export interface HostDaemons {
  coverage: CoverageRow[];
  /** By name, the skipped ones too. */
  daemons: Record<string, HostDaemon>;
}

function unknownDaemonOverrides(overridden: object, daemons: readonly Daemon[]): Problem[] {
  const names = daemons.map(({ name }) => name);
  return Object.keys(overridden)
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: pathTo("transform.daemons", name),
      message: `is not a daemon of this host. ${names.length > 0 ? suggestion(name, names) : "Remove it."}`,
    }));
}

/** Makes a `HostDaemon` for each of `given`, once all are known to fit the host. They share one Docker provider. */
export function createHostDaemons(
  scope: Scope,
  host: Host & { name: string },
  given: readonly Daemon[] | undefined,
  transform: HostDaemonsTransform = {},
): HostDaemons {
  const daemons = defineDaemons(scope.subject, given);
  const overrides = new Map(Object.entries(transform.daemons ?? {}));
  const placements = daemons.map((daemon) => placeOnHost(daemon, targetOf(host, host.name)));
  scope.report([
    ...placements.flatMap((placement) => (placement.outcome === "gap" ? placement.problems : [])),
    ...unknownDaemonOverrides(transform.daemons ?? {}, daemons),
  ]);
  const runsAny = placements.some(({ outcome }) => outcome === "run");
  const readiness = createEngineReady(scope, host, runsAny);
  // Made even if no daemon runs: the provider that removes the last container needs the host's current keys.
  const access = given && createEngineAccess(scope, readiness, host, transform.provider);
  const made = daemons.map((daemon): [string, HostDaemon] => {
    const args = { daemon, host, transform: overrides.get(daemon.name) };
    return [daemon.name, new HostDaemon(scope.childName(daemon.name), args, scope.options(), access)];
  });
  access?.keepKeyForDeletes(
    scope,
    made.flatMap(([, { container }]) => container ?? []),
  );
  return { coverage: made.flatMap(([, { coverage }]) => coverage), daemons: Object.fromEntries(made) };
}
