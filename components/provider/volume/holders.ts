// Which resource holds a task volume: the one that made it, as its label says, until another claims it.
import { addClaim, type Claim, listClaims } from "../claims";
import type { Engine } from "../engine";
import { listTaskVolumes, type Volume } from "./docker-volumes";
import { OWNER_LABEL } from "./settings";

/**
 * The nonce of a claim by a shared volume. It is never dropped, because an old task resource may still be deleted
 * later.
 */
const SHARED = "shared";

export const isShared = ({ nonce }: Claim): boolean => nonce === SHARED;

/** The value of a new volume's owner label. State of format 1 may also name a volume whose label has no nonce. */
export const ownerLabel = ({ holder, nonce }: Claim): string => `${holder}.${nonce}`;

/** Who holds `volume` as a task volume, given the claims on the host. */
export function holdersOf({ Name, Labels }: Volume, claims: readonly Claim[]): Claim[] {
  const own = claims.filter(({ subject }) => subject === Name);
  const [holder = "", nonce = ""] = Labels?.[OWNER_LABEL]?.split(".") ?? [];
  const holders = own.every(isShared) ? [{ subject: Name, holder, nonce }] : own.filter((claim) => !isShared(claim));
  return holders.filter(({ holder }) => !own.some((claim) => isShared(claim) && claim.holder === holder));
}

/** The task volumes that any of `holders` holds. */
export async function heldVolumes(engine: Engine, holders: readonly (string | undefined)[]): Promise<Volume[]> {
  const [volumes, claims] = await Promise.all([listTaskVolumes(engine), listClaims(engine)]);
  return volumes.filter((volume) => holdersOf(volume, claims).some(({ holder }) => holders.includes(holder)));
}

/** Makes `claim` the one holder of its task volume. */
export async function takeOver(engine: Engine, claim: Claim): Promise<void> {
  const earlier = (await listClaims(engine, claim.subject)).filter((other) => !isShared(other));
  await addClaim(engine, claim, earlier);
}

/** Keeps a volume that was made as a task volume from ever being removed. */
export async function keepAsShared(engine: Engine, subject: string, holder: string): Promise<void> {
  const earlier = (await listClaims(engine, subject)).filter((other) => other.holder === holder);
  await addClaim(engine, { subject, holder, nonce: SHARED }, earlier);
}
