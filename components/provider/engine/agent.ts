// The HTTP agent that carries the Engine API over each of the three transports.
import { Agent } from "node:http";
import * as net from "node:net";
import type { Duplex } from "node:stream";
import * as tls from "node:tls";
import type { Address, Connection } from "../connection";
import { socketOf } from "./child";
import type { Ssh } from "./ssh";

const CONNECT_TIMEOUT_MS = 15_000;

function connected(socket: net.Socket, event: "connect" | "secureConnect"): Promise<Duplex> {
  const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_TIMEOUT_MS);
  return new Promise<Duplex>((resolve, reject) => {
    socket.on("error", reject).once(event, () => resolve(socket.setNoDelay()));
  }).finally(() => clearTimeout(timer));
}

/** Opens a stream to the engine. */
export async function dial(address: Address, keys: Connection["tls"], ssh: Ssh | undefined): Promise<Duplex> {
  const { host, port, socket } = address;
  if (ssh) return socketOf(await ssh.start(`${dockerCommand(address)} system dial-stdio`));
  if (socket !== undefined) return connected(net.connect(socket), "connect");
  if (keys === undefined) return connected(net.connect(port ?? 2375, host), "connect");
  const servername = net.isIP(host) ? undefined : host;
  const options = { ...keys, host, port: port ?? 2376, servername, rejectUnauthorized: true };
  return connected(tls.connect(options), "secureConnect");
}

/** The `docker` command on the far side of SSH. An address's socket has no character that a shell would read. */
export function dockerCommand({ socket }: Address): string {
  return socket === undefined ? "docker" : `docker --host unix://${socket}`;
}

export class EngineAgent extends Agent {
  constructor(private readonly open: () => Promise<Duplex>) {
    // `Engine` limits the requests. `maxSockets` would not count a socket that is still connecting.
    super({ keepAlive: true });
  }

  override createConnection(_options: unknown, done?: (error: Error | null, socket: Duplex) => void): undefined {
    this.open().then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  }
}
