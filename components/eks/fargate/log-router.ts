// Fargate pods log through a Fluent Bit that EKS runs, which one ConfigMap configures for the whole cluster.

import type * as aws from "@pulumi/aws";
import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { DEFAULT_RETENTION_DAYS, retentionOf } from "../../base/log-groups";
import type { Problem } from "../../base/problem";
import { run } from "../../base/rule";
import { createLogGroup, logKeyStatements, writeLogsStatement } from "../../core/logs";
import { regionOf } from "../../core/lookups";
import { withReferences } from "../../core/references";
import type { Scope } from "../../core/scope";
import { kubernetesSdk } from "../../core/sdks";
import { derive } from "../../core/settle";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import { daemonPath, gapProblem, settingsOn } from "../../daemon/placement";
import { RETENTION_VARIABLE } from "../../daemon/presets/aws";
import { outputDestinations } from "../../daemon/presets/destinations";
import type { PolicyStatement } from "../../daemon/statements";
import type { EksFargateSettings, EksLogRouterSettings, LogRouterSection } from "../../daemon/targets/eks-fargate";
import { createRetention } from "../../logs/retention";
import type { ClusterContext } from "../context";
import { routerConfig } from "./router-config";
import { checkRouter, noShorterRetention } from "./rules";

/** Where EKS looks for the router's configuration. */
export const ROUTER_NAMESPACE = "aws-observability";
/** The name of that ConfigMap. */
export const ROUTER_CONFIG = "aws-logging";
const ROUTER_FIELDS = ["logRouter", "statements", "skip"];

/** The daemon that configures the router, and what it asks for. */
export interface RouterDaemon {
  daemon: Daemon;
  /** The profile that messages name. The router is the same for all. */
  target: Target;
  logRouter: EksLogRouterSettings;
  statements: readonly PolicyStatement[];
  /** Its `LOG_RETENTION_DAYS`. */
  retentionDays?: pulumi.Input<string>;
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

/** Where the logs of Fargate pods go. */
export interface FargateLogging {
  logGroup?: aws.cloudwatch.LogGroup;
  /** The router's ConfigMap. A pod reads it once, as it starts. */
  config?: kubernetes.core.v1.ConfigMap;
  /** What the router must be allowed. */
  statements: PolicyStatement[];
}

function groupOutput(region: pulumi.Input<string>, group: pulumi.Input<string>): LogRouterSection {
  return {
    Name: "cloudwatch_logs",
    region,
    log_group_name: group,
    log_stream_prefix: "fargate-",
    auto_create_group: "false",
  };
}

/** Checks what a daemon asks of the router, with room left for the cluster's own output. */
export function checkRouterDaemon(scope: Scope, { daemon, logRouter }: RouterDaemon, hasLogGroup: boolean): void {
  const own = hasLogGroup ? groupOutput("r".repeat(16), "g".repeat(80)) : undefined;
  const path = daemonPath(daemon, "on.eksFargate.logRouter");
  scope.check({ path, settings: logRouter, own }, checkRouter);
}

/** The daemon's retention if it is longer than the default. Only the cluster's own setting discards events sooner. */
function daemonRetention(scope: Scope, router: RouterDaemon | undefined): pulumi.Input<number> | undefined {
  if (router?.retentionDays === undefined) return undefined;
  const path = daemonPath(router.daemon, `environment.${RETENTION_VARIABLE}`);
  scope.check(router.retentionDays, (setting) => run([noShorterRetention], { path, setting }));
  return derive(router.retentionDays, (setting) => Math.max(retentionOf(setting) ?? 0, DEFAULT_RETENTION_DAYS));
}

function createConfig(
  { scope, transform }: ClusterContext,
  data: pulumi.Input<Record<string, string>>,
  provider: pulumi.ProviderResource,
): kubernetes.core.v1.ConfigMap {
  const { Namespace, ConfigMap } = kubernetesSdk().core.v1;
  const namespace = scope.create(
    Namespace,
    ROUTER_NAMESPACE,
    { metadata: { name: ROUTER_NAMESPACE, labels: { [ROUTER_NAMESPACE]: "enabled" } } },
    { provider, override: transform.logRouterNamespace },
  );
  return scope.create(
    ConfigMap,
    ROUTER_CONFIG,
    { metadata: { name: ROUTER_CONFIG, namespace: ROUTER_NAMESPACE }, data },
    { provider, dependsOn: [namespace], override: transform.logRouterConfig },
  );
}

/** Makes the log group of Fargate pods, and tells EKS's router about it and about the daemon's destinations. */
export function createFargateLogging(
  context: ClusterContext,
  router: RouterDaemon | undefined,
  provider: pulumi.ProviderResource,
): FargateLogging {
  const { scope, args, transform, cluster } = context;
  const { fargateLogs = true } = args;
  if (fargateLogs === false && router === undefined) return { statements: [] };
  const own = typeof fargateLogs === "object" ? fargateLogs : {};
  const logGroup = fargateLogs
    ? createLogGroup(scope, "fargate-pods", {
        name: pulumi.interpolate`/aws/eks/${cluster.name}/fargate`,
        ...own,
        retentionDays: own.retentionDays ?? daemonRetention(scope, router),
        override: transform.fargateLogGroup,
      })
    : undefined;
  const region = regionOf(scope);
  const asked = { logRouter: router?.logRouter ?? {}, statements: router?.statements ?? [] };
  const { logRouter, statements } = router
    ? withReferences(scope, router.daemon, router.target, asked, { cluster: cluster.name, region })
    : asked;
  if (router?.retentionDays !== undefined) {
    createRetention(scope, "fargate-log-retention", (logRouter.outputs ?? []).flatMap(outputDestinations));
  }
  const data = pulumi
    .output({ logRouter, output: logGroup && groupOutput(region, logGroup.name) })
    .apply((known) => routerConfig(router && known.logRouter, known.output));
  const writes = logGroup ? [writeLogsStatement(logGroup.arn)] : [];
  return {
    logGroup,
    config: createConfig(context, data, provider),
    statements: [...writes, ...logKeyStatements(own.kmsKeyId), ...statements],
  };
}
