// Runs the real Pulumi CLI and reads what its engine reported.
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as path from "node:path";
import type { EngineEvent, OpType, PolicyEvent } from "@pulumi/pulumi/automation";
import type { Environment } from "../environment";
import { condaProgram, paths } from "../paths";
import { descendantsOf, readProcessFile, signal } from "../processes";
import { type Finished, finished, readIfThere, remove } from "../system";

export interface Step {
  op: OpType;
  urn: string;
  type: string;
  name: string;
  /** The properties that differ. */
  diffs: string[];
}

export interface RunResult extends Finished {
  /** How many steps of each kind, leaving out `same`. It is `{}` when nothing changed. */
  changes: Partial<Record<OpType, number>>;
  /** Every step that changes something, in the order in which they began. */
  steps: Step[];
  violations: PolicyEvent[];
  events: EngineEvent[];
}

function readEvents(file: string): EngineEvent[] {
  // What follows the last line break is nothing, or half an event if Pulumi was killed.
  return (readIfThere(file) ?? "")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

function stepsIn(events: EngineEvent[]): Step[] {
  // What a refresh found is known only once its step is done.
  const refreshed = new Set(
    events
      .map((event) => event.resourcePreEvent?.metadata)
      .filter((step) => step?.op === "refresh")
      .map((step) => step?.urn),
  );
  const outcome = ({ resOutputsEvent: done }: EngineEvent) =>
    refreshed.delete(done?.metadata.urn) ? done?.metadata : undefined;
  return events
    .map((event) => event.resourcePreEvent?.metadata ?? outcome(event))
    .flatMap((step) => (step && !["same", "read", "refresh"].includes(step.op) ? [step] : []))
    .map(({ op, urn, type, diffs }) => ({
      op,
      urn,
      type,
      name: urn.split("::").slice(3).join("::"),
      diffs: diffs ?? [],
    }));
}

function toResult(result: Finished, events: EngineEvent[]): RunResult {
  const { same: _, ...changes } = events.findLast((event) => event.summaryEvent)?.summaryEvent?.resourceChanges ?? {};
  const violations = events.flatMap((event) => event.policyEvent ?? []);
  return { ...result, changes, steps: stepsIn(events), violations, events };
}

export interface Invocation {
  cwd: string;
  env: Environment;
  /** Show the output as it comes instead of collecting it. */
  interactive?: boolean;
}

export function spawnPulumi(args: string[], { cwd, env, interactive }: Invocation): ChildProcess {
  const display = interactive ? [] : ["--non-interactive", "--color=never"];
  const output = interactive ? "inherit" : "pipe";
  return spawn(condaProgram("pulumi"), [...args, ...display], { cwd, env, stdio: ["ignore", output, output] });
}

/** A `preview`, `up`, `refresh` or `destroy` in progress. */
export class PulumiRun {
  readonly process: ChildProcess;
  /** Never rejects because Pulumi failed: look at `code`. */
  readonly result: Promise<RunResult>;
  private readonly eventLog = path.join(paths.tmp, `events-${randomUUID()}`);

  constructor(args: string[], invocation: Invocation) {
    const env = { ...invocation.env, PULUMI_DEBUG_COMMANDS: "true" };
    this.process = spawnPulumi([...args, "--event-log", this.eventLog], { ...invocation, env });
    this.result = finished(this.process).then((result) => {
      const events = this.events();
      remove(this.eventLog);
      return toResult(result, events);
    });
  }

  /** What the engine has reported so far. */
  events(): EngineEvent[] {
    return readEvents(this.eventLog);
  }

  /** Kills the CLI and all that it started, as a power cut would. */
  kill(): void {
    for (const pid of this.processTree()) signal(pid, "SIGKILL");
  }

  /** Kills only the dynamic provider. Returns whether it was running. */
  killProvider(): boolean {
    const providers = this.processTree().filter((pid) => readProcessFile(pid, "cmdline").includes("dynamic-provider"));
    for (const pid of providers) signal(pid, "SIGKILL");
    return providers.length > 0;
  }

  private processTree(): number[] {
    const { pid, exitCode, signalCode } = this.process;
    return pid === undefined || exitCode !== null || signalCode !== null ? [] : [pid, ...descendantsOf(pid)];
  }
}
