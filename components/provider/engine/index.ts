// Connections to hosts. Resources with the same address and keys share them.
import { type Address, type Connection, parseAddress } from "../connection";
import { shortDigest } from "../digest";
import { hasUnknown } from "../kind";
import { dial, EngineAgent } from "./agent";
import { Engine } from "./engine";
import { Readiness } from "./readiness";
import { Shell } from "./shell";
import { Ssh } from "./ssh";

export type { Engine } from "./engine";
export { ConnectionError, EngineError, engineFailure, ignoreStatus } from "./errors";
export { ScriptError, type Shell } from "./shell";

interface HostClients {
  ssh?: Ssh;
  shell: Shell;
  shellReady: Readiness;
  /** Made on first use, as directories need no engine. */
  engine?: { client: Engine; ready: Readiness };
}

const clientsByHost = new Map<string, HostClients>();

/** The parts of an address that has passed `check`. */
export function addressOf({ address }: Connection): Address {
  const parts = parseAddress(address);
  if (parts === undefined) throw new Error("The host's address is not a unix://, tcp:// or ssh:// address.");
  return parts;
}

function clientsFor(connection: Connection): HostClients {
  const { address, ssh: login, tls } = connection;
  const key = shortDigest(64, address, login?.privateKey, login?.knownHosts, tls?.ca, tls?.cert, tls?.key);
  let clients = clientsByHost.get(key);
  if (clients === undefined) {
    const parts = addressOf(connection);
    const ssh = parts.transport === "ssh" ? new Ssh(parts, login) : undefined;
    const shell = new Shell(address, ssh);
    clients = { ssh, shell, shellReady: new Readiness(address, async () => ssh && shell.run({ text: ":" })) };
    clientsByHost.set(key, clients);
  }
  return clients;
}

function engineOf(connection: Connection, ssh: Ssh | undefined): { client: Engine; ready: Readiness } {
  const agent = new EngineAgent(() => dial(addressOf(connection), connection.tls, ssh));
  const client = new Engine(connection.address, agent);
  const handshake = (): Promise<void> =>
    client.handshake().catch((error: Error) => {
      if (/permission denied/i.test(error.message)) ssh?.retire();
      throw error;
    });
  return { client, ready: new Readiness(connection.address, handshake) };
}

/** Runs `work` with the host's engine. `work` is run again after a lost connection, so it must be safe to repeat. */
export function withEngine<T>(connection: Connection, work: (engine: Engine) => Promise<T>): Promise<T> {
  const clients = clientsFor(connection);
  clients.engine ??= engineOf(connection, clients.ssh);
  const { client, ready } = clients.engine;
  return ready.run(connection.connectTimeoutSeconds, () => work(client));
}

/**
 * Asks the engine without waiting for it. The result is `undefined` if the host is not known yet or the request fails.
 */
export async function ifReachable<T>(
  connection: Connection,
  ask: (engine: Engine) => Promise<T>,
): Promise<T | undefined> {
  if (hasUnknown(connection)) return undefined;
  return withEngine({ ...connection, connectTimeoutSeconds: 0 }, ask).catch(() => undefined);
}

/** Runs `work` with a shell on the host. `work` is run again after a lost connection, so it must be safe to repeat. */
export function withShell<T>(connection: Connection, work: (shell: Shell) => Promise<T>): Promise<T> {
  const { address, connectTimeoutSeconds } = connection;
  if (addressOf(connection).transport === "tcp") throw new Error(`${address} has no shell. Reach the host by ssh://.`);
  const { shell, shellReady } = clientsFor(connection);
  return shellReady.run(connectTimeoutSeconds, () => work(shell));
}
