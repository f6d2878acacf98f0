import { type Problem, pathTo } from "../../base/problem";
import { type Diagnostics, run } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import type { Daemon } from "../../daemon/define";
import { settingsOn } from "../../daemon/placement";
import { layoutOf } from "../../network/placement";
import { agentOwnedProblems } from "../container/daemon";
import { planDaemon } from "../daemon/plan";
import { POOL_ATTRIBUTE } from "../placement/compute";
import type { EcsClusterArgs } from "./args";
import { checkPool } from "./pool-plan";
import { poolWithoutRoute } from "./rules";

/** Refuses a cluster name that ECS does not take. */
export function clusterNameProblems(name: unknown): Problem[] {
  if (typeof name !== "string" || isUnknown(name) || /^[\w-]{1,255}$/.test(name)) return [];
  return [{ path: "name", message: `"${name}" is not valid. Use up to 255 letters, digits, "-" and "_".` }];
}

/** The settings of daemons on hosts that would have nothing to act on. */
function idleSettings(args: EcsClusterArgs, onHosts: readonly string[]): Problem[] {
  const strays = Object.keys(args.transform?.daemons ?? {}).filter((name) => !onHosts.includes(name));
  return [
    ...strays.map((name) => ({
      path: pathTo("transform.daemons", name),
      message: `is not a daemon on this cluster's hosts. ${suggestion(name, onHosts)}`,
    })),
    ...(["daemonLogRetentionDays", "daemonDeployment"] as const)
      .filter((field) => args[field] !== undefined && onHosts.length === 0)
      .map((path) => ({ path, message: "has no effect, as no daemon runs on hosts here. Remove it." })),
  ];
}

/** All that is wrong with a cluster's plain arguments. A daemon's gaps on Fargate are for its tasks to find. */
export function checkCluster(label: string, args: EcsClusterArgs, daemons: readonly Daemon[]): Diagnostics {
  const pools = Object.keys(args.pools ?? {});
  const plans = daemons.map((daemon) => ({
    daemon,
    ...planDaemon(daemon, { label, attribute: POOL_ATTRIBUTE, pools }),
  }));
  const onHosts = plans.filter(({ services, problems }) => services.length + problems.length > 0);
  const { name, namespaceArn } = typeof args.serviceConnect === "object" ? args.serviceConnect : {};
  return [
    ...Object.entries(args.pools ?? {}).flatMap(([pool, settings]) => checkPool(pool, settings, daemons)),
    ...run([poolWithoutRoute], { layout: layoutOf(args.network), pools: Object.values(args.pools ?? {}) }),
    ...plans.flatMap((plan) => plan.problems),
    ...daemons
      .filter((daemon) => !settingsOn(daemon, { kind: "ecsFargate", name: label }).skip)
      .flatMap(agentOwnedProblems),
    ...idleSettings(
      args,
      onHosts.map(({ daemon }) => daemon.name),
    ),
    ...(name !== undefined && namespaceArn !== undefined
      ? [
          {
            path: "serviceConnect.name",
            message: "cannot name a namespace that exists already. Remove it, or namespaceArn.",
          },
        ]
      : []),
  ];
}
