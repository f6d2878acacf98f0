// One daemon's form as containers of a Fargate task.

import { mapLeaves } from "../../base/merge";
import { type Problem, pathTo } from "../../base/problem";
import { normalPath } from "../../daemon/binds";
import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { gapProblem } from "../../daemon/placement";
import type { EcsFargateSettings } from "../../daemon/targets/ecs-fargate";
import { WITHHELD } from "../cluster/ref";
import type { EcsContainerDefinition } from "../task/container";
import { compact, containerProblems, daemonContainers } from "./container";
import type { MountPoint } from "./files";

/** A daemon that runs in a Fargate task. */
export interface Sidecar {
  daemon: Daemon;
  settings: EffectiveSettings<"ecsFargate">;
}

/** Where FireLens puts the configuration that it writes for the router. */
const FIRELENS_DIRECTORIES = ["/fluent-bit/etc", "/fluentd/etc"];

/** The least that ECS takes. It does not restart a container that ran for less. */
const RESTART_AFTER_SECONDS = 60;

/** Whether the application's containers log to it. */
export const isRouter = ({ daemon }: Sidecar): boolean => daemon.collects === "logs";

/** The entries of a merged map, which holds no `null` any more, sorted by key. */
export function entriesOf<T>(map: Readonly<Record<string, T | null>> | null | undefined): [string, T][] {
  return Object.entries(map ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)) as [string, T][];
}

/** A form's mounts as ECS takes them. */
export function mountPointsOf(mounts: EcsFargateSettings["mounts"]): MountPoint[] {
  return entriesOf(mounts).map(([path, { volume, readOnly = false }]) => ({
    sourceVolume: volume,
    containerPath: normalPath(path),
    readOnly,
  }));
}

/** What a Fargate task cannot express of one daemon's form. */
export function sidecarProblems(sidecar: Sidecar, target: Target): Problem[] {
  const { daemon, settings } = sidecar;
  const reserved = isRouter(sidecar) ? FIRELENS_DIRECTORIES : [];
  const problems = containerProblems(daemon, target, settings, mountPointsOf(settings.mounts), reserved);
  const add = (field: string, why: string): void => void problems.push(gapProblem(daemon, target, field, why));

  const added = settings.capabilities.add.filter((capability) => capability !== "SYS_PTRACE");
  if (added.length > 0) add("capabilities.add", `only SYS_PTRACE can be added. Remove ${added.join(", ")}.`);
  if (settings.waitUntil === "healthy" && !settings.healthCheck) {
    add("on.ecsFargate.waitUntil", 'nothing tells when it is "healthy". Give it a healthCheck.');
  }
  if (settings.firelens && !isRouter(sidecar)) {
    add("on.ecsFargate.firelens", 'only a log router reads this. Give the daemon collects: "logs", or remove it.');
  }
  for (const [name] of entriesOf(settings.firelens?.secretOptions)) {
    if (!Object.hasOwn(settings.firelens?.options ?? {}, name)) continue;
    add(pathTo("on.ecsFargate.firelens.secretOptions", name), "the same name is in options. Unset one with null.");
  }
  mapLeaves(settings, (leaf, path) => {
    if (leaf !== WITHHELD || (path[0] === "secrets" && path[2] === "value")) return;
    const why =
      "the value is a secret Output, which a cluster's ref leaves out. Pass it by ARN, or without the secret mark.";
    add(pathTo("", ...path), why);
  });
  return problems;
}

function firelensOf({ settings: { firelens } }: Sidecar): EcsContainerDefinition["firelensConfiguration"] {
  const options = {
    ...(typeof firelens?.metadata === "boolean" && { "enable-ecs-log-metadata": String(firelens.metadata) }),
    ...(firelens?.configFile && { "config-file-type": "file", "config-file-value": firelens.configFile }),
  };
  return compact({
    type: firelens?.type ?? "fluentbit",
    options: Object.keys(options).length > 0 ? options : undefined,
  });
}

/** The sidecar's container, then the one that writes its files, if any. */
export function sidecarContainers(sidecar: Sidecar): EcsContainerDefinition[] {
  const { daemon, settings } = sidecar;
  return daemonContainers(daemon, settings, mountPointsOf(settings.mounts), {
    // Without its router a task loses its logs, whereas without an agent it still serves.
    essential: settings.essential ?? isRouter(sidecar),
    restartPolicy: { enabled: true, restartAttemptPeriod: RESTART_AFTER_SECONDS },
    firelensConfiguration: isRouter(sidecar) ? firelensOf(sidecar) : undefined,
  });
}
