import { isUnknown } from "../../base/unknown";
import { RETRY_LIMIT } from "../../daemon/presets/aws";
import type { EksLogRouterSettings, LogRouterSection } from "../../daemon/targets/eks-fargate";

/** The most characters that the router takes. */
export const LONGEST_CONFIG = 5300;

type Part = keyof EksLogRouterSettings;

/** The files of the configuration, with the keys that each section needs and the plugins that it may name. */
export const PARTS: Record<Part, { file: string; heading: string; required: string[]; plugins?: string[] }> = {
  filters: {
    file: "filters.conf",
    heading: "FILTER",
    required: ["Name"],
    plugins: ["grep", "parser", "record_modifier", "rewrite_tag", "throttle", "nest", "modify", "kubernetes"],
  },
  outputs: {
    file: "output.conf",
    heading: "OUTPUT",
    required: ["Name"],
    plugins: ["es", "firehose", "kinesis_firehose", "cloudwatch", "cloudwatch_logs", "kinesis"],
  },
  parsers: { file: "parsers.conf", heading: "PARSER", required: ["Name", "Format"] },
};
export const PART_NAMES = Object.keys(PARTS) as Part[];

const CRI_PARSER: LogRouterSection = {
  Name: "cri-line",
  Format: "regex",
  Regex: "^(?<time>[^ ]+) (?<stream>stdout|stderr) (?<logtag>P|F) (?<log>.*)$",
  Time_Key: "time",
  Time_Format: "%Y-%m-%dT%H:%M:%S.%L%z",
};
const DEFAULT_FILTERS: readonly LogRouterSection[] = [
  { Name: "parser", Key_Name: "log", Parser: "cri-line" },
  { Name: "kubernetes", Match: "kube.*", Merge_Log: "On", Keep_Log: "Off", Buffer_Size: "0" },
];

/** Fluent Bit reads keys in any case. */
export function settingOf(section: LogRouterSection, key: string): unknown {
  return Object.entries(section).find(([written]) => written.toLowerCase() === key.toLowerCase())?.[1];
}

function renderSection(part: Part, section: LogRouterSection): string {
  const needsMatch = part !== "parsers" && settingOf(section, "Match") === undefined;
  const isName = ([key]: [string, unknown]): number => Number(key.toLowerCase() === "name");
  // The other keys keep their order, which some filters go by.
  const lines = Object.entries({ ...(needsMatch && { Match: "*" }), ...section })
    .sort((a, b) => isName(b) - isName(a))
    .flatMap(([key, values]) => [values].flat().map((value) => `    ${key} ${isUnknown(value) ? "" : value}\n`));
  return `[${PARTS[part].heading}]\n${lines.join("")}`;
}

/** The configuration's files, from a daemon's `settings`, the cluster's `own` output and the defaults. */
export function renderRouterConfig(settings: EksLogRouterSettings, own?: LogRouterSection): Record<string, string> {
  const { outputs = [], filters, parsers = [] } = settings;
  const sections = {
    outputs: [...outputs, ...(own ? [own] : [])],
    filters: filters ?? DEFAULT_FILTERS,
    parsers: filters ? parsers : [...parsers, CRI_PARSER],
  };
  return Object.fromEntries(
    PART_NAMES.filter((part) => sections[part].length > 0).map((part) => [
      PARTS[part].file,
      sections[part].map((section) => renderSection(part, section)).join(""),
    ]),
  );
}

/** The size of a configuration, as the router counts it. */
export function sizeOf(data: Record<string, string>): number {
  return Object.entries(data).flat().join("").length;
}

/** The ConfigMap's data. With a daemon's `settings`, the cluster's `own` output gets more retries if they fit. */
export function routerConfig(
  settings: EksLogRouterSettings | undefined,
  own?: LogRouterSection,
): Record<string, string> {
  if (settings === undefined) return renderRouterConfig({}, own);
  const data = renderRouterConfig(settings, own && { ...own, ...RETRY_LIMIT });
  return sizeOf(data) > LONGEST_CONFIG ? renderRouterConfig(settings, own) : data;
}
