import { findingOf } from "../base/rule";
import type { Daemon } from "../daemon/define";
import { daemonPath } from "../daemon/placement";
import { DAEMON_RULES } from "../daemon/rules";
import type { Scope } from "./scope";

/** Warns of a cluster's daemons that reach none of its targets, and tells the policy pack. */
export function reportIdleDaemons(scope: Scope, idle: readonly Daemon[]): void {
  if (idle.length === 0) return;
  const message =
    "reaches no target of the cluster, so it runs nowhere. Add a pool that it does not skip, give it a form for Fargate, or remove it.";
  scope.report(idle.map((daemon) => findingOf(DAEMON_RULES.noTarget, daemonPath(daemon), message)));
  scope.state({ idleDaemons: idle.map(({ name }) => name) });
}
