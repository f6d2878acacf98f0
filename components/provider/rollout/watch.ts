// Watches a container that has just started, and says what went wrong with it.
import { setTimeout as sleep } from "node:timers/promises";
import { type Engine, EngineError } from "../engine";
import { type Container, hasFinished, inspectContainer, isUp } from "../engine/containers";
import { warn } from "../report";

const POLL_MS = 250;
const LOG_LINES = 20;
const LONGEST_LINE = 500;

export interface Expectation {
  /** How long the container has to start running steadily. Until then it may restart or be unhealthy. */
  waitSeconds: number;
  /** How long it must run without a restart to count as steady. */
  steadySeconds: number;
  /** Whether a health check, if the container has one, has to pass. */
  awaitsHealth: boolean;
}

const exitOf = (code: unknown, isOutOfMemory: boolean): string =>
  `${isOutOfMemory ? "ran out of memory and " : ""}exited with code ${code}`;

/** A restart clears the exit code, which only the engine's events still have. */
async function lastExit(engine: Engine, { Id, State }: Container): Promise<string> {
  if (!State.Running || State.Restarting) return exitOf(State.ExitCode, State.OOMKilled);
  const filters = JSON.stringify({ container: [Id], event: ["die", "oom"] });
  const until = (Date.parse(State.StartedAt) / 1000).toFixed(3);
  const lines = (await engine.text("/events", { since: "1", until, filters })).split("\n").filter(Boolean);
  const events: { Action: string; Actor: { Attributes: { exitCode?: string } } }[] = lines.map((line) =>
    JSON.parse(line),
  );
  const code = events.findLast(({ Action }) => Action === "die")?.Actor.Attributes.exitCode;
  const isOutOfMemory = events.slice(-2).some(({ Action }) => Action === "oom");
  return code === undefined ? "exited" : exitOf(code, isOutOfMemory);
}

/** Why the container does not meet `expected`, or `undefined` once it has. */
export async function watch(engine: Engine, id: string, expected: Expectation): Promise<string | undefined> {
  const { waitSeconds, steadySeconds, awaitsHealth } = expected;
  const deadline = Date.now() + waitSeconds * 1000;
  let run = { startedAt: "", since: 0 };
  let exit: { restarts: number; how?: string } = { restarts: 0 };
  for (; ; await sleep(POLL_MS)) {
    const container = await inspectContainer(engine, id);
    if (container === undefined) return "was removed";
    const { State, RestartCount: restarts } = container;
    if (hasFinished(container) && !(awaitsHealth && State.Health)) {
      return void warn(`${container.Name.slice(1)} on ${engine.label} has exited with code 0, and is not restarted.`);
    }
    if (!State.Running) return lastExit(engine, container);
    if (State.StartedAt !== run.startedAt) run = { startedAt: State.StartedAt, since: Date.now() };
    if (restarts !== exit.restarts) exit = { restarts, how: await lastExit(engine, container) };

    const isWell = isUp(container) && (!awaitsHealth || (State.Health?.Status ?? "healthy") === "healthy");
    if (isWell && Date.now() - run.since >= steadySeconds * 1000) return undefined;
    if (Date.now() > deadline && !(isWell && run.since <= deadline)) {
      if (exit.how) return `${exit.how}, and was restarted ${restarts === 1 ? "once" : `${restarts} times`}`;
      return State.Paused ? "is paused" : `did not pass its health check within ${waitSeconds} s`;
    }
  }
}

function quoted(title: string, text: string): string[] {
  const lines = text.trimEnd().split(/\r?\n/);
  return text.trim() === ""
    ? [`${title} nothing.`]
    : [`${title}:`, ...lines.map((line) => `  ${line.slice(0, LONGEST_LINE)}`)];
}

/** The output of the last probe and the end of the log, without the values of `secretVariables`. */
export async function failureDetails(
  engine: Engine,
  id: string,
  secretVariables: readonly string[],
): Promise<string[]> {
  const container = await inspectContainer(engine, id);
  if (container === undefined) return [];
  const secrets = (container.Config.Env ?? [])
    .filter((variable) => secretVariables.includes(variable.replace(/=.*/s, "")))
    .flatMap((variable) => variable.replace(/^.*?=/s, "").split(/\r?\n/))
    .filter((line) => line.trim() !== "")
    .sort((a, b) => b.length - a.length);
  const hidden = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
  const probe = container.State.Health?.Log?.at(-1);
  const query = { stdout: "1", stderr: "1", tail: String(LOG_LINES) };
  const log = await engine.text(`/containers/${id}/logs`, query, !container.Config.Tty).then(
    (text) => quoted("Its log ends with", hidden(text)),
    (error) => (error instanceof EngineError ? [`Its log cannot be read: ${error.message}.`] : Promise.reject(error)),
  );
  return [
    ...(probe
      ? quoted(`Its last health check ended with code ${probe.ExitCode} and printed`, hidden(probe.Output))
      : []),
    ...log,
  ];
}
