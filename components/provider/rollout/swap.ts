// Puts a new container in the place of the previous one, and the previous one back if the new one fails.
// Any step may be the last before a crash, so each is safe to repeat.
import { listClaims } from "../claims";
import { type Engine, EngineError } from "../engine";
import {
  type Container,
  inspectContainer,
  isUp,
  renameContainer,
  setRestartPolicy,
  startContainer,
  stopContainer,
} from "../engine/containers";
import { fallBackOn } from "./fallback";
import { type RolloutInputs, SETTINGS_LABEL } from "./settings";
import { type Expectation, failureDetails, watch } from "./watch";

/** Docker too counts a container as started once it has run this long. */
const STEADY_SECONDS = 10;
/** Other policies would start a stopped container again after a reboot, beside the one that should run. */
const NO_RESTART = { Name: "no" };

const parkedName = (name: string, why: string, { Id }: Container): string => `${name}-${why}-${Id.slice(0, 12)}`;

/** The container that `next` takes over from. `knownId` is the one that this resource started last. */
async function previousOf(
  engine: Engine,
  inputs: RolloutInputs,
  next: Container,
  knownId?: string,
): Promise<Container | undefined> {
  const { name, owner } = inputs;
  const named = await inspectContainer(engine, name);
  if (named?.Name !== `/${name}` || named.Id === next.Id) {
    const parked = await inspectContainer(engine, parkedName(name, "before", next));
    // The daemon's container may have had another name.
    return parked ?? (knownId === undefined || knownId === next.Id ? undefined : inspectContainer(engine, knownId));
  }
  const isUnclaimed = (await listClaims(engine, named.Id)).every(({ holder }) => holder === owner);
  if (named.Id === knownId || (isUnclaimed && named.Config.Labels?.[SETTINGS_LABEL])) return named;
  throw new Error(
    `The name ${name} on ${engine.label} is taken by a container of something else, which is left alone. Rename the ` +
      "daemon or remove that container. If the daemon has moved from another component, give it an alias.",
  );
}

/** Why the container does not run as expected, if it does not. */
async function startAndWatch(engine: Engine, id: string, expected: Expectation): Promise<string | undefined> {
  try {
    await startContainer(engine, id);
  } catch (error) {
    if (error instanceof EngineError) return `could not be started: ${error.message}`;
    throw error;
  }
  return expected.waitSeconds > 0 ? watch(engine, id, expected) : undefined;
}

async function rollBack(
  engine: Engine,
  inputs: RolloutInputs,
  failed: Container,
  previous: Container,
): Promise<string> {
  const { name, waitSeconds } = inputs;
  await stopContainer(engine, failed);
  await setRestartPolicy(engine, failed.Id, NO_RESTART);
  await renameContainer(engine, failed.Id, parkedName(name, "failed", failed));
  await renameContainer(
    engine,
    previous.Id,
    previous.Name.startsWith(`/${name}-before-`) ? name : previous.Name.slice(1),
  );
  const awaitsHealth = previous.State.Health?.Status === "healthy";
  const fault = await startAndWatch(engine, previous.Id, { waitSeconds, steadySeconds: 0, awaitsHealth });
  const outcome = fault === undefined ? "runs again" : `was started again, and ${fault}`;
  return `The previous container ${outcome}. The failed one is stopped, as ${parkedName(name, "failed", failed)}.`;
}

/** Makes `next` the running container of its name, or throws with the reason. */
export async function swapIn(
  engine: Engine,
  inputs: RolloutInputs,
  next: Container,
  knownId?: string,
): Promise<Container | undefined> {
  const { name, restart, maxRetryCount, waitSeconds, awaitsHealth, secretVariables } = inputs;
  // If `next` was rolled out before, any earlier container is only waiting for Pulumi to delete it.
  const previous =
    knownId === next.Id && next.Name === `/${name}` ? undefined : await previousOf(engine, inputs, next, knownId);
  if (previous) {
    // Both containers need the same ports and sockets. Docker also cannot rename one that is waiting to restart.
    await stopContainer(engine, previous);
    await renameContainer(engine, previous.Id, parkedName(name, "before", next));
  }
  if (!isUp(next) || (awaitsHealth && next.State.Health?.Status === "unhealthy")) await stopContainer(engine, next);
  await renameContainer(engine, next.Id, name);
  if (restart !== undefined && next.HostConfig.RestartPolicy?.Name !== restart) {
    await setRestartPolicy(engine, next.Id, { Name: restart, MaximumRetryCount: maxRetryCount });
  }

  const steadySeconds = Math.min(STEADY_SECONDS, waitSeconds);
  const fault = await startAndWatch(engine, next.Id, { waitSeconds, steadySeconds, awaitsHealth });
  if (fault === undefined) {
    if (previous) await setRestartPolicy(engine, previous.Id, NO_RESTART);
    return previous;
  }
  if (previous) fallBackOn(previous.Id);
  const details = await failureDetails(engine, next.Id, secretVariables);
  const outcome = previous
    ? await rollBack(engine, inputs, next, previous)
    : "There is no previous container to go back to.";
  throw new Error([`The container ${name} on ${engine.label} ${fault}.`, ...details, outcome].join("\n"));
}
