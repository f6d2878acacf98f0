import { DEFAULT_RETENTION_DAYS, retentionOf } from "../../base/log-groups";
import { pathTo } from "../../base/problem";
import { type Diagnostics, error, type Rule, run, warning } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isKnownText, isUnknown } from "../../base/unknown";
import type { EksLogRouterSettings, LogRouterSection } from "../../daemon/targets/eks-fargate";
import { LONGEST_CONFIG, PART_NAMES, PARTS, renderRouterConfig, settingOf, sizeOf } from "./router-config";

const LOGGING_GUIDE = "EKS user guide: Start AWS Fargate logging for your cluster";
const MOST_PROFILES = 10;
const SET_BY_EKS = ["kube_url", "kube_ca_file", "kube_token_command", "kube_token_file"];

export const profileCount = error<readonly unknown[]>(
  "eks-fargate-profile-count",
  "A cluster has at most 10 Fargate profiles, unless its quota was raised.",
  "airyhq/airy#2660",
  ({ length }, report) => {
    const message = `has ${length} profiles, and the quota is ${MOST_PROFILES}. Merge some, or raise it and waive this.`;
    if (length > MOST_PROFILES) report("fargateProfiles", message);
  },
);

/** What a daemon asks of the log router at `path`, and the cluster's `own` output beside it. */
interface Router {
  path: string;
  settings: EksLogRouterSettings;
  own?: LogRouterSection;
}

const sectionsOf = ({ path, settings }: Router) =>
  PART_NAMES.flatMap((part) =>
    (settings[part] ?? []).map((section, index) => ({ path: pathTo(path, part, index), part, section })),
  );

const valuesOf = (router: Router) =>
  sectionsOf(router).flatMap(({ path, section }) =>
    Object.entries(section).flatMap(([key, values]) =>
      [values]
        .flat()
        .map((value) => ({ path: pathTo(path, key), value, isEks: SET_BY_EKS.includes(key.toLowerCase()) })),
    ),
  );

const isOneLine = (text: string): boolean => !/[\r\n]/.test(text) && text.trim() !== "";

export const ROUTER_RULES: readonly Rule<Router>[] = [
  error(
    "eks-log-router-section",
    "The Fargate log router is given only the plugins and keys that it takes, and no variables.",
    LOGGING_GUIDE,
    (router, report) => {
      for (const { path, part, section } of sectionsOf(router)) {
        const { required, plugins } = PARTS[part];
        for (const key of required)
          if (settingOf(section, key) === undefined) report(pathTo(path, key), "is required.");
        const plugin = settingOf(section, "Name");
        if (!isKnownText(plugin) || plugins === undefined || plugins.includes(plugin)) continue;
        report(pathTo(path, "Name"), `the router has no "${plugin}" among its ${part}. ${suggestion(plugin, plugins)}`);
      }
      for (const { path, value, isEks } of valuesOf(router)) {
        const hasVariable = typeof value === "string" && isOneLine(value) && value.includes("${");
        if (isEks) report(path, "is set by EKS. Remove it.");
        else if (hasVariable) report(path, "holds a variable, which the router refuses. Write the value out.");
      }
    },
  ),
  error(
    "eks-log-router-size",
    "The Fargate log router's configuration has at most 5,300 characters.",
    LOGGING_GUIDE,
    ({ path, settings, own }, report) => {
      const size = sizeOf(renderRouterConfig(settings, own));
      const message = `makes ${size} characters of configuration, and the router takes ${LONGEST_CONFIG}. Shorten it.`;
      if (size > LONGEST_CONFIG) report(path, message);
    },
  ),
];

/** What the router would refuse, and values that its configuration's syntax cannot hold. */
export function checkRouter(router: Router): Diagnostics {
  const message = "must be one line, and not empty. To repeat the key, give a list.";
  const malformed = valuesOf(router).filter(({ value, isEks }) => !isEks && isKnownText(value) && !isOneLine(value));
  return [...malformed.map(({ path }) => ({ path, message })), ...run(ROUTER_RULES, router)];
}

export const noShorterRetention = warning<{ path: string; setting: unknown }>(
  "eks-log-router-retention",
  "A log daemon's `LOG_RETENTION_DAYS` can lengthen the retention of Fargate pods' logs, but not shorten it.",
  "The log group belongs to the cluster, whose `fargateLogs` sets its retention",
  ({ path, setting }, report) => {
    if (isUnknown(setting) || (retentionOf(`${setting}`) ?? 0) >= DEFAULT_RETENTION_DAYS) return;
    const message = `is "${setting}", but the log group of Fargate pods keeps events for ${DEFAULT_RETENTION_DAYS} days. Set the cluster's fargateLogs: { retentionDays }.`;
    report(path, message);
  },
);
