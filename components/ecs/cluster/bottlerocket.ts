// ECS accepts a task that needs what Bottlerocket's agent lacks, and never places it.

import { type Finding, findingOf } from "../../base/rule";
import { isPlainObject } from "../../base/unknown";
import type { PoolOs } from "../../core/pools/args";
import { objectsIn } from "./needs";
import { ECS_CLUSTER_RULES } from "./rules";

/** Finds what `task` cannot have if all of its pools, which run these `systems`, run Bottlerocket. */
export function bottlerocketFindings(
  systems: readonly (PoolOs | undefined)[],
  task: { networkMode: string; volumes: unknown },
  usesServiceConnect: boolean,
): Finding[] {
  if (systems.length === 0 || systems.some((os) => os !== "bottlerocket")) return [];
  const volumes = objectsIn(task.volumes).flatMap(({ name, configuredAtLaunch, efsVolumeConfiguration: efs }) => {
    if (configuredAtLaunch) return `the EBS volume "${name}"`;
    if (!isPlainObject(efs)) return [];
    if (efs.transitEncryption === "ENABLED") return `TLS for the EFS volume "${name}"`;
    return task.networkMode === "awsvpc" ? `the EFS volume "${name}" in "awsvpc" mode` : [];
  });
  const lacking = [...(usesServiceConnect ? ["Service Connect"] : []), ...volumes];
  if (lacking.length === 0) return [];
  const message = `its hosts run Bottlerocket, which does not support ${lacking.join(", or ")}. Run the task on Fargate, or in a pool with os: "al2023".`;
  return [findingOf(ECS_CLUSTER_RULES.bottlerocketFeature, "runOn", message)];
}
