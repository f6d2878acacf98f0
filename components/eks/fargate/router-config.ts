import { pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { findingOf } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import { RETRY_LIMIT } from "../../daemon/presets/aws";
import type { EksLogRouterSettings, LogRouterSection } from "../../daemon/targets/eks-log-router";
import { EKS_RULES } from "../rules";

const LONGEST_CONFIG = 5300;
const SET_BY_EKS = ["kube_url", "kube_ca_file", "kube_token_command", "kube_token_file"];

type Part = keyof EksLogRouterSettings;

const PARTS: Record<Part, { file: string; heading: string; required: string[]; plugins?: string[] }> = {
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
const PART_NAMES = Object.keys(PARTS) as Part[];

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

/** All that the router is told: a daemon's `settings`, the cluster's own output if it has one, and the defaults. */
export function routerSections(settings: EksLogRouterSettings, own?: LogRouterSection): Required<EksLogRouterSettings> {
  const { outputs = [], filters, parsers = [] } = settings;
  return {
    outputs: [...outputs, ...(own ? [own] : [])],
    filters: filters ?? DEFAULT_FILTERS,
    parsers: filters ? parsers : [...parsers, CRI_PARSER],
  };
}

/** Fluent Bit reads keys in any case. */
function settingOf(section: LogRouterSection, key: string): unknown {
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

/** The data of the ConfigMap `aws-logging`. */
export function renderRouterConfig(sections: Required<EksLogRouterSettings>): Record<string, string> {
  return Object.fromEntries(
    PART_NAMES.filter((part) => sections[part].length > 0).map((part) => [
      PARTS[part].file,
      sections[part].map((section) => renderSection(part, section)).join(""),
    ]),
  );
}

function sizeOf(data: Record<string, string>): number {
  return Object.entries(data).flat().join("").length;
}

/** The ConfigMap's data. With a daemon's `settings`, the cluster's `own` output gets more retries if they fit. */
export function routerConfig(
  settings: EksLogRouterSettings | undefined,
  own?: LogRouterSection,
): Record<string, string> {
  if (settings === undefined) return renderRouterConfig(routerSections({}, own));
  const data = renderRouterConfig(routerSections(settings, own && { ...own, ...RETRY_LIMIT }));
  return sizeOf(data) > LONGEST_CONFIG ? renderRouterConfig(routerSections(settings, own)) : data;
}

function checkValue(path: string, key: string, value: unknown): Diagnostics {
  const refused = (message: string): Diagnostics => [findingOf(EKS_RULES.logRouterSection, path, message)];
  if (SET_BY_EKS.includes(key.toLowerCase())) return refused("is set by EKS. Remove it.");
  if (typeof value !== "string") return [];
  if (/[\r\n]/.test(value) || value.trim() === "") {
    return [{ path, message: "must be one line, and not empty. To repeat the key, give a list." }];
  }
  return value.includes("${") ? refused("holds a variable, which the router refuses. Write the value out.") : [];
}

function checkSection(path: string, part: Part, section: LogRouterSection): Diagnostics {
  const { required, plugins } = PARTS[part];
  const plugin = settingOf(section, "Name");
  const isRefused = typeof plugin === "string" && !isUnknown(plugin) && plugins?.includes(plugin) === false;
  const refusal = (): string =>
    `the router has no "${plugin}" among its ${part}. ${suggestion(`${plugin}`, plugins ?? [])}`;
  return [
    ...required
      .filter((key) => settingOf(section, key) === undefined)
      .map((key) => findingOf(EKS_RULES.logRouterSection, pathTo(path, key), "is required.")),
    ...(isRefused ? [findingOf(EKS_RULES.logRouterSection, pathTo(path, "Name"), refusal())] : []),
    ...Object.entries(section).flatMap(([key, values]) =>
      [values].flat().flatMap((value) => checkValue(pathTo(path, key), key, value)),
    ),
  ];
}

/** What the router would refuse in the daemon's `settings` at `path`, beside the cluster's `own` output. */
export function checkRouter(path: string, settings: EksLogRouterSettings, own?: LogRouterSection): Diagnostics {
  const size = sizeOf(renderRouterConfig(routerSections(settings, own)));
  const tooLong = `makes ${size} characters of configuration, and the router takes ${LONGEST_CONFIG}. Shorten it.`;
  return [
    ...PART_NAMES.flatMap((part) =>
      (settings[part] ?? []).flatMap((section, index) => checkSection(pathTo(path, part, index), part, section)),
    ),
    ...(size > LONGEST_CONFIG ? [findingOf(EKS_RULES.logRouterSize, path, tooLong)] : []),
  ];
}
