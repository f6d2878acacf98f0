// How a task is launched, which services and schedules say in the same words.

import type { Input } from "@pulumi/pulumi";
import { UNKNOWN } from "../../base/unknown";
import type { ClusterDescription } from "../placement/description";
import { hasOwnGroup } from "./network";
import { subnetsOf } from "./placement";
import type { TaskPlan } from "./plan";

/** The plan of a task whose arguments require a cluster. */
export type ClusterTaskPlan = TaskPlan & { cluster: ClusterDescription };

/** One item of a capacity provider strategy. */
export interface StrategyItem {
  capacityProvider: Input<string>;
  weight: number;
  base?: Input<number>;
}

/** A launch type or a strategy: ECS takes one of the two, and with neither the cluster's default would decide. */
export function launchOf(
  { capacity }: TaskPlan,
  onDemandBase?: Input<number>,
): { launchType?: string; strategy?: StrategyItem[] } {
  if (capacity.provider === undefined) return { launchType: capacity.launchType };
  const onDemand = onDemandBase === undefined ? [] : [{ capacityProvider: "FARGATE", weight: 0, base: onDemandBase }];
  return { strategy: [...onDemand, { capacityProvider: capacity.provider, weight: 1 }] };
}

/** The fields of `CreateService` that the task's own arguments decide, for the rules. */
export function launchRequest(plan: ClusterTaskPlan, hasRules: boolean, onDemandBase?: Input<number>): object {
  const { args, cluster, request, exec } = plan;
  const { launchType, strategy } = launchOf(plan, onDemandBase);
  const awsvpcConfiguration = {
    subnets: subnetsOf(args, cluster),
    securityGroups: [...(hasOwnGroup(args, hasRules) ? [UNKNOWN] : []), ...(args.securityGroupIds ?? [])],
    assignPublicIp: args.assignPublicIp ? "ENABLED" : "DISABLED",
  };
  return {
    serviceName: UNKNOWN,
    taskDefinition: UNKNOWN,
    desiredCount: 1,
    launchType,
    capacityProviderStrategy: strategy,
    networkConfiguration: request.networkMode === "awsvpc" ? { awsvpcConfiguration } : undefined,
    enableExecuteCommand: exec,
  };
}

const LAUNCH_PATHS: readonly [RegExp, string][] = [
  [/^capacityProviderStrategy\[\d+\]\.base/, "onDemandBase"],
  [/^(launchType|capacityProviderStrategy).*/s, "runOn"],
  [/^networkConfiguration\.awsvpcConfiguration\.subnets/, "subnetIds"],
  [/^networkConfiguration\.awsvpcConfiguration\.securityGroups.*/s, "securityGroupIds"],
  [/^networkConfiguration\.awsvpcConfiguration\.assignPublicIp/, "assignPublicIp"],
  [/^networkConfiguration.*/s, "networkMode"],
  [/^enableExecuteCommand/, "exec"],
];

/** `path` with the first of `renames` that matches applied, or else with one of those for `launchRequest`. */
export function launchPath(path: string, renames: readonly [RegExp, string][] = []): string {
  const rename = [...renames, ...LAUNCH_PATHS].find(([pattern]) => pattern.test(path));
  return rename ? path.replace(...rename) : path;
}
