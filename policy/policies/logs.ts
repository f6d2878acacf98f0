import { z } from "zod";
import { isOpenEnded, refusedRetention, retentionOf, whyOutOfReach } from "../../components/base/log-groups";
import type { Problem } from "../../components/base/problem";
import { type Policy, policy, violation } from "../policy";
import type { Value } from "../value";
import { type Container, workloadOf } from "../workloads";

const FOR_EVER = "makes a log group with no retention.";
const KEEPS_FOR_EVER = "keeps logs for ever. Give a number of days.";

function tooBrief(days: unknown, setting: Value, minimumDays: number): Problem[] {
  return violation(Number(days) < minimumDays, setting, `is ${days}. Keep logs for at least ${minimumDays} days.`);
}

/** What is wrong with the retention that an agent is told to give its group. */
function agentProblems(setting: Value, text: string, minimumDays: number): Problem[] {
  const days = retentionOf(text);
  if (days === undefined) return violation(true, setting, refusedRetention(text));
  return days === 0 ? violation(true, setting, KEEPS_FOR_EVER) : tooBrief(days, setting, minimumDays);
}

/** One group of a daemon's `LogRetention`. A setting that reaches only a new group is not a pass. */
function retainedProblems(group: Value, minimumDays: number): Problem[] {
  const setting = group.at("retentionDays");
  const [name, region, roleArn] = ["name", "region", "roleArn"].map((field) => group.at(field).raw as string);
  const { text } = setting;
  if (text === undefined) return [];
  if (isOpenEnded(text) || whyOutOfReach({ name, region, roleArn })) setting.cannotEvaluate(setting.path);
  return isOpenEnded(text) ? [] : agentProblems(setting, text, minimumDays);
}

/** The groups that Docker's driver or Fluent Bit makes at run time, which no resource shows. */
function madeGroupProblems(options: Value, containers: readonly Container[], minimumDays: number): Problem[] {
  const [byDriver, byRouter] = [options.at("awslogs-create-group"), options.at("auto_create_group")];
  if (byDriver.isTrue) return violation(true, byDriver, `${FOR_EVER} Declare the group instead.`);
  if (!/^(true|on|yes)$/i.test(byRouter.text ?? "")) return [];
  const retention = options.at("log_retention_days");
  if (retention.isAbsent) return violation(true, byRouter, `${FOR_EVER} Add log_retention_days, or declare the group.`);
  const [, name] = /^\$\{(\w+)\}$/.exec(retention.text ?? "") ?? [];
  // Only the router reads the variable. Another container's of that name has no effect.
  const routers = containers.filter(({ source }) => source.at("firelensConfiguration").raw !== undefined);
  const readers = routers.length > 0 ? routers : containers;
  const variable = name && readers.flatMap(({ variables }) => variables()).find((it) => it.name === name);
  const setting = variable ? variable.source : retention;
  const { text } = setting;
  // Facts leave a variable's value empty.
  if (text && !isOpenEnded(text)) return agentProblems(setting, text, minimumDays);
  retention.cannotEvaluate(retention.path);
  return [];
}

export const logRetention: Policy = policy({
  id: "log-retention",
  description: "Every log group has a retention, of at least the configured length.",
  settings: { minimumDays: z.int().min(1).default(1) },
  check(subject, { minimumDays }) {
    const { type, props } = subject;
    if (type === "aws:cloudwatch/logGroup:LogGroup") {
      // A group of this class only passes events on, and its retention cannot be set.
      if (props.at("logGroupClass").raw === "DELIVERY") return [];
      const retention = props.at("retentionInDays");
      if (retention.isAbsent || retention.known === 0) return violation(true, retention, KEEPS_FOR_EVER);
      return tooBrief(retention.known, retention, minimumDays);
    }
    if (type === "pulumi-nodejs:dynamic/longshore:LogRetention") {
      return props.at("groups").items.flatMap((group) => retainedProblems(group, minimumDays));
    }
    if (!type.startsWith("aws:ecs/")) return [];
    const containers = workloadOf(subject).containers();
    return [props.at("serviceConnectConfiguration"), ...containers.map(({ source }) => source)].flatMap((logger) =>
      madeGroupProblems(logger.at("logConfiguration", "options"), containers, minimumDays),
    );
  },
});

export const controlPlaneLogs: Policy = policy({
  id: "control-plane-logs",
  description: "EKS control planes write the configured logs.",
  settings: {
    types: z
      .array(z.enum(["api", "audit", "authenticator", "controllerManager", "scheduler"]))
      .default(["api", "authenticator"]),
  },
  check({ type, props }, { types }) {
    if (type !== "aws:eks/cluster:Cluster") return [];
    const enabled = props.at("enabledClusterLogTypes");
    const isWhole = enabled.isAbsent || (Array.isArray(enabled.raw) && enabled.texts.length === enabled.raw.length);
    const missing = types.filter((wanted) => !enabled.texts.includes(wanted));
    return violation(isWhole && missing.length > 0, enabled, `lacks ${missing.join(", ")}. Turn these logs on.`);
  },
});
