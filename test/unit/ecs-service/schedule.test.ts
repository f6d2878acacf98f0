import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { run as runRules } from "../../../components/base/rule";
import { EcsSchedule } from "../../../components/ecs";
import { TIMING_RULES } from "../../../components/ecs/schedule/rules";
import { deploy, refusal } from "../support/deploy";
import { ACCOUNT, cluster, containersOf, grantsOf, network, statementsOf, taskOf } from "./support";

const REVISION = `arn:aws:ecs:us-east-1:${ACCOUNT}:task-definition/job:7`;
const outputs = { "aws:ecs/taskDefinition:TaskDefinition": () => ({ arn: REVISION }) };
const schedule = (args: any) => () =>
  new EcsSchedule("job", {
    cluster,
    daemons: [],
    schedule: "cron(0 3 * * ? *)",
    containers: [{ name: "job", image: "job:1" }],
    ...args,
  });

describe("an ECS schedule", () => {
  it("runs the task's revision by cron, in a time zone, with its sidecars", async () => {
    const run = await deploy(schedule({ timeZone: "Europe/Berlin", daemons: [{ name: "agent", image: "agent:1" }] }), {
      outputs,
    });
    const { scheduleExpression, scheduleExpressionTimezone, state, target } = run.one(
      "scheduler/schedule:Schedule",
      "job",
    ).inputs;
    assert.deepEqual(
      [scheduleExpression, scheduleExpressionTimezone, state],
      ["cron(0 3 * * ? *)", "Europe/Berlin", "ENABLED"],
    );
    const { taskDefinitionArn, launchType, networkConfiguration } = target.ecsParameters;
    assert.deepEqual(
      [target.arn, taskDefinitionArn, launchType, networkConfiguration.subnets],
      [cluster.arn, REVISION, "FARGATE", network.privateSubnetIds],
    );
    assert.deepEqual([containersOf(run, "job").length, run.result.coverage[0]!.via], [2, "sidecar"]);
  });

  it("has a role that can run only this family on this cluster", async () => {
    const run = await deploy(schedule({}), { outputs });
    const [trust] = JSON.parse(run.one("Role", "job-scheduler").inputs.assumeRolePolicy).Statement;
    assert.deepEqual(
      [trust.Principal, trust.Condition],
      [{ Service: "scheduler.amazonaws.com" }, { StringEquals: { "aws:SourceAccount": ACCOUNT } }],
    );
    const { taskRoleArn, executionRoleArn } = taskOf(run, "job");
    assert.deepEqual(grantsOf(run, "job-scheduler"), {
      "ecs:RunTask": [REVISION.replace(":7", ":*")],
      "ecs:TagResource": [`arn:aws:ecs:us-east-1:${ACCOUNT}:task/apps/*`],
      "iam:PassRole": [taskRoleArn, executionRoleArn],
    });
    assert.deepEqual(statementsOf(run, "job-scheduler")[0].Condition, { ArnEquals: { "ecs:cluster": cluster.arn } });
    assert.ok(run.one("scheduler/schedule:Schedule").dependencies.includes(run.one("RolePolicy", "job-scheduler").urn));
  });

  it("passes a role that is given by name, and sends failures to a queue", async () => {
    const args = {
      runOn: "general",
      taskRole: { arn: "legacy" },
      deadLetterQueueArn: "queue",
      flexibleWindowMinutes: 5,
      enabled: pulumi.output(false),
    };
    const run = await deploy(schedule(args), { outputs });
    const grants = grantsOf(run, "job-scheduler");
    assert.deepEqual(
      [grants["iam:PassRole"]![0], grants["sqs:SendMessage"]],
      [`arn:aws:iam::${ACCOUNT}:role/legacy`, ["queue"]],
    );
    const { state, flexibleTimeWindow, target } = run.one("scheduler/schedule:Schedule").inputs;
    assert.deepEqual(
      [state, flexibleTimeWindow, target.deadLetterConfig],
      ["DISABLED", { mode: "FLEXIBLE", maximumWindowInMinutes: 5 }, { arn: "queue" }],
    );
    assert.deepEqual(
      [target.ecsParameters.launchType, target.ecsParameters.capacityProviderStrategies[0].capacityProvider],
      [undefined, "general-provider"],
    );
  });

  it("fails in preview with all that the scheduler would refuse", async () => {
    const message = await refusal(schedule({ schedule: "cron(0 3 * * *)", timeZone: "Europe/Berlinn", taskCount: 11 }));
    assert.match(message, /^EcsSchedule "job" has 3 problems/);
    assert.match(message, /schedule: .* has 5 fields, and needs 6.*\[schedule-expression\]/);
    assert.match(message, /timeZone: "Europe\/Berlinn" is not a time zone.*\[schedule-time-zone\]/);
    assert.match(message, /taskCount: is 11\. Use 1 to 10\. \[schedule-limits\]/);
  });

  it("knows the scheduler's expressions", () => {
    const crons = [
      "0/15 * * * ? *",
      "*/5 8-17 ? * MON-FRI *",
      "15 10 ? * 6L 2030-2031",
      "0 8 L * ? *",
      "0 8 3W jan,JUL ? *",
      "0 8 ? * 3#2 *",
      "0 20-2 ? * FRI-MON *",
    ];
    const valid = [
      ...crons.map((cron) => `cron(${cron})`),
      "rate(1 minute)",
      "rate(1 hours)",
      "rate(30 days)",
      "at(2032-02-29T08:00:00)",
    ];
    const invalid = [
      "0 3 * * *",
      "cron(0 3 * * * *)",
      "cron(0 3 ? * ? *)",
      "cron(60 3 * * ? *)",
      "cron(0 3 ? * 0 *)",
      "cron(? 3 * * ? *)",
      "cron(0, 3 * * ? *)",
      "rate(0 minutes)",
      "rate(30 seconds)",
      "rate(1.5 hours)",
      "at(2031-02-29T08:00:00)",
      "at(2030-01-01T08:00:00Z)",
    ];
    const isValid = (expression: string) => runRules(TIMING_RULES, { schedule: expression }).length === 0;
    assert.deepEqual([...valid, ...invalid].filter(isValid), valid);
  });
});
