import * as fs from "node:fs";
import * as path from "node:path";
import { Sandbox } from ".";
import { shellExports } from "./environment";
import { ensureRunning, RESTART_MARK, SERVERS, stopSandbox } from "./lifecycle";
import { paths } from "./paths";
import { formatReport, formatTable } from "./report";
import { isHealthy, runningPid } from "./servers/server";
import { readSettings, type Settings } from "./settings";
import { remove, SandboxError } from "./system";

const USAGE = `Usage: npm run -s sandbox <command>

  up      Start the servers and deploy the local stack (npm start)
  stop    Stop the servers and remove all that they held (npm stop)
  env     Start the servers and print shell exports: eval "$(npm run -s sandbox env)"
  status  List the servers`;

async function start(): Promise<Settings> {
  const settings = await ensureRunning();
  if (settings.machineDocker) {
    console.error(
      "Using this machine's Docker engine, since a private one needs root and no other engine running. " +
        "The sandbox labels what it creates there and touches nothing else.",
    );
  }
  return settings;
}

async function up(): Promise<void> {
  const stack = await new Sandbox(await start()).stack("local");
  if (stack.hasStaleLock()) await stack.cancel();
  // moto keeps its state in memory, so after a restart Pulumi has to find out what is gone.
  const args = ["--suppress-outputs", ...(fs.existsSync(RESTART_MARK) ? ["--refresh"] : [])];
  await stack.up({ args, interactive: true });
  remove(RESTART_MARK);
  const [outputs] = await Promise.all([stack.outputs(), stack.pulumi("stack", "select")]);
  console.log(formatReport(outputs));
}

async function stop(): Promise<void> {
  await stopSandbox();
  console.log(
    `The sandbox is stopped and empty. Its programs stay in ${path.relative(".", paths.tools)} for the next start.`,
  );
}

async function env(): Promise<void> {
  console.log(shellExports(await start()));
}

async function status(): Promise<void> {
  const settings = readSettings();
  if (!settings) throw new SandboxError("The sandbox is stopped. `npm start` starts it.");
  const rows = await Promise.all(
    SERVERS.map(async (server) => [
      server.name,
      (await isHealthy(server, settings)) ? "running" : "down",
      String(runningPid(server) ?? ""),
      server.ports.map((name) => `127.0.0.1:${settings.ports[name]}`).join(" "),
    ]),
  );
  console.log(`${formatTable([["SERVER", "STATE", "PID", "ADDRESS"], ...rows])}\n\nLogs: ${paths.logs}`);
  if (rows.some((row) => row[1] === "down")) throw new SandboxError("`npm start` restarts what is down.");
}

const commands = new Map(Object.entries({ up, stop, env, status }));
const command = process.argv.length === 3 ? commands.get(process.argv[2] ?? "") : undefined;

(command?.() ?? Promise.reject(new SandboxError(USAGE))).catch((error: unknown) => {
  console.error(error instanceof SandboxError ? error.message : error);
  process.exitCode = 1;
});
