// Brings the sandbox from any state to running, and from any state to stopped.
import * as fs from "node:fs";
import * as path from "node:path";
import { checkPrerequisites } from "./install/prerequisites";
import { installPrograms } from "./install/programs";
import { installTools, needsInstall } from "./install/tools";
import { paths } from "./paths";
import { cleanUpDocker, docker } from "./servers/docker";
import { ensureKeys } from "./servers/keys";
import { apiServer, controllerManager, etcd, kubernetesApi, podReaper, scheduler } from "./servers/kubernetes";
import { moto } from "./servers/moto";
import { ensureDefaultNodes } from "./servers/nodes";
import { registry } from "./servers/registry";
import { isHealthy, type Server, startServer, stopServer } from "./servers/server";
import { sshd } from "./servers/ssh";
import { chooseSettings, freePort, isFree, readSettings, type Settings, saveSettings } from "./settings";
import { remove, SandboxError, withLock, withProgress, writeFile } from "./system";
import { buildImage, DEMO_IMAGE } from "./testing/images";

/** Chains start side by side. In a chain, each server needs the one before it. */
const CHAINS: Server[][] = [
  [moto],
  [etcd, apiServer, controllerManager, scheduler, podReaper],
  [docker],
  [registry],
  [sshd],
];
export const SERVERS = CHAINS.flat();

/** Exists while Pulumi's state may list things that a restarted server has lost. */
export const RESTART_MARK = path.join(paths.run, "restarted");

function makeFolders(): void {
  fs.mkdirSync(paths.run, { recursive: true });
  if (paths.shortRun !== paths.run) {
    const link = fs.lstatSync(paths.shortRun, { throwIfNoEntry: false });
    if (!link) fs.symlinkSync(paths.run, paths.shortRun);
    else if (
      link.uid !== process.getuid?.() ||
      !link.isSymbolicLink() ||
      fs.readlinkSync(paths.shortRun) !== paths.run
    ) {
      throw new SandboxError(`${paths.shortRun} is in the way of the sandbox's sockets. Remove it and run again.`);
    }
  }
  for (const folder of [paths.home, paths.tmp, paths.logs, paths.pulumiState, paths.projects, paths.hostRoot]) {
    fs.mkdirSync(folder, { recursive: true });
  }
}

/** Returns whether the server had to be given another port, because some other program took its own. */
async function reclaimPorts(server: Server, { ports }: Settings): Promise<boolean> {
  const before = JSON.stringify(ports);
  for (const name of server.ports) {
    if (!(await isFree(ports[name]))) ports[name] = await freePort(Object.values(ports));
  }
  return JSON.stringify(ports) !== before;
}

/** Stops the servers that do not work, and those that hold an address which is about to change. */
async function stopBroken(chain: Server[], settings: Settings): Promise<Server[]> {
  const broken: Server[] = [];
  let moved = false;
  for (const server of chain) {
    if (!moved && (await isHealthy(server, settings))) continue;
    await stopServer(server);
    moved = (await reclaimPorts(server, settings)) || moved;
    broken.push(server);
  }
  return broken;
}

async function startInTurn(chain: Server[], settings: Settings): Promise<void> {
  for (const server of chain) await startServer(server, settings);
}

async function repairServers(settings: Settings, isFirstStart: boolean): Promise<void> {
  const chains = await Promise.all(CHAINS.map((chain) => stopBroken(chain, settings)));
  saveSettings(settings);
  const names = chains.flat().map((server) => server.name);
  if (names.length === 0) return;
  if (!isFirstStart) writeFile(RESTART_MARK, "");
  await withProgress(`Starting ${names.length === SERVERS.length ? "the servers" : names.join(", ")}`, async () => {
    for (const result of await Promise.allSettled(chains.map((chain) => startInTurn(chain, settings)))) {
      if (result.status === "rejected") throw result.reason;
    }
  });
}

/** Installs what is missing and starts what is not running. Any number of processes may call it at once. */
export async function ensureRunning(): Promise<Settings> {
  checkPrerequisites(needsInstall());
  return withLock(paths.lock, async () => {
    const saved = readSettings();
    const settings = saved ?? (await chooseSettings());
    if (needsInstall()) {
      await Promise.all(SERVERS.map(stopServer));
      await installTools();
    }
    makeFolders();
    await Promise.all([ensureKeys(), installPrograms(settings)]);
    await repairServers(settings, saved === undefined);
    await ensureDefaultNodes(kubernetesApi(settings));
    if (!fs.existsSync(paths.demoImage)) await buildImage({ ...DEMO_IMAGE, path: paths.demoImage });
    return settings;
  });
}

export function restartServer(server: Server, settings: Settings, whileDown?: () => unknown): Promise<void> {
  return withLock(paths.lock, async () => {
    await stopServer(server);
    try {
      await whileDown?.();
    } finally {
      await startServer(server, settings);
    }
  });
}

/** Stops the servers and removes all that they held. The installed programs stay. */
export async function stopSandbox(): Promise<void> {
  if (!fs.existsSync(paths.run)) return;
  await withLock(paths.lock, async () => {
    const settings = readSettings();
    await Promise.all(SERVERS.map(stopServer));
    if (settings) await cleanUpDocker(settings);
    if (fs.lstatSync(paths.shortRun, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(paths.shortRun);
    remove(paths.run);
  });
}
