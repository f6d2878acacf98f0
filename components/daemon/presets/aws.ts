// What the presets that send to AWS have in common.
import { DEFAULT_RETENTION_DAYS } from "../../base/log-groups";
import { references } from "../references";
import type { PolicyStatement } from "../statements";
import type { DockerSettings } from "../targets/docker";
import type { EksFargateSettings } from "../targets/eks-fargate";

/**
 * Lets a daemon make and write the log groups whose names start with `prefix`. A Fargate task knows the statement by
 * its value, also in the `ref` of an earlier release, and narrows it: see `service-scope.ts`.
 */
export function writeLogs(prefix: string): PolicyStatement {
  return {
    actions: [
      "logs:CreateLogGroup",
      "logs:CreateLogStream",
      "logs:DescribeLogStreams",
      "logs:PutLogEvents",
      "logs:PutRetentionPolicy",
    ],
    resources: [`arn:*:logs:${references.region}:*:log-group:${prefix}*`],
  };
}

/** The start of the log groups that the presets name themselves. */
export const CLUSTER_LOGS = `/longshore/${references.cluster}/`;

/** The start of the log groups of embedded metrics. */
export const METRIC_LOGS = "/longshore/metrics/";

/** The variable that says how long a daemon's log groups keep events. */
export const RETENTION_VARIABLE = "LOG_RETENTION_DAYS";

/** That variable as the presets set it. */
export const DEFAULT_RETENTION: Record<string, string> = { [RETENTION_VARIABLE]: String(DEFAULT_RETENTION_DAYS) };

/** For an output of Fluent Bit, which otherwise drops a chunk after one retry. The waits grow up to 2,000 seconds. */
export const RETRY_LIMIT = { Retry_Limit: "10" } as const;

/** Off on Docker hosts, and ready for `skip: null` with a region and credentials. */
export const NO_ROLE_ON_DOCKER: DockerSettings = {
  skip: "a Docker host has no AWS region or role for it to send with",
  statements: null,
};

/** Off in Fargate pods. */
export const NO_ROLE_IN_PODS: EksFargateSettings = {
  skip: "a sidecar in a Fargate pod has only the application's AWS permissions",
  statements: null,
};
