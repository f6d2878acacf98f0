import { type Problem, pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { type Finding, findingOf } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import type { Daemon } from "../../daemon/define";
import { settingsOn } from "../../daemon/placement";
import { layoutOf } from "../../network/placement";
import { agentOwnedProblems } from "../daemon/container";
import { planDaemon } from "../daemon/plan";
import type { EcsClusterArgs } from "./args";
import { POOL_ATTRIBUTE } from "./description";
import { checkPool } from "./pool-plan";
import { ECS_CLUSTER_RULES } from "./rules";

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

function routeFindings({ network, pools = {} }: EcsClusterArgs): Finding[] {
  const layout = layoutOf(network);
  const isCutOff = layout?.nat === "none" && !layout.endpoints.includes("ecs-agent");
  if (!isCutOff || Object.values(pools).every(({ subnetIds }) => subnetIds !== undefined)) return [];
  const message = "has no NAT gateway and no ECS endpoints, so hosts cannot join the cluster. Add either.";
  return [findingOf(ECS_CLUSTER_RULES.poolWithoutRoute, "network", message)];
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
    ...routeFindings(args),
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
