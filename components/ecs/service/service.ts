import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { Component } from "../../core/component";
import { derive } from "../../core/derive";
import type { CoverageRow, Covered, Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import { fallbackName } from "../names";
import { awaitRollout, statedRevision } from "../rollout/rollout";
import { launchOf } from "../task/launch";
import { createPlannedTask, type EcsTask } from "../task/task";
import { type EcsConnectRef, type EcsServiceArgs, ecsServiceShape } from "./args";
import { createBalancers, type EcsLoadBalancerResources, prerequisitesOf } from "./balancers";
import { admitToServers, connectArgs, connectRefOf } from "./connect";
import { attachEbsVolume } from "./ebs";
import { balancerEntry, checkServicePlan, planService, type ServicePlan, ZONE_ATTRIBUTE } from "./plan";
import { createScaling, type EcsScalingResources } from "./scaling";

/** ECS turns rebalancing on for a new service, and then refuses an update to the settings that it cannot work with. */
function zoneRebalancing({
  args,
  bindings,
  deployment,
  placementStrategy,
}: ServicePlan): pulumi.Input<string> | undefined {
  const settings = {
    most: deployment.maximumPercent,
    first: placementStrategy?.[0],
    limits: args.placementConstraints,
  };
  return derive(settings, ({ most, first, limits = [] }) => {
    const isHindered =
      most <= 100 ||
      (first !== undefined && first.field !== ZONE_ATTRIBUTE) ||
      limits.some(({ expression }) => expression?.includes(ZONE_ATTRIBUTE)) ||
      bindings.some(({ balancer }) => balancer.type === "classic");
    return isHindered ? "DISABLED" : undefined;
  }) as pulumi.Input<string> | undefined;
}

function serviceArgs(
  name: string,
  plan: ServicePlan,
  task: EcsTask,
  balancers: Record<string, EcsLoadBalancerResources>,
): aws.ecs.ServiceArgs {
  const { args, deployment } = plan;
  const { launchType, strategy } = launchOf(plan.task, args.onDemandBase);
  const loadBalancers = plan.bindings.map((binding) => {
    const { loadBalancerName, ...entry } = balancerEntry(binding, balancers[binding.key]?.targetGroup?.arn);
    return { ...entry, elbName: loadBalancerName };
  });
  return {
    name: args.serviceName ?? fallbackName(name),
    cluster: plan.task.cluster.arn,
    taskDefinition: task.arn,
    desiredCount: plan.desiredCount,
    launchType,
    capacityProviderStrategies: strategy,
    // Without it the provider refuses to add, change or drop a strategy, and running tasks never get ECS Exec.
    forceNewDeployment: true,
    availabilityZoneRebalancing: zoneRebalancing(plan),
    platformVersion: args.platformVersion,
    networkConfiguration: task.networkConfiguration,
    loadBalancers: loadBalancers.length > 0 ? loadBalancers : undefined,
    healthCheckGracePeriodSeconds: plan.healthCheckGracePeriodSeconds,
    deploymentMinimumHealthyPercent: deployment.minimumHealthyPercent,
    deploymentMaximumPercent: deployment.maximumPercent,
    deploymentCircuitBreaker: deployment.deploymentCircuitBreaker,
    alarms: deployment.alarms,
    placementConstraints: args.placementConstraints as aws.ecs.ServiceArgs["placementConstraints"],
    orderedPlacementStrategies: plan.placementStrategy as aws.ecs.ServiceArgs["orderedPlacementStrategies"],
    enableExecuteCommand: plan.task.exec,
    enableEcsManagedTags: true,
    propagateTags: "SERVICE",
    tags: args.tags,
  };
}

/** An ECS service with its task, load balancers, Service Connect and autoscaling. `up` fails if its rollout does. */
export class EcsService extends Component implements Covered {
  /** The ECS service. */
  readonly service: aws.ecs.Service;
  /** Its task definition, roles, log group and security group. */
  readonly task: EcsTask;
  /** The ARN of the task definition that the service runs, once it does. Use it in what must wait for the rollout. */
  readonly deployedRevision: pulumi.Output<string>;
  /** What was made for each load balancer. */
  readonly loadBalancers: Record<string, EcsLoadBalancerResources>;
  /** What clients take in `connectsTo`, if it serves ports through Service Connect in `awsvpc` mode. */
  readonly connectRef: EcsConnectRef | undefined;
  /** The rules that admit it to the services that it calls. */
  readonly connectRules: aws.vpc.SecurityGroupIngressRule[];
  /** Its autoscaling, if it has any. */
  readonly scaling?: EcsScalingResources;
  /** The role with which ECS manages its EBS volumes, if one was made. */
  readonly infrastructureRole?: aws.iam.Role;
  /** How each daemon reaches its tasks. */
  readonly coverage: readonly CoverageRow[];
  /** The daemons that apply to it. */
  readonly daemons: readonly Daemon[];
  /** Its task on Fargate, or the pools that it runs on. */
  readonly targets: readonly Target[];

  constructor(name: string, args: EcsServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:ecs:EcsService", name, args, ecsServiceShape, opts);
    const { scope } = this;
    const plan = planService(scope, args);
    checkServicePlan(scope, plan);
    const { bindings, connect } = plan;
    const { cluster, capacity } = plan.task;

    const task = createPlannedTask(scope, plan.task, plan.hasRules);
    const ownGroupId = task.securityGroup?.id;
    const balancers = createBalancers(scope, bindings, plan.task, ownGroupId ?? capacity.pool?.securityGroupId);
    const ebs = attachEbsVolume(scope, args);
    this.task = task;
    this.loadBalancers = balancers;
    this.infrastructureRole = ebs.role;
    this.connectRules = connect ? admitToServers(scope, args, connect, task) : [];
    this.connectRef = connect && connectRefOf(scope, connect, task);

    const override = args.transform?.service;
    const service = scope.create(
      aws.ecs.Service,
      "",
      {
        ...serviceArgs(name, plan, task, balancers),
        ...(connect && connectArgs(scope, connect, task)),
        volumeConfiguration: ebs.configuration,
      },
      {
        override,
        hasGivenName: args.serviceName !== undefined,
        ignoreChanges: args.scaling && ["desiredCount"],
        dependsOn: [
          ...cluster.dependsOn,
          ...Object.values(balancers).flatMap(prerequisitesOf),
          ...ebs.grants,
          ...this.connectRules,
          ...(connect?.dependsOn ?? []),
        ],
      },
    );
    this.service = service;
    this.scaling = createScaling(scope, args, { clusterName: cluster.name, service, bindings, balancers });

    const { wait = true, timeoutSeconds } = args.deployment ?? {};
    const hasAlarms = plan.deployment.alarms !== undefined;
    const rollout = { service, clusterArn: cluster.arn, task, override, hasAlarms, timeoutSeconds };
    this.deployedRevision = wait ? awaitRollout(scope, rollout) : statedRevision(rollout);

    ({ coverage: this.coverage, daemons: this.daemons, targets: this.targets } = task);
    scope.stateCoverage(this);
    this.finish({ deployedRevision: this.deployedRevision });
  }
}
