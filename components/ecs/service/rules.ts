import type { RuleInfo } from "../../base/rule";

export const ECS_SERVICE_RULES = {
  providerLacksField: {
    id: "provider-lacks-field",
    severity: "error",
    summary: "A task definition has no field that the AWS provider cannot send.",
    source: "@pulumi/aws, ecs.TaskDefinitionArgs",
  },
  archiveArchitecture: {
    id: "archive-architecture",
    severity: "error",
    summary: "A container's image archive is for the processor that its task runs on.",
    source: "ECS guide, ecs-arm64",
  },
  taskSizeRaised: {
    id: "task-size-raised",
    severity: "warning",
    summary: "The size in a task definition file also holds the sidecars, or else it is raised.",
    source: "ECS guide, task-cpu-memory-error",
  },
  logGroupMustExist: {
    id: "log-group-must-exist",
    severity: "warning",
    summary: "A log group that a container names exists, or the execution role may create it.",
    source: "ECS API, LogConfiguration.options",
  },
  logGroupRetention: {
    id: "log-group-without-retention",
    severity: "warning",
    summary: "A log group that a container names is not left for ECS to create, which gives it no retention.",
    source: "ECS API, LogConfiguration.options",
  },
  executionPolicySize: {
    id: "execution-policy-size",
    severity: "error",
    summary: "The grants for a task's secrets fit the 10,240 characters that IAM allows a role's inline policies.",
    source: "IAM guide, reference_iam-quotas",
  },
  taskWithoutRoute: {
    id: "task-without-route",
    severity: "warning",
    summary: "A Fargate task has a NAT gateway, ECR endpoints or a public address to pull its images through.",
    source: "ECS guide, task_cannot_pull_image",
  },
  targetHealthCheck: {
    id: "target-health-check",
    severity: "error",
    summary: "A target group checks every 5-300 s, waits 2-120 s but less than that, and has thresholds of 2-10.",
    source: "ELBv2 API, CreateTargetGroup; aws/aws-cdk#29062",
  },
  balancerProtocol: {
    id: "balancer-protocol",
    severity: "error",
    summary: "UDP needs a network load balancer with no certificate, and gRPC on an application one needs HTTPS.",
    source: "ELBv2 API, CreateListener; ALB guide, load-balancer-target-groups",
  },
  balancerSubnets: {
    id: "balancer-subnets",
    severity: "error",
    summary: "An application load balancer has subnets in at least two zones.",
    source: "ELBv2 API, CreateLoadBalancer.Subnets",
  },
  listenerRuleLimits: {
    id: "listener-rule-limits",
    severity: "error",
    summary: "A listener rule has a priority of 1-50000, and at most five hosts and paths.",
    source: "ELBv2 API, CreateRule; ALB guide, load-balancer-limits",
  },
  scheduleExpression: {
    id: "schedule-expression",
    severity: "error",
    summary: "A schedule is a valid cron, rate or at expression of EventBridge Scheduler.",
    source: "EventBridge Scheduler guide, schedule-types",
  },
  scheduleTimeZone: {
    id: "schedule-time-zone",
    severity: "error",
    summary: "A schedule's time zone is in the IANA database.",
    source: "EventBridge Scheduler guide, schedule-types",
  },
  scheduleLimits: {
    id: "schedule-limits",
    severity: "error",
    summary: "A schedule starts 1-10 tasks, retries 0-185 times, and has a window of 1-1440 minutes.",
    source: "EventBridge Scheduler API, EcsParameters, RetryPolicy and FlexibleTimeWindow",
  },
} as const satisfies Record<string, RuleInfo>;
