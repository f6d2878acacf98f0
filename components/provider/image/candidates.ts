// Opens an ImageTar's candidate archives, and finds the image in each that fits the host.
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

/** The images in one candidate. A change of these, and not of the path, replaces the resource. */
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

/** The contents of each candidate that can be read and fits `platform`, if given, and the errors of the others. */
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

/** Identifies an image in state: its tag and the digest of its config. */
export const identityOf = (tag: string, id: string): string => `${tag}@${id}`;

/** The identity of each candidate's image for `platform`, in order. */
export function identitiesFor(offers: readonly Contents[], platform: string): string[] {
  return offers.flatMap(({ tag, images }) => {
    const image = forPlatform(images, platform);
    return image ? identityOf(tag, image.id) : [];
  });
}
