// The images of an engine.
import type Docker from "dockerode";
import type { ArchiveImage } from "../archive";
import { splitReference } from "../archive/reference";
import { type Engine, ignoreStatus } from "../engine";
import { listContainers, nameOf } from "../engine/containers";

/** An image as the engine describes it. */
export interface Image {
  Id: string;
  RepoTags?: string[] | null;
  RepoDigests?: string[] | null;
  RootFS?: { Layers?: string[] };
}

export function inspectImage(engine: Engine, reference: string): Promise<Image | undefined> {
  return engine.request<Image>("GET", `/images/${reference}/json`).catch(ignoreStatus(404));
}

/** Whether the image is there with no name: the engine stopped half way through removing it, or its claim was removed. */
export async function isNameless(engine: Engine, id: string): Promise<boolean> {
  const image = await inspectImage(engine, id);
  return image !== undefined && !image.RepoTags?.length && !image.RepoDigests?.length;
}

function listImages(engine: Engine): Promise<Docker.ImageInfo[]> {
  return engine.request("GET", "/images/json");
}

/** Whether the containerd store has every layer of the image with that name. */
export async function isComplete(engine: Engine, name: string): Promise<boolean> {
  type Listed = Image & { Manifests?: { Available: boolean }[] };
  const query = { manifests: "1", filters: JSON.stringify({ reference: [name] }) };
  const images = await engine.request<Listed[]>("GET", "/images/json", { query });
  return images.find(({ RepoTags }) => RepoTags?.includes(name))?.Manifests?.[0]?.Available === true;
}

/** The id of the image behind each tag on the host, as of one moment. */
export async function listTags(engine: Engine): Promise<Map<string, string>> {
  return new Map((await listImages(engine)).flatMap(({ Id, RepoTags }) => (RepoTags ?? []).map((tag) => [tag, Id])));
}

export async function tagImage(engine: Engine, id: string, reference: string): Promise<void> {
  const { repository: repo, tag } = splitReference(reference);
  await engine.request("POST", `/images/${id}/tag`, { query: { repo, tag } });
}

/** Removes a tag, and the image with its last. Never by force: the answer is `false` if a container needs it. */
export function removeTag(engine: Engine, reference: string): Promise<boolean> {
  return engine
    .request("DELETE", `/images/${reference}`, { query: { noprune: "1" } })
    .catch(ignoreStatus(404))
    .then(
      () => true,
      (error: unknown) => ignoreStatus(409)(error) ?? false,
    );
}

/** The names of the containers, running or not, that were made from this image. */
export async function usersOf(engine: Engine, id: string): Promise<string[]> {
  return (await listContainers(engine)).filter(({ ImageID }) => ImageID === id).map(nameOf);
}

/** How many layers, from the lowest up, `image` shares with `other`. Docker reuses a layer only on the same base. */
export function sharedDepth(image: ArchiveImage, other: Image | undefined): number {
  const differing = image.layers.findIndex(({ diffId }, depth) => diffId !== other?.RootFS?.Layers?.[depth]);
  return differing === -1 ? image.layers.length : differing;
}

/** How many of the lowest layers of `image` the engine has. */
export async function depthOnHost(engine: Engine, image: ArchiveImage): Promise<number> {
  const others = await Promise.all((await listImages(engine)).map(({ Id }) => inspectImage(engine, Id)));
  return others.reduce((deepest, other) => Math.max(deepest, sharedDepth(image, other)), 0);
}

/** Whether `found` is `image`. The containerd store does not show the config's digest, so there the layers tell. */
export function isImage(engine: Engine, found: Image | undefined, image: ArchiveImage): boolean {
  if (found === undefined || !engine.facts.usesContainerdStore) return found?.Id === image.id;
  return (
    (found.RootFS?.Layers ?? []).length === image.layers.length && sharedDepth(image, found) === image.layers.length
  );
}
