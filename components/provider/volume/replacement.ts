// Warns before the replacement of a task volume loses its data. Without that warning, the old volume is kept.
import type { Connection } from "../connection";
import { ifReachable } from "../engine";
import { hasUnknown } from "../kind";
import { warn } from "../report";
import { matchesInputs } from "./docker-volumes";
import { heldVolumes } from "./holders";
import { taskNamePrefix, type VolumeInputs } from "./settings";

/** A resource in state. Its nonce tells a replacement from what it replaces. */
type Made = VolumeInputs & { nonce?: string };

/** The volumes whose loss this command has announced. */
const announced = new Set<string>();
/** The volumes that a replacement is about to take over, even if Pulumi deletes the old resource first. */
const reserved = new Set<string>();
/** What this command has created, by identity. */
const created = new Map<string | undefined, Made>();

/** Warns that the replacement of a resource removes its volume. */
export function announceLoss(name: string, { address }: Connection, why: string): void {
  const fix = 'To keep it, first deploy the resource with scope: "shared" and that name.';
  if (!announced.has(name)) warn(`The volume ${name} on ${address} is removed and loses its data, as ${why}. ${fix}`);
  announced.add(name);
}

/**
 * Runs before a create, which may be a replacement that `diff` never sees: under `--replace`, or with a new provider.
 * Warns of each volume on `host` that the resource holds and will lose, and returns the name of the one that it keeps.
 */
export async function previewReplacement(
  inputs: VolumeInputs,
  host: Connection,
  isPreview: boolean,
): Promise<string | undefined> {
  const { identity, formerly, name } = inputs;
  // An identity is unknown only in the preview that makes it.
  if (hasUnknown(identity) && formerly === undefined) return undefined;
  const held = await ifReachable(host, (engine) => heldVolumes(engine, [identity, formerly]));
  if (held === undefined && isPreview) {
    const subject = hasUnknown(name) ? "the task volume" : `the task volume "${name}"`;
    warn(`Its host cannot be asked. If this replaces ${subject} and changes its settings, that loses its data.`);
  }
  if (!held?.length) return undefined;
  const [from, to] = await Promise.all([host, inputs.host].map((at) => ifReachable(at, async ({ facts }) => facts.id)));
  const kept = from === to ? held.find((volume) => matchesInputs(volume, inputs)) : undefined;
  for (const volume of held) {
    if (volume === kept) reserved.add(volume.Name);
    else announceLoss(volume.Name, host, `its replacement has ${from === to ? "other settings" : "another host"}`);
  }
  return kept?.Name;
}

/** Records a finished `create`, whose claim guards the volume from now on. */
export function noteCreated(name: string, state: Made): void {
  created.set(state.identity, state);
  reserved.delete(name);
}

export const isReserved = (name: string): boolean => reserved.has(name);

/** Whether this command has replaced the resource of `state` without warning that its volume is lost. */
export function isUnannounced(name: string, state: Made): boolean {
  // A resource that has no identity yet is linked to its replacement only by the volume's name.
  const succeeds = (other: Made): boolean =>
    state.identity === undefined
      ? other.resource === state.owner || taskNamePrefix(other) === taskNamePrefix(state)
      : other.identity === state.identity || (other.resource !== undefined && other.resource === state.resource);
  return !announced.has(name) && [...created.values()].some((other) => other.nonce !== state.nonce && succeeds(other));
}
