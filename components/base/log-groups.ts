/** The only retentions that CloudWatch Logs takes, in days. */
export const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** How long a log group keeps events if the user has not said. */
export const DEFAULT_RETENTION_DAYS = 30;

/** A log group that an agent makes at run time, in the words of the agent's configuration. */
export interface AgentLogGroup {
  name: string;
  region: string;
  retentionDays: string;
  /** The role that the agent assumes to write it. */
  roleArn?: string;
}

/** The days that an agent's setting stands for, where 0 is for ever. `undefined` if CloudWatch would refuse it. */
export function retentionOf(setting: string): number | undefined {
  const days = Number.parseInt(setting, 10);
  return days === 0 || RETENTIONS.includes(days) ? days : undefined;
}

/** What to say of a setting that `retentionOf` does not take. */
export function refusedRetention(setting: string): string {
  return `is "${setting}", which CloudWatch refuses. Give one of ${RETENTIONS.join(", ")}.`;
}

/** Whether `text` has a variable, placeholder or template that only the running agent can fill in. */
export function isOpenEnded(text: string): boolean {
  return /[${]/.test(text);
}

/** Why a deployment cannot find the group, if it cannot. */
export function whyOutOfReach({ name, region, roleArn }: Partial<AgentLogGroup>): string | undefined {
  if (roleArn) return `the daemon writes it as the role ${roleArn}`;
  return isOpenEnded(`${name}${region}`) ? "its name or region is not known until the daemon runs" : undefined;
}
