// On Fargate a sidecar's statements are the application's too, so a preset gets only the groups of its own task.
// `on.ecsFargate` cannot say that: it would hide the `statements` and `LOG_GROUP` of a daemon that extends the preset.
import { isDeepStrictEqual } from "node:util";
import type { EffectiveSettings } from "../effective-settings";
import { references } from "../references";
import type { PolicyStatement } from "../statements";
import { CLUSTER_LOGS, METRIC_LOGS, writeLogs } from "./aws";
import { COLLECTOR_CONFIG } from "./destinations";
import { CLUSTER_METRICS } from "./open-telemetry";

type Effective = EffectiveSettings<"ecsFargate">;

/** The files that come with AWS's image, none of which names a group of the presets. */
const STOCK_CONFIGS = "/fluent-bit/configs/";

/** Whether the settings show all that the agent writes. A configuration in the image does not. */
function showsDestinations({ firelens, files, environment }: Effective): boolean {
  if (!firelens) return Object.hasOwn(environment, COLLECTOR_CONFIG);
  const { configFile, options } = firelens;
  if (!configFile) return Object.keys(options ?? {}).length > 0;
  return Object.hasOwn(files, configFile) || configFile.startsWith(STOCK_CONFIGS);
}

/** The start of the groups that `statement` shares with other services, if it is a preset's and can be narrowed. */
export function sharedPrefix(settings: Effective, statement: PolicyStatement): string | undefined {
  const prefixes = showsDestinations(settings) ? [METRIC_LOGS, CLUSTER_LOGS] : [METRIC_LOGS];
  return prefixes.find((prefix) => isDeepStrictEqual(statement, writeLogs(prefix)));
}

/** `settings` with a group of the service's own in place of the one that a cluster's collectors share. */
export function withServiceGroup(settings: Effective): Effective {
  const isNarrowed = settings.statements.some((statement) => sharedPrefix(settings, statement) === CLUSTER_LOGS);
  if (!isNarrowed || settings.environment.LOG_GROUP !== CLUSTER_METRICS) return settings;
  const LOG_GROUP = `${CLUSTER_LOGS}${references.service}/otel-metrics`;
  return { ...settings, environment: { ...settings.environment, LOG_GROUP } };
}

/** The pattern for a group and its streams, never wider than `prefix`. A name that is not whole yet ends in a wildcard. */
function patternWithin(prefix: string, name: string): string[] {
  const [start = name] = name.split(/[${]/);
  const escaped = start.replace(/[*?]/g, (wildcard) => `\${${wildcard}}`);
  if (start.startsWith(prefix)) return [start === name ? `${escaped}:*` : `${escaped}*`];
  return start !== name && prefix.startsWith(start) ? [`${prefix}*`] : [];
}

/** The ARNs of those of the groups `names` that start with `prefix`, or else that of the service's own. */
export function narrowedResources(task: {
  prefix: string;
  names: readonly string[];
  region: string;
  service: string;
}): string[] {
  const { prefix, names, region, service } = task;
  const written = names.flatMap((name) => patternWithin(prefix, name));
  // IAM takes no statement without a resource.
  const patterns = written.length > 0 ? written : patternWithin(prefix, `${prefix}${service}`);
  return [...new Set(patterns)].sort().map((pattern) => `arn:*:logs:${region}:*:log-group:${pattern}`);
}
