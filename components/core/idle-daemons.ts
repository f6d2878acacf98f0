import { run } from "../base/rule";
import type { Daemon } from "../daemon/define";
import { daemonWithoutTarget } from "../daemon/rules";
import type { Scope } from "./scope";

/** Warns of a cluster's daemons that reach none of its targets, and tells the policy pack. */
export function reportIdleDaemons(scope: Scope, idle: readonly Daemon[]): void {
  if (idle.length === 0) return;
  scope.report(run([daemonWithoutTarget], idle));
  scope.state({ idleDaemons: idle.map(({ name }) => name) });
}
