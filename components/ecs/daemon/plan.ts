// Divides a cluster's hosts among a daemon's services, so that each host belongs to exactly one or is skipped.

import type { Problem } from "../../base/problem";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { placeDaemon, settingsOn } from "../../daemon/placement";
import { referencesOf } from "../../daemon/references";
import { agentOwnedProblems } from "../container/daemon";
import { hostTaskProblems } from "../container/host-task";
import { poolTarget } from "../placement/compute";

/** How the hosts of a cluster are divided into pools. */
export interface HostLayout {
  /** What coverage rows call the cluster. */
  label: string;
  /** The attribute that names a host's pool. */
  attribute: string;
  /** All of its pools. Absent if they are not known. */
  pools?: readonly string[];
}

/** One `DAEMON` service. */
export interface PlannedService {
  /** The pool that it alone is for. Absent for the service of all other hosts. */
  pool?: string;
  /** The known pools that it serves. */
  pools: string[];
  target: Target<"ecsEc2">;
  settings: EffectiveSettings<"ecsEc2">;
  /** Selects its hosts, in the cluster query language. Absent if it is for all. */
  expression?: string;
}

/** What a daemon comes to on the hosts of one cluster. */
export interface DaemonPlan {
  targets: Target<"ecsEc2">[];
  coverage: CoverageRow[];
  /** The service of all other hosts comes first. */
  services: PlannedService[];
  problems: Problem[];
}

/** Selects the hosts in none of `pools`. It does not rely on `!in` matching a host that lacks the attribute. */
function outside(attribute: string, pools: readonly string[]): string | undefined {
  if (pools.length === 0) return undefined;
  return `attribute:${attribute} !exists or attribute:${attribute} !in [${pools.join(", ")}]`;
}

/** Plans one service for each pool that differs, and one for all other hosts. */
export function planDaemon(daemon: Daemon, { label, attribute, pools }: HostLayout): DaemonPlan {
  const overridden = Object.keys(daemon.pools ?? {});
  const others: Target<"ecsEc2"> = { kind: "ecsEc2", name: `${label}/*` };
  const names = [...new Set(pools ?? overridden)];
  const targets = [...names.map((pool) => poolTarget(label, pool)), ...(pools ? [] : [others])];
  const namesItsPool = referencesOf(settingsOn(daemon, others)).some(({ name }) => name === "pool");
  const apart = names.filter((pool) => namesItsPool || overridden.includes(pool)).sort();
  const together = names.filter((pool) => !apart.includes(pool));

  const plan: DaemonPlan = { targets, coverage: [], services: [], problems: [] };
  let isBaseDecided = false;
  for (const target of targets) {
    const placement = placeDaemon(daemon, target);
    if (placement.outcome === "skip") {
      plan.coverage.push(skippedRow(daemon, target, placement.reason));
      continue;
    }
    plan.coverage.push(coveredRow(daemon, target, "daemon-service"));
    const pool = apart.find((name) => name === target.pool);
    if (pool === undefined && isBaseDecided) continue;
    isBaseDecided ||= pool === undefined;
    if (agentOwnedProblems(daemon).length > 0) return { ...plan, problems: agentOwnedProblems(daemon) };
    if (placement.outcome === "gap") {
      plan.problems.push(...placement.problems);
      continue;
    }
    const { settings } = placement;
    plan.problems.push(...hostTaskProblems(daemon, target, settings));
    if (pool === undefined)
      plan.services.unshift({ pools: together, target, settings, expression: outside(attribute, apart) });
    else plan.services.push({ pool, pools: [pool], target, settings, expression: `attribute:${attribute} == ${pool}` });
  }
  return plan;
}
