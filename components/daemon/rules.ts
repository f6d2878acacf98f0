import { warning } from "../base/rule";
import type { Daemon } from "./define";
import { daemonPath } from "./placement";

/** Its subject is the daemons that reach none of a cluster's targets. */
export const daemonWithoutTarget = warning<readonly Daemon[]>(
  "daemon-without-target",
  "Each daemon of a cluster runs somewhere in it.",
  "Longshore's coverage of the cluster",
  (idle, report) => {
    const message =
      "reaches no target of the cluster, so it runs nowhere. Add a pool that it does not skip, give it a form for Fargate, or remove it.";
    for (const daemon of idle) report(daemonPath(daemon), message);
  },
);
