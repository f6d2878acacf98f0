import { type Finding, findingOf } from "../../base/rule";
import { isPlainObject } from "../../base/unknown";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { placeDaemon } from "../../daemon/placement";
import { poolTarget } from "./description";
import { objectsIn, type PlacedTask } from "./needs";
import { ECS_CLUSTER_RULES } from "./rules";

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

/** Finds containers whose logs leave the host without passing the log daemon of the `pools` that they may run in. */
export function bypassedLogFindings(daemons: readonly Daemon[], pools: readonly string[], task: PlacedTask): Finding[] {
  const collector = daemons.find((daemon) => pools.some((pool) => readsLogFiles(daemon, pool)));
  const names = objectsIn(task.containerDefinitions)
    .filter(({ logConfiguration }) => isPlainObject(logConfiguration) && logConfiguration.logDriver === "awslogs")
    .map(({ name }) => `"${String(name)}"`);
  if (collector === undefined || names.length === 0) return [];
  const message = `the logs of ${names.join(", ")} go straight to CloudWatch, so the daemon "${collector.name}" does not see them. For it to collect them, set logConfiguration: { logDriver: "json-file", options: { "max-size": "10m" } }.`;
  return [findingOf(ECS_CLUSTER_RULES.logsBypassDaemon, "containers", message)];
}
