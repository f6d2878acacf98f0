// All that is decided and checked about a service before anything is made.

import { type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import type { Scope } from "../../core/scope";
import { checkTask, type Draft } from "../task/check";
import { launchPath } from "../task/paths";
import { type ClusterTaskPlan, planTask } from "../task/plan";
import { volumesOfType } from "../task/volumes";
import type { EcsServiceArgs } from "./args";
import { type Binding, bindBalancers, needsRule } from "./bindings";
import { type ConnectPlan, planConnect } from "./connect";
import { serviceArgs } from "./render";
import {
  BALANCER_RULES,
  balancerProblems,
  idleSettings,
  type PlannedBalancer,
  reservedTagFindings,
  scalingProblems,
} from "./rules";

/** A service, decided but not made. */
export interface ServicePlan {
  args: EcsServiceArgs;
  task: ClusterTaskPlan;
  bindings: Binding[];
  connect?: ConnectPlan;
  problems: Problem[];
}

/** Decides a service and its task. */
export function planService(scope: Scope, args: EcsServiceArgs): ServicePlan {
  const task = planTask(scope, args, args.serviceConnect ? "connected" : "plain");
  const { bindings, problems } = bindBalancers(args, task);
  const connect = planConnect(scope.name, args, task);
  const hasRules =
    bindings.some(({ balancer }) => needsRule(balancer)) ||
    Boolean(connect?.services.length || connect?.servers.length);
  return {
    args,
    task: { ...task, hasOwnGroup: task.hasOwnGroup || hasRules },
    bindings,
    connect,
    problems: [...problems, ...(connect?.problems ?? []), ...idleSettings(args)],
  };
}

/** The user's own path for `path` in the service's request. */
function servicePath({ args, bindings, connect }: ServicePlan, path: string, argument: string): string {
  if (path.startsWith("tags")) return argument;
  const keyed: [string, string, readonly string[]][] = [
    ["loadBalancers", "loadBalancers", bindings.map(({ key }) => key)],
    [
      "serviceConnectConfiguration.services",
      "serviceConnect.ports",
      connect?.services.map(({ portName }) => portName) ?? [],
    ],
    ["volumeConfigurations", "volumes", volumesOfType(args, "ebs").map(([name]) => name)],
  ];
  const [, list, index, rest = ""] = /^([\w.]+)(?:\[(\d+)\])?(.*)$/s.exec(path) ?? [];
  const [, own, keys] = keyed.find(([name]) => name === list) ?? [];
  if (own !== undefined) {
    const key = keys?.[Number(index)];
    const field = rest
      .replace(/^\.(managedEBSVolume|clientAliases(\[\d+\])?|portName|name$)/, "")
      .replace(".containerName", ".container")
      .replace(".loadBalancerName", ".name");
    return key === undefined ? own : `${pathTo(own, key)}${field}`;
  }
  return launchPath(path, [
    [/^serviceConnectConfiguration(\.enabled)?/, "serviceConnect"],
    [/^deploymentConfiguration\.alarms(\.alarmNames)?/, "deployment.alarmNames"],
    [/^deploymentConfiguration\.deploymentCircuitBreaker.*/s, "deployment.circuitBreaker"],
    [/^deploymentConfiguration/, "deployment"],
  ]);
}

/** The service as the rules are to see it. */
export function serviceLaunch(scope: Scope, plan: ServicePlan): Draft {
  return {
    args: serviceArgs(scope.name, plan),
    patch: plan.args.transform?.service?.args,
    patchPath: "transform.service.args",
    pathOf: (path, argument) => servicePath(plan, path, argument),
  };
}

/** Checks a service and its task together, so that all findings come at once. */
export function checkServicePlan(scope: Scope, plan: ServicePlan, launch: Draft): void {
  const { args, task } = plan;
  const { privateSubnetIds, publicSubnetIds } = task.cluster.network;
  const balancers = plan.bindings.map(
    (binding): PlannedBalancer => ({
      ...binding,
      // An override may hold resources of the user's, which the checks need not wait for.
      balancer: { ...binding.balancer, ...(binding.balancer.type !== "classic" && { transform: undefined }) },
      path: pathTo("loadBalancers", binding.key),
      network: { privateSubnetIds, publicSubnetIds },
      isAwsvpc: task.request.networkMode === "awsvpc",
      knowsHostGroup: task.capacity.pool?.securityGroupId !== undefined,
      hasOwnRules: Boolean(args.securityGroupIds ?? args.ingress?.length),
    }),
  );
  checkTask(scope, task, launch, {
    settings: { balancers, scaling: args.scaling, desiredCount: args.desiredCount },
    check: (known) => [
      ...plan.problems,
      ...known.balancers.flatMap((balancer) => [...balancerProblems(balancer), ...run(BALANCER_RULES, balancer)]),
      ...scalingProblems(known.scaling, known.desiredCount, known.balancers),
      ...reservedTagFindings(args),
    ],
  });
}
