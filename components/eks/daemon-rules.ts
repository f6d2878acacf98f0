import { warning } from "../base/rule";
import type { Daemon } from "../daemon/define";
import { daemonPath } from "../daemon/placement";
import { referencesOf } from "../daemon/references";

/** What `{{longshore.service}}` becomes on a node. */
export const NO_SERVICE = "none";

const SKIP = 'If the cluster is to have no nodes, say so: on: { kubernetes: { skip: "<reason>" } }.';

/** On what keeps a daemon from getting a DaemonSet, or on the settings of one that gets it. */
export const runsOnOtherNodes = warning<{ daemon: Daemon; obstacle?: string; settings?: object }>(
  "eks-daemon-off-other-nodes",
  "In a cluster without pools, each daemon can run on the nodes that something else launches.",
  "EKS user guide: Maintain nodes yourself with self-managed nodes",
  ({ daemon, obstacle, settings = {} }, report) => {
    const leftOut = `gets no DaemonSet, so nodes that something else launches go without it. ${obstacle} ${SKIP}`;
    if (obstacle) report(daemonPath(daemon), leftOut);
    const noValue = `{{longshore.service}} has no value on nodes, and becomes "${NO_SERVICE}" there. Override the field in on.kubernetes. ${SKIP}`;
    for (const { name, path } of referencesOf(settings))
      if (name === "service") report(daemonPath(daemon, path), noValue);
  },
);
