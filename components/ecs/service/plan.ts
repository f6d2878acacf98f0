// A service as the input of CreateService, for the rules, before anything is made.
import type * as ecs from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import { UNKNOWN } from "../../base/unknown";
import type { Scope } from "../../core/scope";
import type { EcsInputs } from "../shapes";
import { type ClusterTaskPlan, launchPath, launchRequest } from "../task/launch";
import { checkPlan, planTask } from "../task/plan";
import { volumesOfType } from "../task/volumes";
import { ineffective } from "../values";
import type { EcsServiceArgs } from "./args";
import { type Binding, bindBalancers, needsRule } from "./bindings";
import { type ConnectPlan, planConnect } from "./connect";
import { BALANCER_RULES, balancerProblems, type PlannedBalancer } from "./rules";
import { scalingProblems } from "./scaling";

/** A host's zone, in the cluster query language. */
export const ZONE_ATTRIBUTE = "attribute:ecs.availability-zone";

/** Packing lets a pool scale in; spreading first keeps the service up when a zone is lost. */
const POOL_STRATEGY = [
  { type: "spread", field: ZONE_ATTRIBUTE },
  { type: "binpack", field: "memory" },
] as const;
const GRACE_SECONDS = 60;

/** A service, decided but not made. */
export interface ServicePlan {
  args: EcsServiceArgs;
  task: ClusterTaskPlan;
  bindings: Binding[];
  connect?: ConnectPlan;
  /** Whether the tasks need a security group of their own, for rules that the service derives. */
  hasRules: boolean;
  desiredCount: Input<number>;
  healthCheckGracePeriodSeconds?: Input<number>;
  placementStrategy?: readonly EcsInputs<ecs.PlacementStrategy>[];
  deployment: {
    minimumHealthyPercent: Input<number>;
    maximumPercent: Input<number>;
    deploymentCircuitBreaker: { enable: boolean; rollback: boolean };
    alarms?: { enable: boolean; rollback: boolean; alarmNames: Input<string>[] };
  };
  problems: Problem[];
}

function idleSettings({ runOn, onDemandBase, deployment = {} }: EcsServiceArgs): Problem[] {
  const { circuitBreaker, alarmNames, rollback, wait, timeoutSeconds } = deployment;
  return [
    ...ineffective(
      { onDemandBase: runOn !== "fargate-spot" && onDemandBase },
      'unless runOn is "fargate-spot". Remove it.',
    ),
    ...ineffective(
      { "deployment.rollback": circuitBreaker === false && !alarmNames && rollback },
      "without the circuit breaker or alarms.",
    ),
    ...ineffective(
      { "deployment.timeoutSeconds": wait === false && timeoutSeconds },
      "with wait: false. Remove one of the two.",
    ),
  ];
}

/** Decides a service and its task. */
export function planService(scope: Scope, args: EcsServiceArgs): ServicePlan {
  const task = planTask(scope, args, {
    isService: true,
    connects: args.serviceConnect !== undefined,
  }) as ClusterTaskPlan;
  const { bindings, problems } = bindBalancers(args, task);
  const connect = planConnect(scope.name, args, task);
  const {
    minimumHealthyPercent = 100,
    maximumPercent = 200,
    circuitBreaker = true,
    rollback = true,
    alarmNames,
  } = args.deployment ?? {};
  return {
    args,
    task,
    bindings,
    connect,
    hasRules:
      bindings.some(({ balancer }) => needsRule(balancer)) ||
      Boolean(connect?.services.length || connect?.servers.length),
    desiredCount: args.desiredCount ?? args.scaling?.min ?? 1,
    healthCheckGracePeriodSeconds:
      args.healthCheckGracePeriodSeconds ?? (bindings.length > 0 ? GRACE_SECONDS : undefined),
    placementStrategy: args.placementStrategy ?? (task.capacity.pool && POOL_STRATEGY),
    deployment: {
      minimumHealthyPercent,
      maximumPercent,
      deploymentCircuitBreaker: { enable: circuitBreaker, rollback: circuitBreaker && rollback },
      alarms: alarmNames && { enable: true, rollback, alarmNames: [...alarmNames] },
    },
    problems: [...problems, ...(connect?.problems ?? []), ...idleSettings(args)],
  };
}

/** A load balancer as `CreateService` takes it, with the ARN of the target group that is made for it. */
export function balancerEntry(
  { balancer, target }: Binding,
  madeArn: Input<string> | undefined,
): {
  containerName: string;
  containerPort: Input<number>;
  targetGroupArn?: Input<string>;
  loadBalancerName?: Input<string>;
} {
  const port = { containerName: target.container, containerPort: target.containerPort };
  if (balancer.type === "classic") return { ...port, loadBalancerName: balancer.name };
  return { ...port, targetGroupArn: balancer.type === "targetGroup" ? balancer.targetGroupArn : madeArn };
}

function requestOf(plan: ServicePlan): object {
  const { args, connect } = plan;
  const volumes = volumesOfType(args, "ebs").map(([name, { type, ...volume }]) => ({
    name,
    managedEBSVolume: {
      ...volume,
      volumeType: volume.volumeType ?? "gp3",
      encrypted: true,
      roleArn: volume.roleArn ?? UNKNOWN,
    },
  }));
  return {
    ...launchRequest(plan.task, plan.hasRules, args.runOn === "fargate-spot" ? args.onDemandBase : undefined),
    serviceName: args.serviceName ?? UNKNOWN,
    desiredCount: plan.desiredCount,
    platformVersion: args.platformVersion,
    deploymentConfiguration: plan.deployment,
    healthCheckGracePeriodSeconds: plan.healthCheckGracePeriodSeconds,
    placementConstraints: args.placementConstraints,
    placementStrategy: plan.placementStrategy,
    loadBalancers: plan.bindings.map((binding) => balancerEntry(binding, UNKNOWN)),
    serviceConnectConfiguration: connect && {
      enabled: true,
      namespace: connect.namespace ?? UNKNOWN,
      services: connect.services,
    },
    volumeConfigurations: volumes,
    tags: args.tags && Object.entries(args.tags).map(([key, value]) => ({ key, value })),
  };
}

/** The user's own path for `path` in the service's request. */
function servicePath({ args, bindings, connect }: ServicePlan, path: string): string {
  const keyed: [string, string, readonly string[]][] = [
    ["loadBalancers", "loadBalancers", bindings.map(({ key }) => key)],
    [
      "serviceConnectConfiguration.services",
      "serviceConnect.ports",
      connect?.services.map(({ portName }) => portName) ?? [],
    ],
    ["volumeConfigurations", "volumes", volumesOfType(args, "ebs").map(([name]) => name)],
    ["tags", "tags", Object.keys(args.tags ?? {})],
  ];
  const [, list, index, rest = ""] = /^([\w.]+)(?:\[(\d+)\])?(.*)$/s.exec(path) ?? [];
  const [, own, keys] = keyed.find(([name]) => name === list) ?? [];
  if (own !== undefined) {
    const key = keys?.[Number(index)];
    const field = rest
      .replace(/^\.(managedEBSVolume|clientAliases(\[\d+\])?|portName|name$|key$|value$)/, "")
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

/** Checks a service and its task together, so that all findings come at once. */
export function checkServicePlan(scope: Scope, plan: ServicePlan): void {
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
  checkPlan(scope, task, {
    request: requestOf(plan),
    pathOf: (path) => servicePath(plan, path),
    settings: { balancers, scaling: args.scaling, desiredCount: args.desiredCount },
    check: (known) => [
      ...plan.problems,
      ...known.balancers.flatMap((balancer) => [...balancerProblems(balancer), ...run(BALANCER_RULES, balancer)]),
      ...scalingProblems(known.scaling, known.desiredCount, known.balancers),
    ],
  });
}
