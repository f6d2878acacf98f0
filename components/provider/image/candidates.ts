// Which image each candidate archive offers, and which of them a host should have.
import {
  type Archive,
  ArchiveError,
  type ArchiveImage,
  forPlatform,
  openLocalArchive,
  selectImages,
  unusable,
} from "../archive";
import { shortReference } from "../archive/reference";
import { openHostArchive } from "./host-archive";
import { type Candidate, candidatesOf, type ImageSettings } from "./settings";

/** What a candidate holds. This, and not its path, is the resource's identity. */
export interface Contents {
  tag: string;
  images: { id: string; platform: string }[];
}

export interface OpenedCandidate extends Contents {
  archive: Archive;
  images: ArchiveImage[];
}

export async function openCandidate(
  { host, onHost }: ImageSettings,
  { path, tag }: Candidate,
): Promise<OpenedCandidate> {
  const archive = await (onHost ? openHostArchive(host, path) : openLocalArchive(path));
  const images = selectImages(archive, tag);
  const name = tag === undefined ? images[0]?.tags.find((own) => !own.startsWith(":")) : shortReference(tag);
  if (name === undefined) throw unusable(archive.label, "its image has no name. Give it one with `tag`");
  return { archive, tag: name, images };
}

/** The image among `images` that runs on `platform`. */
export function imageFor({ archive, tag, images }: OpenedCandidate, platform: string): ArchiveImage {
  const image = forPlatform(images, platform);
  if (image) return image;
  const has = images.map((other) => other.platform).join(", ");
  throw unusable(
    archive.label,
    `its ${tag} is for ${has}, not ${platform}. Build it for that, or set \`platform\` to emulate`,
  );
}

/** One message for all the candidates that failed. */
export function allFailedMessage(faults: readonly string[]): string {
  if (faults.length === 1) return faults.join("");
  return `None of the ${faults.length} candidates can be loaded:\n${faults.map((fault) => `  - ${fault}`).join("\n")}`;
}

/** The offers of the candidates that can be read and that suit `platform`, if it is known, and the others' faults. */
export async function readCandidates(
  settings: ImageSettings,
  platform?: string,
): Promise<{ offers: Contents[]; faults: string[] }> {
  const offers: Contents[] = [];
  const faults: string[] = [];
  for (const candidate of candidatesOf(settings)) {
    try {
      const source = await openCandidate(settings, candidate);
      if (platform !== undefined) imageFor(source, platform);
      offers.push({ tag: source.tag, images: source.images.map(({ id, platform }) => ({ id, platform })) });
    } catch (error) {
      if (!(error instanceof ArchiveError)) throw error;
      faults.push(error.message);
    }
  }
  return { offers, faults };
}

/** How state names an image under a tag. */
export const identityOf = (tag: string, id: string): string => `${tag}@${id}`;

/** The identities that `offers` have for `platform`, in order. */
export function identitiesFor(offers: readonly Contents[], platform: string): string[] {
  return offers.flatMap(({ tag, images }) => {
    const image = forPlatform(images, platform);
    return image ? identityOf(tag, image.id) : [];
  });
}
