// The way to a host. All resources that reach it alike share one set of connections.
import { type Address, type Connection, parseAddress } from "../connection";
import { shortDigest } from "../digest";
import { hasUnknown } from "../kind";
import { dial, EngineAgent } from "./agent";
import { Engine } from "./engine";
import { Readiness } from "./readiness";
import { Shell } from "./shell";
import { Ssh } from "./ssh";

export type { Engine } from "./engine";
export { ConnectionError, EngineError, engineFailure, unless } from "./errors";
export { ScriptError, type Shell } from "./shell";

interface Link {
  ssh?: Ssh;
  shell: Shell;
  shellReady: Readiness;
  /** Made on first use, as directories need no engine. */
  engine?: { client: Engine; ready: Readiness };
}

const links = new Map<string, Link>();

/** The parts of an address that has passed `check`. */
export function addressOf({ address }: Connection): Address {
  const parts = parseAddress(address);
  if (parts === undefined) throw new Error("The host's address is not a unix://, tcp:// or ssh:// address.");
  return parts;
}

function linkTo(connection: Connection): Link {
  const { address, ssh: login, tls } = connection;
  const key = shortDigest(64, address, login?.privateKey, login?.knownHosts, tls?.ca, tls?.cert, tls?.key);
  let link = links.get(key);
  if (link === undefined) {
    const parts = addressOf(connection);
    const ssh = parts.transport === "ssh" ? new Ssh(parts, login) : undefined;
    const shell = new Shell(address, ssh);
    link = { ssh, shell, shellReady: new Readiness(address, async () => ssh && shell.run({ text: ":" })) };
    links.set(key, link);
  }
  return link;
}

function engineOf(connection: Connection, ssh: Ssh | undefined): Required<Link>["engine"] {
  const agent = new EngineAgent(() => dial(addressOf(connection), connection.tls, ssh));
  const client = new Engine(connection.address, agent);
  const greet = (): Promise<void> =>
    client.greet().catch((error: Error) => {
      if (/permission denied/i.test(error.message)) ssh?.retire();
      throw error;
    });
  return { client, ready: new Readiness(connection.address, greet) };
}

/** Runs `work` with the host's engine. It must be safe to repeat, which a lost connection makes it do. */
export function withEngine<T>(connection: Connection, work: (engine: Engine) => Promise<T>): Promise<T> {
  const link = linkTo(connection);
  link.engine ??= engineOf(connection, link.ssh);
  const { client, ready } = link.engine;
  return ready.run(connection.connectTimeoutSeconds, () => work(client));
}

/** Asks without waiting, for when a host that does not answer yet, or is not known yet, is no fault. */
export async function ifAnswered<T>(
  connection: Connection,
  ask: (engine: Engine) => Promise<T>,
): Promise<T | undefined> {
  if (hasUnknown(connection)) return undefined;
  return withEngine({ ...connection, connectTimeoutSeconds: 0 }, ask).catch(() => undefined);
}

/** Runs `work` with a shell on the host's machine. It must be safe to repeat, which a lost connection makes it do. */
export function withShell<T>(connection: Connection, work: (shell: Shell) => Promise<T>): Promise<T> {
  const { address, connectTimeoutSeconds } = connection;
  if (addressOf(connection).transport === "tcp") throw new Error(`${address} has no shell. Reach the host by ssh://.`);
  const { shell, shellReady } = linkTo(connection);
  return shellReady.run(connectTimeoutSeconds, () => work(shell));
}
