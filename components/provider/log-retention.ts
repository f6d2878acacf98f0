// Sets the retention of log groups that exist. Agents create missing groups themselves, and nothing here deletes one.
// Failures are only warnings, because the deployment's identity may have no access to these groups.
import type { CloudWatchLogs, LogGroup } from "@aws-sdk/client-cloudwatch-logs";
import {
  type AgentLogGroup,
  DEFAULT_RETENTION_DAYS,
  isOpenEnded,
  refusedRetention,
  retentionOf,
  whyOutOfReach,
} from "../base/log-groups";
import { type AwsIdentity, clientConfigOf } from "./aws-identity";
import { changedFields, hasUnknown, type ResourceKind } from "./kind";
import { sentenceOf, warn } from "./report";

interface Group extends AgentLogGroup {
  /** Set by `check` where the group has another retention, so that an update that failed is tried again. */
  isOutdated?: boolean;
}

interface State {
  groups: Group[];
}

interface Inputs extends State {
  aws?: AwsIdentity;
}

const DAY = 86_400_000;
const TIMEOUTS = { connectionTimeout: 5000, socketTimeout: 15_000 };

/** A retention as a number to compare. A group with none keeps its events for ever. */
const lengthOf = (days: number | undefined): number => days || Number.POSITIVE_INFINITY;
const spanOf = (days: number | undefined): string => (days ? `for ${days} days` : "for ever");
const isSame = (a: Group, b: Group): boolean => a.name === b.name && a.region === b.region;

async function clientOf(aws: AwsIdentity | undefined, group: Group): Promise<CloudWatchLogs> {
  const reason = whyOutOfReach(group);
  if (reason) throw new Error(reason);
  const sdk: typeof import("@aws-sdk/client-cloudwatch-logs") = require("@aws-sdk/client-cloudwatch-logs");
  return new sdk.CloudWatchLogs({
    ...(await clientConfigOf(aws ?? {}, "logs", group.region)),
    requestHandler: TIMEOUTS,
  });
}

function cliCommand({ name, region }: Group, days: number): string {
  const group = `--region ${region} --log-group-name '${name.replaceAll("'", "'\\''")}'`;
  if (days === 0) return `aws logs delete-retention-policy ${group}`;
  return `aws logs put-retention-policy ${group} --retention-in-days ${days}`;
}

function warnOfFailure(group: Group, days: number, action: string, error: unknown): void {
  const fix = whyOutOfReach(group) ? "Run" : `Allow the deployment ${action}, or run`;
  const reason = sentenceOf(error);
  warn(
    `If the log group ${group.name} exists, it may not keep events ${spanOf(days)}: ${reason} ${fix}: ${cliCommand(group, days)}`,
  );
}

/** The group of exactly this name comes first among those that start with it. */
async function find(aws: AwsIdentity | undefined, group: Group): Promise<LogGroup | undefined> {
  const { logGroups = [] } = await (await clientOf(aws, group)).describeLogGroups({ logGroupNamePrefix: group.name });
  return logGroups.find(({ logGroupName }) => logGroupName === group.name);
}

/** Whether someone has chosen to keep events longer than the default. `before` is what the program last asked for. */
function isKeptLonger({ retentionInDays, creationTime = 0 }: LogGroup, before: number | undefined): boolean {
  if (before !== undefined && lengthOf(before) === lengthOf(retentionInDays)) return false;
  if (retentionInDays === undefined) return Date.now() - creationTime > DEFAULT_RETENTION_DAYS * DAY;
  return retentionInDays > DEFAULT_RETENTION_DAYS;
}

/** Whether the group's retention must change to `days`. Warns if the change discards events. */
async function isOutdated(aws: Inputs["aws"], group: Group, days: number, before?: number): Promise<boolean> {
  const isDefault = days === DEFAULT_RETENTION_DAYS;
  let found: LogGroup | undefined;
  try {
    found = await find(aws, group);
  } catch (error) {
    const isChanged = days !== (before ?? DEFAULT_RETENTION_DAYS);
    if (isChanged || !isDefault) warnOfFailure(group, days, "logs:DescribeLogGroups", error);
    if (!isChanged || whyOutOfReach(group)) return false;
    if (days > 0) warn(`The log group ${group.name} will lose any events that are older than ${days} days.`);
    return true;
  }
  if (found === undefined || lengthOf(found.retentionInDays) === lengthOf(days)) return false;
  const keeps = `The log group ${group.name} keeps events ${spanOf(found.retentionInDays)}`;
  if (isDefault && isKeptLonger(found, before)) {
    warn(
      `${keeps}, which the default of ${days} does not shorten. Set LOG_RETENTION_DAYS to match, or run: ${cliCommand(group, days)}`,
    );
    return false;
  }
  if (lengthOf(days) < lengthOf(found.retentionInDays)) warn(`${keeps}, and will lose those older than ${days} days.`);
  return true;
}

/** The longest that any of `groups` asks for `group`, since pools that share a group may differ. */
function daysFor(group: Group, groups: readonly Group[]): number | undefined {
  const asked = groups.filter((other) => isSame(other, group)).flatMap((it) => retentionOf(it.retentionDays) ?? []);
  return asked.includes(0) ? 0 : asked.sort((a, b) => a - b).at(-1);
}

async function checked(group: Group, { groups, aws }: Inputs, previous: readonly Group[]): Promise<Group> {
  if (hasUnknown([group, aws]) || isOpenEnded(group.retentionDays)) return group;
  if (retentionOf(group.retentionDays) === undefined) {
    warn(`The retention of the log group ${group.name} ${refusedRetention(group.retentionDays)}`);
  }
  const days = daysFor(group, groups);
  if (days === undefined || groups.find((other) => isSame(other, group)) !== group) return group;
  return (await isOutdated(aws, group, days, daysFor(group, previous))) ? { ...group, isOutdated: true } : group;
}

const stateOf = ({ groups }: State): State => ({ groups: groups.map(({ isOutdated, ...group }) => group) });

async function apply(inputs: Inputs): Promise<State> {
  for (const group of inputs.groups) {
    const days = group.isOutdated ? daysFor(group, inputs.groups) : undefined;
    if (days === undefined) continue;
    try {
      const client = await clientOf(inputs.aws, group);
      if (days === 0) await client.deleteRetentionPolicy({ logGroupName: group.name });
      else await client.putRetentionPolicy({ logGroupName: group.name, retentionInDays: days });
    } catch (error) {
      if (error instanceof Error && error.name === "ResourceNotFoundException") continue;
      warnOfFailure(group, days, days === 0 ? "logs:DeleteRetentionPolicy" : "logs:PutRetentionPolicy", error);
    }
  }
  return stateOf(inputs);
}

/** The retention of the log groups that a daemon makes. */
export const logRetention: ResourceKind<Inputs, State> = {
  async check(inputs, previous) {
    if (!Array.isArray(inputs.groups)) return {};
    const before = Array.isArray(previous.groups) ? previous.groups : [];
    return { inputs: { ...inputs, groups: await Promise.all(inputs.groups.map((it) => checked(it, inputs, before))) } };
  },
  // State holds no `isOutdated`, so a group that has it differs.
  diff: async (state, inputs) => ({ updates: changedFields<State>(state, inputs, ["groups"]), replaces: [] }),
  create: async (inputs) => ({ id: "log-retention", state: await apply(inputs) }),
  // `check` looks at the groups in every run.
  read: async (state) => state,
  update: (_state, inputs) => apply(inputs),
  async delete() {},
};
