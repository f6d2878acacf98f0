import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../../core/scope";
import { derive } from "../../core/settle";
import { fallbackName } from "../names";
import type { EcsServiceArgs } from "./args";
import type { EcsLoadBalancerResources } from "./balancers";
import { type Binding, countsRequests } from "./bindings";

const DEFAULT_CPU_PERCENT = 70;

/** What scales a service. */
export interface EcsScalingResources {
  /** The service, as Application Auto Scaling knows it. */
  target: aws.appautoscaling.Target;
  /** The policies: `cpu`, `memory` and `requests-<load balancer>`. */
  policies: Record<string, aws.appautoscaling.Policy>;
}

/** `app/<name>/<id>/targetgroup/<name>/<id>`, by which CloudWatch knows a target group's requests. */
function requestLabel(
  { balancer }: Binding,
  { loadBalancer, targetGroup }: Partial<EcsLoadBalancerResources> = {},
): pulumi.Output<string> {
  const balancerPart =
    balancer.type === "listener"
      ? derive(balancer.listenerArn, (arn) => arn.split("/").slice(1, 4).join("/"))
      : loadBalancer?.arnSuffix;
  return pulumi.interpolate`${balancerPart}/${targetGroup?.arnSuffix}`;
}

/** The service that is scaled. */
export interface Scaled {
  clusterName: pulumi.Input<string>;
  service: aws.ecs.Service;
  bindings: readonly Binding[];
  balancers: Record<string, EcsLoadBalancerResources>;
}

/** Makes the scaling target, and a target-tracking policy for each metric. */
export function createScaling(
  scope: Scope,
  { scaling, transform }: EcsServiceArgs,
  scaled: Scaled,
): EcsScalingResources | undefined {
  if (scaling === undefined) return undefined;
  const { min, max, memoryPercent, requestsPerTask, scaleInCooldown = 300, scaleOutCooldown = 60 } = scaling;
  const { cpuPercent = (memoryPercent ?? requestsPerTask) === undefined ? DEFAULT_CPU_PERCENT : undefined } = scaling;
  const dimension = { serviceNamespace: "ecs", scalableDimension: "ecs:service:DesiredCount" };
  const resourceId = pulumi.interpolate`service/${scaled.clusterName}/${scaled.service.name}`;
  const targetArgs = { ...dimension, resourceId, minCapacity: min, maxCapacity: max, tags: scope.tags };
  const target = scope.create(aws.appautoscaling.Target, "", targetArgs, { override: transform?.scalingTarget });

  const policies: EcsScalingResources["policies"] = {};
  const track = (
    role: string,
    targetValue: pulumi.Input<number> | undefined,
    predefinedMetricType: string,
    resourceLabel?: pulumi.Input<string>,
  ): void => {
    if (targetValue === undefined) return;
    const tracking = {
      predefinedMetricSpecification: { predefinedMetricType, resourceLabel },
      targetValue,
      scaleInCooldown,
      scaleOutCooldown,
    };
    const args = {
      ...dimension,
      name: fallbackName(scope.childName(role)),
      resourceId: target.resourceId,
      policyType: "TargetTrackingScaling",
      targetTrackingScalingPolicyConfiguration: tracking,
    };
    policies[role] = scope.create(aws.appautoscaling.Policy, role, args, { override: transform?.scalingPolicy });
  };
  track("cpu", cpuPercent, "ECSServiceAverageCPUUtilization");
  track("memory", memoryPercent, "ECSServiceAverageMemoryUtilization");
  for (const binding of scaled.bindings.filter(countsRequests)) {
    const label = requestLabel(binding, scaled.balancers[binding.key]);
    track(`requests-${binding.key}`, requestsPerTask, "ALBRequestCountPerTarget", label);
  }
  return { target, policies };
}
