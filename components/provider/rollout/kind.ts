// Starts a daemon's container. It is recorded only once the daemon runs, so a failed upgrade fails again when repeated,
// and Pulumi, which deletes what it has replaced only at the end of a successful update, keeps the previous container.
import { randomBytes } from "node:crypto";
import { addClaim, dropClaims, listClaims } from "../claims";
import { type Engine, ifReachable, withEngine } from "../engine";
import { type Container, hasFinished, inspectContainer, isUp } from "../engine/containers";
import { changedFields, type ResourceKind } from "../kind";
import { onHost } from "../on-host";
import { inform, messageOf, warn } from "../report";
import type { RolloutInputs } from "./settings";
import { swapIn } from "./swap";

interface RolloutState extends RolloutInputs {
  nonce: string;
}

const SETTINGS = ["containerId", "name", "restart", "maxRetryCount", "waitSeconds", "awaitsHealth"] as const;

/** What is wrong with a container that has been rolled out, if anything. */
function faultOf(
  container: Container | undefined,
  { name, waitSeconds, awaitsHealth }: RolloutInputs,
): string | undefined {
  if (container === undefined) return "is gone";
  if (container.Name !== `/${name}`) return "has another name";
  if (hasFinished(container)) return undefined;
  if (waitSeconds === 0) return container.State.Running ? undefined : "is not running";
  if (!isUp(container)) return "is not running";
  return awaitsHealth && container.State.Health?.Status === "unhealthy" ? "is unhealthy" : undefined;
}

async function rollOut(engine: Engine, wanted: RolloutState, knownId?: string): Promise<RolloutState> {
  const { containerId, name, owner, nonce } = wanted;
  const container = await inspectContainer(engine, containerId);
  if (container === undefined) {
    throw new Error(`The container ${name} is not on ${engine.label}. Run \`pulumi up --refresh\` to make it again.`);
  }
  const isRunning = containerId === knownId && faultOf(container, wanted) === undefined;
  const previous = isRunning ? undefined : await swapIn(engine, wanted, container, knownId);
  const earlier = (await listClaims(engine)).filter(({ subject }) =>
    [containerId, knownId, previous?.Id].includes(subject),
  );
  await addClaim(engine, { subject: containerId, holder: owner, nonce }, earlier);
  return wanted;
}

export const rollout: ResourceKind<RolloutInputs, RolloutState> = onHost<RolloutInputs, RolloutState>({
  check: async () => ({}),
  // The host is asked even without a refresh, so that an update does not pass over a daemon that has died.
  async diff(state, inputs) {
    const updates = changedFields<RolloutInputs>(state, inputs, SETTINGS);
    if (updates.length > 0) return { updates, replaces: [] };
    const fault = await ifReachable(inputs.host, async (engine) =>
      faultOf(await inspectContainer(engine, state.containerId), state),
    );
    if (fault) inform(`The container ${state.name} on ${inputs.host.address} ${fault}.`);
    return { updates: fault ? ["containerId"] : [], replaces: [] };
  },
  async create(inputs) {
    const wanted = { ...inputs, nonce: randomBytes(6).toString("hex") };
    return { id: inputs.name, state: await withEngine(inputs.host, (engine) => rollOut(engine, wanted)) };
  },
  read: async (state) => state,
  isThere: ({ host, containerId }) =>
    withEngine(host, async (engine) => Boolean(await inspectContainer(engine, containerId))),
  update: ({ nonce, containerId }, inputs) =>
    withEngine(inputs.host, (engine) => rollOut(engine, { ...inputs, nonce }, containerId)),
  // A claim that stays does no harm once its container is gone, so it is no reason to hold up a delete.
  delete: ({ host, containerId: subject, owner: holder, nonce }) =>
    withEngine({ ...host, connectTimeoutSeconds: 0 }, (engine) =>
      dropClaims(engine, [{ subject, holder, nonce }]),
    ).catch((error) => warn(messageOf(error))),
});
