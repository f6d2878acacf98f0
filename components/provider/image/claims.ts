// Records which resources need a tag. Docker cannot label an existing image, so each resource gives its image a second
// tag, its claim, which other stacks can see. The user's tag is removed with the last claim on it.
import { shortDigest } from "../digest";
import { type Engine, ignoreStatus } from "../engine";
import { warn } from "../report";
import { isNameless, listTags, removeTag, tagImage, usersOf } from "./docker-images";

/** `.invalid` is never a registry, so these names can be neither pulled nor pushed. */
const NAMESPACE = "longshore.invalid";
/** Holds an image whose resource is gone while a container still uses it, until a later delete can remove it. */
const RELEASED = `${NAMESPACE}/released:`;

export interface Claim {
  tag: string;
  owner: string;
  /** The start of the digest of the image's config. */
  config: string;
  /** Random for each `create`, so that a replacement and the resource that it replaces have different claims. */
  nonce: string;
  /** Whether the tag was there before any claim, and so is not Longshore's to remove. */
  found: boolean;
}

/** A claim on the host, and the engine's id of its image. */
export interface HeldClaim extends Claim {
  imageId: string;
}

const repositoryOf = (tag: string): string => `${NAMESPACE}/claims/${shortDigest(16, tag)}:`;

/** How a claim writes the digest of a config. */
export const configMark = (digest: string): string => digest.replace(/^\w+:/, "").slice(0, 32);

/** The claim as an image's name. */
export function claimName({ tag, owner, config, nonce, found }: Claim): string {
  return `${repositoryOf(tag)}${[owner, config, nonce, found ? "found" : "own"].join(".")}`;
}

/** The claims on `tag` among a host's `tags`. */
export function claimsOn(tag: string, tags: ReadonlyMap<string, string>): HeldClaim[] {
  const repository = repositoryOf(tag);
  return [...tags].flatMap(([name, imageId]) => {
    if (!name.startsWith(repository)) return [];
    const [owner = "", config = "", nonce = "", origin] = name.slice(repository.length).split(".");
    return { tag, owner, config, nonce, found: origin === "found", imageId };
  });
}

/** Removes a claim, and its image unless that has another name or a container. */
export async function dropClaim(engine: Engine, claim: HeldClaim): Promise<void> {
  if (await removeTag(engine, claimName(claim))) return;
  await tagImage(engine, claim.imageId, `${RELEASED}${configMark(claim.imageId)}`);
  await removeTag(engine, claimName(claim));
}

/**
 * Removes the user's tag, unless it was there first or another claim or a container needs it. Returns those containers.
 */
async function removeUnclaimedTag(engine: Engine, own: HeldClaim): Promise<string[]> {
  const tags = await listTags(engine);
  if (own.found || tags.get(own.tag) !== own.imageId) return [];
  if (claimsOn(own.tag, tags).some(({ imageId, nonce }) => imageId === own.imageId && nonce !== own.nonce)) return [];
  const users = await usersOf(engine, own.imageId);
  if (users.length === 0) await removeTag(engine, own.tag);
  return users;
}

/** Gives up a claim. Other stacks may be doing the same or the opposite, and any step may be the last before a crash. */
export async function release(engine: Engine, own: HeldClaim): Promise<void> {
  const before = await listTags(engine);
  const claims = claimsOn(own.tag, before);
  const isHeld = claims.some(({ nonce }) => nonce === own.nonce);
  // If no replacement has taken the tag, this owner's claims on other images are leftovers of killed updates.
  const isLast = isHeld && (before.get(own.tag) ?? own.imageId) === own.imageId;
  for (const claim of claims) {
    if (isLast && claim.owner === own.owner && claim.imageId !== own.imageId) await dropClaim(engine, claim);
  }
  // The tag is removed before the claim, so that it is never left unclaimed. It is tried again afterwards, because two
  // stacks that release at the same moment each see the other's claim.
  await removeUnclaimedTag(engine, own);
  await dropClaim(engine, own);
  const users = await removeUnclaimedTag(engine, own);
  if (users.length > 0) warn(`The image ${own.tag} on ${engine.label} is in use by ${users.join(", ")}, and stays.`);

  if (await isNameless(engine, own.imageId)) await removeTag(engine, own.imageId);
  const after = await listTags(engine);
  const [successor] = claimsOn(own.tag, after);
  if (successor && !after.has(own.tag)) await tagImage(engine, successor.imageId, own.tag).catch(ignoreStatus(404));
  for (const name of after.keys()) if (name.startsWith(RELEASED)) await removeTag(engine, name);
}
