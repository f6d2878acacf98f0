import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { run } from "../../base/rule";
import { Component } from "../../core/component";
import { derive } from "../../core/derive";
import { createRole, type GrantedRole } from "../../core/iam";
import { accountOf } from "../../core/lookups";
import { autoName } from "../../core/names";
import type { Scope } from "../../core/scope";
import type { CoverageRow, Covered, Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { PolicyStatement } from "../../daemon/statements";
import type { ClusterDescription } from "../placement/description";
import { type ClusterTaskPlan, launchOf, launchPath, launchRequest } from "../task/launch";
import { checkPlan, planTask } from "../task/plan";
import { createPlannedTask, type EcsTask } from "../task/task";
import { type EcsScheduleArgs, ecsScheduleShape } from "./args";
import { TIMING_RULES } from "./rules";

function createSchedulerRole(
  scope: Scope,
  args: EcsScheduleArgs,
  cluster: ClusterDescription,
  task: EcsTask,
): GrantedRole {
  const { taskRoleArn, executionRoleArn } = task.request;
  const statements: PolicyStatement[] = [
    {
      actions: ["ecs:RunTask"],
      // Every revision, so that no run is refused between the update of this policy and that of the schedule.
      resources: [task.arn.apply((arn) => arn.replace(/:\d+$/, ":*"))],
      conditions: { ArnEquals: { "ecs:cluster": cluster.arn } },
    },
    {
      actions: ["ecs:TagResource"],
      resources: [derive(cluster.arn, (arn) => `${arn.replace(":cluster/", ":task/")}/*`)],
      conditions: { StringEquals: { "ecs:CreateAction": "RunTask" } },
    },
    {
      actions: ["iam:PassRole"],
      resources: [taskRoleArn, executionRoleArn] as pulumi.Input<string>[],
      conditions: { StringEquals: { "iam:PassedToService": "ecs-tasks.amazonaws.com" } },
    },
    ...(args.deadLetterQueueArn ? [{ actions: ["sqs:SendMessage"], resources: [args.deadLetterQueueArn] }] : []),
  ];
  const conditions = { StringEquals: { "aws:SourceAccount": accountOf(scope) } };
  return createRole(scope, "scheduler", {
    trust: [{ principal: { Service: "scheduler.amazonaws.com" }, conditions }],
    statements,
    override: args.transform?.schedulerRole,
    policyOverride: args.transform?.schedulerPolicy,
  });
}

function scheduleArgs(
  name: string,
  args: EcsScheduleArgs,
  plan: ClusterTaskPlan,
  task: EcsTask,
  role: aws.iam.Role,
): aws.scheduler.ScheduleArgs {
  const {
    timeZone = "UTC",
    enabled = true,
    taskCount = 1,
    retries = 3,
    flexibleWindowMinutes,
    deadLetterQueueArn,
  } = args;
  const { launchType, strategy } = launchOf(plan);
  return {
    ...autoName(name, 64, /[^\w.-]/g),
    scheduleExpression: args.schedule,
    scheduleExpressionTimezone: timeZone,
    state: derive(enabled, (isOn) => (isOn ? "ENABLED" : "DISABLED")),
    flexibleTimeWindow: {
      mode: flexibleWindowMinutes === undefined ? "OFF" : "FLEXIBLE",
      maximumWindowInMinutes: flexibleWindowMinutes,
    },
    target: {
      arn: plan.cluster.arn,
      roleArn: role.arn,
      retryPolicy: { maximumRetryAttempts: retries },
      deadLetterConfig: deadLetterQueueArn === undefined ? undefined : { arn: deadLetterQueueArn },
      ecsParameters: {
        taskDefinitionArn: task.arn,
        taskCount,
        launchType,
        capacityProviderStrategies: strategy,
        platformVersion: args.platformVersion,
        networkConfiguration: task.networkConfiguration,
        enableExecuteCommand: plan.exec,
        enableEcsManagedTags: true,
        propagateTags: "TASK_DEFINITION",
      },
    },
  };
}

/** A task that EventBridge Scheduler runs by cron, by rate or once. */
export class EcsSchedule extends Component implements Covered {
  /** The schedule. */
  readonly schedule: aws.scheduler.Schedule;
  /** The role with which the scheduler runs the task. */
  readonly schedulerRole: aws.iam.Role;
  /** Its task definition, roles, log group and security group. */
  readonly task: EcsTask;
  /** How each daemon reaches its tasks. */
  readonly coverage: readonly CoverageRow[];
  /** The daemons that apply to it. */
  readonly daemons: readonly Daemon[];
  /** Its task on Fargate, or the pools that it runs on. */
  readonly targets: readonly Target[];

  constructor(name: string, args: EcsScheduleArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:ecs:EcsSchedule", name, args, ecsScheduleShape, opts);
    const { scope } = this;
    const { schedule, timeZone, taskCount, flexibleWindowMinutes, retries, platformVersion } = args;
    const plan = planTask(scope, args) as ClusterTaskPlan;
    // RunTask limits capacity and networking as CreateService does.
    checkPlan(scope, plan, {
      request: { ...launchRequest(plan, false), platformVersion },
      pathOf: launchPath,
      settings: { schedule, timeZone, taskCount, flexibleWindowMinutes, retries },
      check: (timing) => run(TIMING_RULES, timing),
    });

    this.task = createPlannedTask(scope, plan);
    const { role, grants } = createSchedulerRole(scope, args, plan.cluster, this.task);
    this.schedulerRole = role;
    this.schedule = scope.create(aws.scheduler.Schedule, "", scheduleArgs(name, args, plan, this.task, role), {
      override: args.transform?.schedule,
      dependsOn: [...plan.cluster.dependsOn, ...grants],
    });

    ({ coverage: this.coverage, daemons: this.daemons, targets: this.targets } = this.task);
    scope.stateCoverage(this);
    this.finish({ arn: this.schedule.arn });
  }
}
