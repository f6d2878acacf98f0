// What a task meets on a pool's hosts besides their size: a daemon that collects logs, and the operating system.

import { error, warning } from "../../base/rule";
import { isPlainObject } from "../../base/unknown";
import type { PoolOs } from "../../core/pools/args";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { placeDaemon } from "../../daemon/placement";
import { poolTarget } from "./compute";
import { objectsIn, type PlacedTask } from "./needs";

/** How a container logs where a daemon collects from the host. The files are bounded, and each line says whose it is. */
export const HOST_LOG_FILES: { logDriver: "json-file"; options: Record<string, string> } = {
  logDriver: "json-file",
  options: {
    labels: "com.amazonaws.ecs.container-name,com.amazonaws.ecs.task-arn,com.amazonaws.ecs.task-definition-family",
    "max-file": "3",
    "max-size": "10m",
  },
};

function collectorSettings(daemon: Daemon, pool: string): EffectiveSettings<"ecsEc2"> | undefined {
  if (daemon.collects !== "logs") return undefined;
  const placement = placeDaemon(daemon, poolTarget("", pool));
  return placement.outcome === "run" ? placement.settings : undefined;
}

/** Whether there are `pools`, and each has a daemon that collects logs. */
export function collectsEverywhere(daemons: readonly Daemon[], pools: readonly string[]): boolean {
  return pools.length > 0 && pools.every((pool) => daemons.some((daemon) => collectorSettings(daemon, pool)));
}

/** Through Docker's socket a daemon can read a container's logs whatever its driver. */
function readsLogFiles(daemon: Daemon, pool: string): boolean {
  return collectorSettings(daemon, pool)?.binds.every(({ hostPath }) => !hostPath.endsWith("/docker.sock")) ?? false;
}

export const logsBypassDaemon = warning<{ daemons: readonly Daemon[]; pools: readonly string[]; task: PlacedTask }>(
  "logs-bypass-daemon",
  "On hosts with a daemon that collects log files, containers do not use the `awslogs` driver.",
  "Docker manual, engine/logging/drivers/awslogs",
  ({ daemons, pools, task }, report) => {
    const collector = daemons.find((daemon) => pools.some((pool) => readsLogFiles(daemon, pool)));
    const names = objectsIn(task.containerDefinitions)
      .filter(({ logConfiguration }) => isPlainObject(logConfiguration) && logConfiguration.logDriver === "awslogs")
      .map(({ name }) => `"${String(name)}"`);
    if (collector === undefined || names.length === 0) return;
    const message = `the logs of ${names.join(", ")} go straight to CloudWatch, so the daemon "${collector.name}" does not see them. For it to collect them, set logConfiguration: { logDriver: "json-file", options: { "max-size": "10m" } }.`;
    report("containers", message);
  },
);

interface TaskOnSystems {
  /** What each pool that the task may run in has. */
  systems: readonly (PoolOs | undefined)[];
  task: { networkMode: string; volumes: unknown };
  usesServiceConnect: boolean;
}

/** ECS accepts a task that needs what Bottlerocket's agent lacks, and never places it. */
export const bottlerocketFeature = error<TaskOnSystems>(
  "ecs-bottlerocket-feature",
  "A task on Bottlerocket has no Service Connect, no EBS volume, and no EFS with TLS or `awsvpc`.",
  "ECS guide, ecs-bottlerocket; bottlerocket-os/bottlerocket#2801",
  ({ systems, task, usesServiceConnect }, report) => {
    if (systems.length === 0 || systems.some((os) => os !== "bottlerocket")) return;
    const volumes = objectsIn(task.volumes).flatMap(({ name, configuredAtLaunch, efsVolumeConfiguration: efs }) => {
      if (configuredAtLaunch) return `the EBS volume "${name}"`;
      if (!isPlainObject(efs)) return [];
      if (efs.transitEncryption === "ENABLED") return `TLS for the EFS volume "${name}"`;
      return task.networkMode === "awsvpc" ? `the EFS volume "${name}" in "awsvpc" mode` : [];
    });
    const lacking = [...(usesServiceConnect ? ["Service Connect"] : []), ...volumes];
    if (lacking.length === 0) return;
    const message = `its hosts run Bottlerocket, which does not support ${lacking.join(", or ")}. Run the task on Fargate, or in a pool with os: "al2023".`;
    report("runOn", message);
  },
);
