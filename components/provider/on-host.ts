// What every kind of resource on a host shares.
import { type Connection, connectionProblems, GONE_HOSTS } from "./connection";
import { ifReachable } from "./engine";
import { changedFields, hasUnknown, type ResourceKind } from "./kind";
import { warn } from "./report";

/** In the inputs and the state of everything on a host. */
export interface OnHost {
  host: Connection;
  /** A hash of the resource's URN. It marks things on the host, so that a repeated `create` recognises them. */
  owner: string;
  /** Given to the `check` of kinds that need to know it, which leaves it out of the inputs. */
  isPreview?: boolean;
}

/** A kind whose `diff` ignores `host`, which `onHost` compares. */
export interface HostKind<Inputs, State> extends ResourceKind<Inputs, State> {
  /** Whether the host that `state.host` leads to has this resource itself, and not only one of the same name. */
  isThere(state: State): Promise<boolean>;
}

/** The program's current connection to each host, by the address that is in state. */
const programConnections = new Map<string, Connection>();

/** The connection for a delete. State may hold a key that no longer works, so the program's is tried first. */
async function latestConnection(stored: Connection): Promise<Connection> {
  const latest = programConnections.get(stored.address) ?? stored;
  const isUsable =
    changedFields(stored, latest, ["address", "ssh", "tls", "sudo"]).length > 0 &&
    (await ifReachable(latest, async () => true));
  return isUsable ? { ...latest, root: stored.root } : stored;
}

export function isGone({ address }: Connection): boolean {
  return (process.env[GONE_HOSTS] ?? "").split(",").some((listed) => listed.trim() === address);
}

/** Adds the handling of the connection to a kind: its checks, its changes, and hosts that are gone. */
export function onHost<Inputs extends OnHost, State extends OnHost>(
  kind: HostKind<Inputs, State>,
): ResourceKind<Inputs, State> {
  /** A new address may lead to the same machine, and then nothing has to be made again. */
  async function hasMoved(state: State, host: Connection): Promise<boolean> {
    if (host.address === state.host.address) return false;
    if (hasUnknown(host)) return true;
    return !(await kind.isThere({ ...state, host }).catch(() => false));
  }
  return {
    async check(inputs, previous) {
      const problems = connectionProblems(inputs.host);
      if (problems.length > 0) return { problems };
      programConnections.set(inputs.host.address, inputs.host);
      // A resource that is renamed, or whose stack is, stays the owner of what it made.
      const owned = { ...inputs, owner: previous.owner ?? inputs.owner };
      return { inputs: owned, ...(await kind.check(owned, previous)) };
    },
    async diff(state, inputs) {
      if (await hasMoved(state, inputs.host)) return { updates: [], replaces: ["host"] };
      if (state.host.address !== inputs.host.address) programConnections.set(state.host.address, inputs.host);
      const { updates, replaces } = await kind.diff(state, inputs);
      return { updates: [...updates, ...changedFields<OnHost>(state, inputs, ["host"])], replaces };
    },
    create: (inputs) => kind.create(inputs),
    read: async (state) => (isGone(state.host) ? undefined : kind.read(state)),
    update: (state, inputs) => kind.update(state, inputs),
    async delete(state) {
      if (isGone(state.host)) return warn(`${GONE_HOSTS} lists ${state.host.address}, so nothing is removed from it.`);
      return kind.delete({ ...state, host: await latestConnection(state.host) });
    },
  };
}
