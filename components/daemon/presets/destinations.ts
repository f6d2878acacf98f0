// Reads the configurations of Fluent Bit and the collector for the CloudWatch log groups that they write, so that
// grants and retentions follow a preset however it was extended.
import type { Input } from "@pulumi/pulumi";
import { isPlainObject } from "../../base/unknown";

/** The variable that holds the collector's configuration. */
export const COLLECTOR_CONFIG = "AOT_CONFIG_CONTENT";

/** A log group that an agent writes. Each text may still name variables. */
export interface Destination {
  name: Input<string>;
  region?: Input<string>;
  /** What the agent gives the group if it makes it. Absent if it makes none, or sets nothing. */
  retentionDays?: Input<string>;
  roleArn?: Input<string>;
}

type Settings = Readonly<Record<string, unknown>>;

function textOf(value: unknown): Input<string> | undefined {
  const last = [value ?? []].flat().at(-1);
  return typeof last === "number" || typeof last === "boolean" ? String(last) : (last as Input<string> | undefined);
}

/** The groups of one output of Fluent Bit, which reads keys in any case. */
export function outputDestinations(output: Settings): Destination[] {
  const settings = new Map(Object.entries(output).map(([key, value]) => [key.toLowerCase(), textOf(value)]));
  const creates = settings.get("auto_create_group") ?? "false";
  const isKept = typeof creates === "string" && /^(false|off|no)$/i.test(creates);
  const retentionDays = isKept ? undefined : settings.get("log_retention_days");
  return ["log_group_name", "log_group_template"]
    .flatMap((key) => settings.get(key) ?? [])
    .map((name) => ({ name, region: settings.get("region"), retentionDays, roleArn: settings.get("role_arn") }));
}

function classicOutputs(config: string): Settings[] {
  const set = new Map([...config.matchAll(/^@SET\s+(\w+)=(?!file:)(.*)$/gim)].map(([, name, value]) => [name, value]));
  return config
    .replace(/\$\{(\w+)\}/g, (whole, name: string) => set.get(name) ?? whole)
    .split(/^[ \t]*(?=\[\w+\])/m)
    .filter((section) => /^\[output\]/i.test(section))
    .map((section) =>
      Object.fromEntries([...section.matchAll(/^[ \t]+([\w.]+)[ \t]+(.*\S)/gm)].map(([, key, value]) => [key, value])),
    );
}

function exporterDestination(exporter: unknown): Destination[] {
  const { log_group_name, region, log_retention, role_arn } = isPlainObject(exporter) ? exporter : {};
  const name = textOf(log_group_name);
  if (name === undefined) return [];
  const retentionDays = textOf(log_retention);
  return [{ name, region: textOf(region) ?? `\${AWS_REGION}`, retentionDays, roleArn: textOf(role_arn) }];
}

function yamlDestinations(config: string): Destination[] {
  const { parseDocument }: typeof import("yaml") = require("yaml");
  const document = parseDocument(config, { merge: true });
  const parsed: unknown = document.errors.length > 0 ? {} : document.toJS();
  const { exporters, pipeline } = isPlainObject(parsed) ? parsed : {};
  const outputs = isPlainObject(pipeline) && Array.isArray(pipeline.outputs) ? pipeline.outputs : [];
  return [
    ...Object.values(isPlainObject(exporters) ? exporters : {}).flatMap(exporterDestination),
    ...outputs.filter(isPlainObject).flatMap(outputDestinations),
  ];
}

/** The groups that one configuration names: Fluent Bit's in either format, or the collector's. */
export function configDestinations(config: string): Destination[] {
  if (!/log_group_name/i.test(config)) return [];
  const outputs = classicOutputs(config);
  return outputs.length > 0 ? outputs.flatMap(outputDestinations) : yamlDestinations(config);
}
