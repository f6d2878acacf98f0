// The stack that faults are aimed at, in two forms: run by Pulumi, and run by calling the provider directly.
import { type ChildProcess, spawn } from "node:child_process";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { providerFor } from "../../../components/provider";
import type { Project, PulumiRun, Sandbox } from "../../../sandbox";
import { Managed } from "../../unit/provider/support/managed";

export interface Plan {
  host: any;
  /** The shared volume. */
  shared: string;
  directory: string;
  archive: string;
  release: string;
}

export type Command = "up" | "destroy";

export interface Running {
  /** Resolves when the first resource is about to change. */
  started: Promise<unknown>;
  /** Whether the command succeeded. */
  ended: Promise<boolean>;
  killProvider(): void;
  killPulumi(): void;
}

export interface FaultStack {
  start(command: Command, plan: Plan): Running;
  run(command: Command, plan: Plan): Promise<unknown>;
  /** The recovery of docs/hosts.md. */
  recover(command: Command, plan: Plan): Promise<unknown>;
  isSettled(plan: Plan): Promise<boolean>;
}

// The built package starts faster than its sources.
const WORKER = `
const { providerFor } = require("pulumi-longshore/provider");
process.on("message", ({ call, kind, method, args }) =>
  providerFor(kind)[method](...args).then(
    (result) => process.send({ call, result }),
    (error) => process.send({ call, error: error.message }),
  ));`;

/** The provider in a process of its own, which can be killed with all that it started. */
class Worker {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (reply: any) => void>();
  private calls = 0;
  private isDead = false;

  constructor(
    env: NodeJS.ProcessEnv,
    private readonly onChange: () => void,
  ) {
    this.child = spawn(process.execPath, ["-e", WORKER], {
      env,
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", (reply: any) => this.waiting.get(reply.call)?.(reply));
    this.child.on("exit", () => {
      this.isDead = true;
      for (const answer of this.waiting.values()) answer({ error: "the provider was killed" });
    });
  }

  providerFor(kind: string): any {
    const methodOf =
      (method: string) =>
      async (...args: unknown[]) => {
        if (this.isDead) throw new Error("the provider was killed");
        if (["create", "update", "delete"].includes(method)) this.onChange();
        const reply: any = await new Promise((resolve) => {
          this.waiting.set(++this.calls, resolve);
          this.child.send({ call: this.calls, kind, method, args }, () => {});
        });
        if (reply.error !== undefined) throw new Error(reply.error);
        return reply.result;
      };
    return Object.fromEntries(
      ["check", "diff", "create", "read", "update", "delete"].map((name) => [name, methodOf(name)]),
    );
  }

  kill() {
    if (!this.isDead) process.kill(-this.child.pid!, "SIGKILL");
    this.isDead = true;
  }
}

async function allDone<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

export class DirectStack implements FaultStack {
  private readonly resources = (["HostVolume", "HostVolume", "HostDirectory", "ImageTar"] as const).map(
    (kind) => new Managed(kind, {}),
  );

  /** With `env`, each command has a process of its own, and so forgets what the last one did, as under Pulumi. */
  constructor(readonly env?: NodeJS.ProcessEnv) {}

  private argsOf({ host, shared, directory, archive, release }: Plan): object[] {
    return [
      { host, name: shared, scope: "shared", autoprovision: true },
      { host, name: "scratch", scope: "task", labels: { release, shared } },
      { host, path: directory, mode: "0750" },
      { host, path: archive },
    ];
  }

  private async execute(command: Command, plan: Plan, worker?: Worker) {
    const args = this.argsOf(plan);
    for (const one of this.resources) one.provider = worker?.providerFor(one.kind) ?? one.provider;
    try {
      // The provider loads its code and logs in on its first call. A kill during that would test nothing.
      if (worker) await this.resources[3]!.check(args[3], {});
      await allDone<unknown>(this.resources.map((one, at) => (command === "up" ? one.up(args[at]) : one.destroy())));
    } finally {
      worker?.kill();
      for (const one of this.resources) one.provider = providerFor(one.kind);
    }
  }

  run(command: Command, plan: Plan) {
    return this.execute(command, plan, this.env && new Worker(this.env, () => {}));
  }

  start(command: Command, plan: Plan): Running {
    let begin = () => {};
    const started = this.env ? new Promise<void>((resolve) => (begin = resolve)) : Promise.resolve();
    const worker = this.env && new Worker(this.env, () => begin());
    const kill = () => worker?.kill();
    const ended = this.execute(command, plan, worker).then(
      () => true,
      () => false,
    );
    return { started: Promise.race([started, ended]), ended, killProvider: kill, killPulumi: kill };
  }

  async recover(command: Command, plan: Plan) {
    await allDone(this.resources.filter(({ state }) => state).map((one) => one.refresh()));
    return this.run(command, plan);
  }

  async isSettled(plan: Plan) {
    const args = this.argsOf(plan);
    const steps = this.resources.map(async (one, at) => (await one.refresh()) !== "gone" && one.preview(args[at]));
    return (await allDone(steps)).every((step) => step === "same");
  }
}

export class PulumiStack implements FaultStack {
  private constructor(private readonly project: Project) {}

  static async create(sandbox: Sandbox): Promise<PulumiStack> {
    return new PulumiStack(
      await sandbox.project({ name: "faults", file: path.join(__dirname, "../hosts/program.ts") }),
    );
  }

  private configure({ host: { ssh, ...connection }, ...plan }: Plan) {
    const name = this.project.fullName.split("/")[1];
    this.project.editConfig((config) => {
      config[`${name}:settings`] = {
        ...plan,
        connection: { ...connection, ssh: ssh && { knownHosts: ssh.knownHosts } },
      };
      config[`${name}:key`] = ssh?.privateKey ?? "none";
    });
  }

  run(command: Command, plan: Plan) {
    this.configure(plan);
    return this.project[command]();
  }

  private async firstChange(run: PulumiRun) {
    const isChange = ({ resourcePreEvent: event }: any) =>
      /dynamic/.test(event?.metadata.type) && event.metadata.op !== "same";
    while (run.process.exitCode === null && !run.events().some(isChange)) await sleep(10);
  }

  start(command: Command, plan: Plan): Running {
    this.configure(plan);
    const run = this.project.start(command);
    const ended = run.result.then(({ code }) => code === 0);
    return {
      started: this.firstChange(run),
      ended,
      killProvider: () => run.killProvider(),
      killPulumi: () => run.kill(),
    };
  }

  async recover(command: Command) {
    if (this.project.hasStaleLock()) await this.project.cancel();
    await this.project.refresh({ args: ["--clear-pending-creates"] });
    return this.project[command]();
  }

  async isSettled() {
    return Object.keys((await this.project.preview({ args: ["--refresh"] })).changes).length === 0;
  }
}
