// For a service whose revisions something else deploys: which of its deployments an update has to answer for.
import { type DeploymentState, isRestored, judgeRollout, primaryOf, ROLLBACK, type ServiceState } from "./verdict";

/** AWS refuses a request from a clock that is further off than this. */
const MOST_CLOCK_SKEW = 300_000;

/** The deployment that serves: the primary one once it is done or ECS has returned to it, and until then an earlier one. */
export function servingDeployment(state: ServiceState): DeploymentState | undefined {
  const primary = primaryOf(state);
  if (judgeRollout(state, undefined).outcome === "done") return primary;
  if (primary && isRestored(state)) return primary.runningCount > 0 || primary.desiredCount === 0 ? primary : undefined;
  return state.deployments.find(({ status, runningCount }) => status === "ACTIVE" && runningCount > 0);
}

/** Whether an update that ran from `start` to `end` may have begun a deployment. Pulumi does not tell a program. */
export function hasBegunBetween({ deployments, events = [] }: ServiceState, start: number, end: number): boolean {
  // Of a deployment that has been rolled back and is no longer listed, only the events tell.
  const rollbacks = deployments.length > 1 ? [] : events.filter(({ message }) => ROLLBACK.test(message));
  // The provider gives whole seconds.
  const from = start - (start % 1000);
  return [...deployments, ...rollbacks]
    .map(({ createdAt }) => Date.parse(createdAt))
    .some((time) => time >= from && time <= end + MOST_CLOCK_SKEW);
}
