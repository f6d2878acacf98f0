import type { RuleInfo } from "../base/rule";

/** What any kind of cluster asks of its daemons. */
export const DAEMON_RULES = {
  noTarget: {
    id: "daemon-without-target",
    severity: "warning",
    summary: "Each daemon of a cluster runs somewhere in it.",
    source: "Longshore's coverage of the cluster",
  },
} as const satisfies Record<string, RuleInfo>;
