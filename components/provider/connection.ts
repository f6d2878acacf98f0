// A host's connection as it is in state, and the checks that need no contact with the host. Programs load this too.
import { posix } from "node:path";
import type { Problem } from "../base/problem";
import { isUnknown } from "../base/unknown";
import { isKnown, problemIf } from "./problems";

/** Lists the addresses of hosts that no longer exist, whose resources are dropped from state without contact. */
export const GONE_HOSTS = "LONGSHORE_GONE_HOSTS";

/** `HostConnection`, with its values resolved. */
export interface Connection {
  address: string;
  ssh?: { privateKey?: string; knownHosts?: string };
  tls?: { ca: string; cert: string; key: string };
  sudo?: boolean;
  root?: string;
  connectTimeoutSeconds?: number;
}

export type Transport = "unix" | "tcp" | "ssh";

/** The parts of an address. */
export interface Address {
  transport: Transport;
  user?: string;
  host: string;
  port?: number;
  /** The engine's socket, on this machine or on the far side of SSH. */
  socket?: string;
}

// Neither name may start with a dash, which ssh would read as an option.
const NETWORK_ADDRESS = /^(tcp|ssh):\/\/(?:(\w[\w.@+-]*)@)?(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?(\/[\w./-]*)?$/;
const FORMATS = "Write unix:///var/run/docker.sock, tcp://host:2376 or ssh://user@host.";

/** The parts of `address`, or `undefined` if it is not one. */
export function parseAddress(address: string): Address | undefined {
  if (/^unix:\/\/\/[^\0]+$/.test(address))
    return { transport: "unix", host: "", socket: address.slice("unix://".length) };
  const [, transport, user, host, digits, path] = NETWORK_ADDRESS.exec(address) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  const socket = path === "/" ? undefined : path;
  if (host === undefined || port === 0 || (port ?? 0) > 65535) return undefined;
  if (transport === "tcp" && (user ?? socket) !== undefined) return undefined;
  return { transport: transport === "tcp" ? "tcp" : "ssh", user, host: host.replace(/^\[|\]$/g, ""), port, socket };
}

/** The transport of an address, or `undefined` if it is unknown or no address. */
export function transportOf(address: unknown): Transport | undefined {
  return typeof address === "string" ? parseAddress(address)?.transport : undefined;
}

/** Where the absolute `path` is on a host whose paths have the prefix `root`. */
export function underRoot(root: string | undefined, path: string): string {
  return posix.resolve("/", posix.join(root ?? "/", posix.resolve("/", path)));
}

/** Refuses what is not a plain absolute path on a host. */
export function hostPathProblems(field: string, path: string | undefined): Problem[] {
  if (!isKnown(path)) return [];
  const problem = (why: string): Problem[] => [{ path: field, message: `${JSON.stringify(path)} ${why}` }];
  if (!path.startsWith("/")) return problem('is not an absolute path. Start it with "/".');
  if (path.split("/").includes("..")) return problem('has "..". Write the path that it leads to.');
  return /\p{Cc}/u.test(path) ? problem("has a control character, such as a line break. Remove it.") : [];
}

/** Refuses `what` on a host that has no shell to do it in. */
export function shellProblems(field: string, { address }: Connection, what: string): Problem[] {
  const message = `${what} needs a shell, and ${address} is only an engine. Reach the host by ssh://.`;
  return problemIf(transportOf(address) === "tcp", field, message);
}

function pemProblems(field: string, text: string | undefined, kind: "CERTIFICATE" | "PRIVATE KEY"): Problem[] {
  if (!isKnown(text)) return [];
  if (/ENCRYPTED( PRIVATE KEY-----|\r?\n)/.test(text)) {
    return [{ path: field, message: "has a passphrase. Give the key without one, as a secret." }];
  }
  const message = `is not the text of a ${kind.toLowerCase()}. Give the file's content, not its path.`;
  return problemIf(!text.includes(`${kind}-----`), field, message);
}

function addressProblems({ address, ssh, tls, sudo }: Connection): Problem[] {
  if (isUnknown(address)) return [];
  const transport = transportOf(address);
  if (transport === undefined) {
    const why = /:[^/]*@|:\/\/.*:.*@/.test(address)
      ? "has a password, which is not supported"
      : `${JSON.stringify(address)} is not an address`;
    return [{ path: "address", message: `${why}. ${FORMATS}` }];
  }
  const unused = `has no effect on a ${transport}:// address. Remove it, or change the address.`;
  return [
    ...problemIf(ssh !== undefined && transport !== "ssh", "ssh", unused),
    ...problemIf(tls !== undefined && transport !== "tcp", "tls", unused),
    ...problemIf(sudo === true && transport === "tcp", "sudo", unused),
  ];
}

/** The faults of a connection, with paths under `base`. */
export function connectionProblems(connection: Connection, base = "host."): Problem[] {
  const { ssh, tls, root } = connection;
  const knownHosts = ssh?.knownHosts;
  const listsNoKey = isKnown(knownHosts) && !/\S+\s+\S+\s+AAAA/.test(knownHosts);
  return [
    ...addressProblems(connection),
    ...hostPathProblems("root", root),
    ...pemProblems("ssh.privateKey", ssh?.privateKey, "PRIVATE KEY"),
    ...problemIf(
      listsNoKey,
      "ssh.knownHosts",
      'lists no key. Give lines such as "host ssh-ed25519 AAAA…", not a path.',
    ),
    ...pemProblems("tls.ca", tls?.ca, "CERTIFICATE"),
    ...pemProblems("tls.cert", tls?.cert, "CERTIFICATE"),
    ...pemProblems("tls.key", tls?.key, "PRIVATE KEY"),
  ].map((problem) => ({ ...problem, path: `${base}${problem.path}` }));
}
