// Starts, checks and stops the processes behind the sandbox. They outlive the command that started them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanEnvironment, type Environment } from "../environment";
import { logFile, paths } from "../paths";
import { processStatus, signal } from "../processes";
import type { PortName, Settings } from "../settings";
import { readIfThere, remove, SandboxError, writeFile } from "../system";

export interface Launch {
  command: [string, ...string[]];
  env?: Environment;
}

export interface Server {
  name: string;
  ports: PortName[];
  /** Writes the files that the process needs and says how to run it. */
  prepare(settings: Settings): Launch | Promise<Launch>;
  /** Whether the process serves requests. Without it, being alive is enough. */
  answers?(settings: Settings): Promise<boolean>;
  /** How long a clean exit may take. Default: none, since `npm stop` throws the data away. */
  stopSeconds?: number;
}

const START_SECONDS = 180;
const pidFile = (server: Server): string => path.join(paths.pids, server.name);

/** Process ids are reused, so the start time and the boot have to match as well. */
function identity(pid: number): string {
  return `${pid} ${processStatus(pid)?.startTime} ${readIfThere("/proc/sys/kernel/random/boot_id")}`;
}

export function runningPid(server: Server): number | undefined {
  const recorded = readIfThere(pidFile(server));
  const pid = Number.parseInt(recorded ?? "", 10);
  return processStatus(pid) && recorded === identity(pid) ? pid : undefined;
}

export async function isHealthy(server: Server, settings: Settings): Promise<boolean> {
  return runningPid(server) !== undefined && ((await server.answers?.(settings).catch(() => false)) ?? true);
}

export async function startServer(server: Server, settings: Settings): Promise<void> {
  const { command, env } = await server.prepare(settings);
  const log = fs.openSync(logFile(server.name), "a");
  const child = spawn(command[0], command.slice(1), {
    cwd: paths.run,
    env: { ...cleanEnvironment(settings, {}), ...env },
    detached: true,
    stdio: ["ignore", log, log],
  });
  fs.closeSync(log);
  if (child.pid !== undefined) writeFile(pidFile(server), identity(child.pid));
  await once(child, "spawn");
  child.unref();
  const deadline = Date.now() + START_SECONDS * 1000;
  while (!(await isHealthy(server, settings))) {
    if (runningPid(server) === undefined || Date.now() > deadline) {
      const tail = readIfThere(logFile(server.name))?.trim().split("\n").slice(-8).join("\n");
      throw new SandboxError(`${server.name} did not start. The end of ${logFile(server.name)}:\n${tail}`);
    }
    await sleep(100);
  }
}

async function waitForExit(server: Server, seconds: number): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  while (runningPid(server) !== undefined && Date.now() < deadline) await sleep(25);
}

export async function stopServer(server: Server): Promise<void> {
  const pid = runningPid(server);
  if (pid !== undefined) {
    signal(pid, "SIGTERM");
    await waitForExit(server, server.stopSeconds ?? 0);
    signal(-pid, "SIGKILL");
    await waitForExit(server, 10);
  }
  remove(pidFile(server));
}

/** A patient limit for a health check: a busy machine must not get a working server restarted. */
export const PROBE = { timeout: 60_000 };
