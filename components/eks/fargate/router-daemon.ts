import type { Input } from "@pulumi/pulumi";
import type { Problem } from "../../base/problem";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import { gapProblem, settingsOn } from "../../daemon/placement";
import { RETENTION_VARIABLE } from "../../daemon/presets/aws";
import type { PolicyStatement } from "../../daemon/statements";
import type { EksFargateSettings } from "../../daemon/targets/eks-fargate";
import type { EksLogRouterSettings } from "../../daemon/targets/eks-log-router";

const ROUTER_FIELDS = ["logRouter", "statements", "skip"];

/** The daemon that configures the router, and what it asks for. */
export interface RouterDaemon {
  daemon: Daemon;
  /** The profile that messages name. The router is the same for all. */
  target: Target;
  logRouter: EksLogRouterSettings;
  statements: readonly PolicyStatement[];
  /** Its `LOG_RETENTION_DAYS`. */
  retentionDays?: Input<string>;
}

/** What becomes of the log daemons on a cluster's Fargate profiles. */
export interface RouterPlacement {
  router?: RouterDaemon;
  rows: CoverageRow[];
  problems: Problem[];
}

function gaps(daemon: Daemon, target: Target, { logRouter }: EksFargateSettings, hasLogGroup: boolean): Problem[] {
  if (!logRouter) {
    const why =
      "only the log router that EKS runs can read the pods' logs. Tell it where they go with " +
      "on: { eksFargate: { logRouter: { outputs: […] } } }, or leave them in CloudWatch with logRouter: {}.";
    return [gapProblem(daemon, target, "collects", why)];
  }
  const unused = Object.entries(daemon.on?.eksFargate ?? {})
    .filter(([field, value]) => !ROUTER_FIELDS.includes(field) && value !== undefined && value !== null)
    .map(([field]) =>
      gapProblem(daemon, target, `on.eksFargate.${field}`, "EKS runs the router, so no container takes it. Remove it."),
    );
  if (hasLogGroup || logRouter.outputs?.length) return unused;
  const nowhere = "the logs would go nowhere, as the cluster's fargateLogs is false. Give an output.";
  return [...unused, gapProblem(daemon, target, "on.eksFargate.logRouter.outputs", nowhere)];
}

/** Makes one daemon with `collects: "logs"` the configuration of the router on `targets`, or finds why it cannot be. */
export function placeLogDaemons(
  daemons: readonly Daemon[],
  targets: readonly Target[],
  hasLogGroup: boolean,
): RouterPlacement {
  const placement: RouterPlacement = { rows: [], problems: [] };
  const [target] = targets;
  if (target === undefined) return placement;
  for (const daemon of daemons.filter(({ collects }) => collects === "logs")) {
    const settings: EksFargateSettings = settingsOn(daemon, target);
    const { skip, logRouter, statements } = settings;
    placement.rows.push(
      ...targets.map((each) => (skip ? skippedRow(daemon, each, skip) : coveredRow(daemon, each, "log-router"))),
    );
    if (skip) continue;
    placement.problems.push(...gaps(daemon, target, settings, hasLogGroup));
    if (placement.router) {
      const why = `"${placement.router.daemon.name}" configures the cluster's one log router. Merge the two.`;
      placement.problems.push(gapProblem(daemon, target, "collects", why));
    } else if (logRouter) {
      const retentionDays = settings.environment?.[RETENTION_VARIABLE] ?? undefined;
      placement.router = { daemon, target, logRouter, statements: statements ?? [], retentionDays };
    }
  }
  return placement;
}
