// The processes that lead to a host: `ssh`, or `sh` where the host is this machine.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";

const STDERR_KEPT = 2000;

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Its exit status, `null` if it was killed or never started, and the end of its stderr. */
  ended: Promise<{ status: number | null; stderr: string }>;
  /** Whether it keeps this process alive. */
  hold(isHeld: boolean): void;
}

export function startChild(program: string, args: readonly string[]): Child {
  const child = spawn(program, args);
  let stderr = "";
  child.stderr.on("data", (text: Buffer) => {
    stderr = `${stderr}${text}`.slice(-STDERR_KEPT);
  });
  // A write to a process that has died fails, and `ended` has the reason.
  child.stdin.on("error", () => {});
  const ended: Child["ended"] = new Promise((resolve) => {
    child.on("error", (error) => resolve({ status: null, stderr: `${program} cannot be run (${error.message})` }));
    child.on("close", (status) => resolve({ status, stderr: stderr.trim().replace(/\s*\n\s*/g, " ") }));
  });
  const handles = [child, ...([child.stdin, child.stdout, child.stderr] as unknown as Socket[])];
  const hold = (isHeld: boolean): void => {
    for (const handle of handles) handle[isHeld ? "ref" : "unref"]();
  };
  return { process: child, ended, hold };
}

/** A child's stdin and stdout as the socket of an HTTP agent. It fails with the child's stderr, which has the cause. */
export function socketOf({ process: child, ended, hold }: Child): Duplex {
  const socket = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk, _encoding, done) => void child.stdin.write(chunk, () => done()),
    final: (done) => void child.stdin.end(() => done()),
    destroy(error, done) {
      child.stdout.destroy();
      child.kill();
      done(error);
    },
  });
  child.stdout.on("data", (chunk) => socket.push(chunk) || child.stdout.pause());
  void ended.then(({ stderr }) => socket.destroy(new Error(stderr || "the connection was closed")));
  const ignored = (): Duplex => socket;
  return Object.assign(socket.on("error", ignored), {
    setKeepAlive: ignored,
    setNoDelay: ignored,
    setTimeout: ignored,
    ref: () => hold(true),
    unref: () => hold(false),
  });
}

/** Removes `folder` when this process ends. Pulumi kills its providers outright, so no exit handler would run. */
export function removeAtExit(folder: string): void {
  const cleaner = spawn("sh", ["-c", 'cat >/dev/null; rm -rf -- "$1"', "sh", folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  cleaner.on("error", () => {}).unref();
  (cleaner.stdin as Socket).unref();
}
