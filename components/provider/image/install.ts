// Puts an image under its tag. The tag moves last, once the image is known to be whole and the right one.
import { unusable } from "../archive";
import { ConnectionError, type Engine, ignoreStatus } from "../engine";
import { warn } from "../report";
import { type Claim, claimName, claimsOn, configMark, dropClaim, type HeldClaim } from "./claims";
import { type Image, inspectImage, isImage, listTags, removeTag, tagImage } from "./docker-images";
import { type Transfer, transferImage } from "./transfer";

/** The resource's own part of a claim. `found` is set when it repairs a claim that it had before. */
export type OwnClaim = Pick<Claim, "nonce"> & Partial<Pick<Claim, "found">>;

/** Claims the image if the engine has it already. Another stack may remove it at any moment until then. */
async function claimPresent(engine: Engine, id: string, claim: Claim): Promise<boolean> {
  return (await tagImage(engine, id, claimName(claim)).then(() => true, ignoreStatus(404))) === true;
}

/** Loads the image unless it is there, claims it, and points the tag at it. Safe to repeat. */
export async function install(engine: Engine, work: Omit<Transfer, "name">, own: OwnClaim): Promise<HeldClaim> {
  const { settings, source, image } = work;
  const { tag } = source;
  const config = configMark(image.id);
  const tags = await listTags(engine);
  const claims = claimsOn(tag, tags);
  const alike = claims.filter((other) => other.config === config);
  // On the containerd store, only a claim tells this image from one with the same layers and another config.
  const isThis = (held: Image | undefined): boolean =>
    isImage(engine, held, image) && !claims.some((other) => other.imageId === held?.Id && other.config !== config);
  const taggedId = tags.get(tag);
  const isTagged = taggedId !== undefined && isThis(await inspectImage(engine, taggedId));
  const found = own.found ?? (alike.length > 0 ? alike.some((other) => other.found) : isTagged);
  const claim: Claim = { tag, owner: settings.owner, config, nonce: own.nonce, found };
  const name = claimName(claim);

  try {
    // The containerd store names an image before it checks it, so only the tag shows that a load there went well.
    const proven = engine.facts.usesContainerdStore ? alike.find(({ imageId }) => imageId === taggedId) : undefined;
    const isPresent = await claimPresent(engine, proven?.imageId ?? image.id, claim);
    if (!isPresent) await transferImage(engine, { ...work, name });
    const loaded = await inspectImage(engine, name);
    if (loaded === undefined || !isImage(engine, loaded, image)) {
      throw unusable(source.archive.label, `it loaded as ${loaded?.Id ?? "no image"}, not as ${image.id}`);
    }
    await tagImage(engine, loaded.Id, tag);
    const tagged = await inspectImage(engine, tag);
    if (tagged !== undefined && tagged.Id !== loaded.Id) {
      throw new Error(
        `The tag ${tag} on ${engine.label} points at ${tagged.Id}, not ${loaded.Id}. Something else moved it.`,
      );
    }
    // Listed afresh, since the engine may only now have finished the load of an update that was killed.
    for (const other of claimsOn(tag, await listTags(engine))) {
      const isSuperseded = other.owner === claim.owner && other.config === config && claimName(other) !== name;
      if (isSuperseded) await dropClaim(engine, other);
    }
    if (claims.some((other) => other.owner !== claim.owner && other.config !== config && other.imageId === taggedId)) {
      warn(`Another resource had ${tag} on ${engine.label} for a different image, which keeps its id but not the tag.`);
    }
    return { ...claim, imageId: loaded.Id };
  } catch (error) {
    // If the tag may have moved, the claim stays. Otherwise the next attempt would take the tag for someone else's.
    if (!tags.has(name) && !(error instanceof ConnectionError)) {
      const isUntagged = await inspectImage(engine, tag).then(
        (current) => !isThis(current),
        () => false,
      );
      if (isUntagged) await removeTag(engine, name).catch(() => {});
    }
    throw error;
  }
}
