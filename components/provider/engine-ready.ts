// Holds a host's Docker provider back until the engine answers. The official plugin pings a tcp:// or unix:// engine once,
// when it is configured, and fails every resource if that goes unanswered.
import { UNKNOWN } from "../base/unknown";
import { type Connection, transportOf } from "./connection";
import { ifReachable, withEngine } from "./engine";
import { hasUnknown, type ResourceKind } from "./kind";
import { isGone, type OnHost, onHost } from "./on-host";
import { messageOf, warn } from "./report";

interface EngineReady extends OnHost {
  /** What the provider is configured with. While it is unknown, Pulumi does not configure the provider. */
  address: string;
  /** False on a host that runs no daemon. There the resource only passes the host's current keys to later deletes. */
  waits: boolean;
}

const answer = (host: Connection): Promise<boolean> => withEngine(host, async () => true);

async function waitFor(inputs: EngineReady): Promise<EngineReady> {
  if (inputs.waits && !isGone(inputs.host)) await answer(inputs.host);
  return inputs;
}

export const engineReady: ResourceKind<EngineReady, EngineReady> = onHost<EngineReady, EngineReady>({
  // `check` runs in every update, even with no change, so it also waits for a host that is rebooting.
  async check({ isPreview, ...inputs }, previous) {
    const { host, waits } = inputs;
    const isNew = host.address !== previous.host?.address;
    if (!waits || isGone(host) || hasUnknown(host)) return { inputs };
    if (transportOf(host.address) === "ssh") {
      // The plugin does not ping these, so a host that is down fails only what changes on it.
      if (!isNew) await answer({ ...host, connectTimeoutSeconds: 0 }).catch((error) => warn(messageOf(error)));
      return { inputs };
    }
    if (!isPreview || !isNew) return { inputs: await waitFor(inputs) };
    // The same update may be about to make the machine.
    return { inputs: (await ifReachable(host, async () => inputs)) ?? { ...inputs, address: UNKNOWN } };
  },
  diff: async (state, { waits }) => ({ updates: state.waits === waits ? [] : ["waits"], replaces: [] }),
  create: async (inputs) => ({ id: inputs.owner, state: await waitFor(inputs) }),
  read: async (state) => state,
  isThere: async () => true,
  update: (_state, inputs) => waitFor(inputs),
  delete: async () => {},
});
