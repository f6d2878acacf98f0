import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import {
  type Archive,
  ArchiveError,
  type ArchiveImage,
  type ArchiveLayer,
  type Chunks,
  observed,
  unusable,
} from "../archive";
import { digestOf } from "../digest";
import { jsonBytes, jsonIn } from "../json";
import { progressOf } from "../report";
import { OCI_MANIFEST, type RegistryClient } from "./client";
import { bodyOf } from "./http";
import { type Descriptor, GZIP_LAYER, packLayer } from "./layer";

const OCI_CONFIG = "application/vnd.oci.image.config.v1+json";

const blobShape = z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/), size: z.int() });
const manifestShape = z.object({
  config: blobShape,
  layers: z.array(blobShape.extend({ mediaType: z.literal(GZIP_LAYER) })),
});
const configShape = z.object({ rootfs: z.object({ diff_ids: z.array(z.string()) }) });

/** What to push. */
export interface Push {
  archive: Archive;
  image: ArchiveImage;
  tags: readonly string[];
  /** Tags or digests of manifests whose layers can be reused, best first. */
  baseManifests: readonly string[];
}

/** The layers of `baseManifests` by their uncompressed digest, so that a known layer need not be compressed again. */
async function layersOf(client: RegistryClient, baseManifests: readonly string[]): Promise<Map<string, Descriptor>> {
  const known = new Map<string, Descriptor>();
  for (const reference of [...baseManifests].reverse()) {
    const manifest = manifestShape.safeParse(jsonIn((await client.manifest(reference))?.bytes)).data;
    if (manifest === undefined) continue;
    const config = configShape.safeParse(jsonIn((await client.blob(manifest.config.digest))?.bytes)).data;
    for (const [index, diffId] of config?.rootfs.diff_ids.entries() ?? []) {
      const layer = manifest.layers[index];
      if (layer) known.set(diffId, { mediaType: GZIP_LAYER, digest: layer.digest, size: layer.size });
    }
  }
  return known;
}

function storedAsGzip({ compression, digest, size }: ArchiveLayer): Descriptor | undefined {
  return compression === "gzip" && digest?.startsWith("sha256:") ? { mediaType: GZIP_LAYER, digest, size } : undefined;
}

function withProgress(chunks: Chunks, subject: string, size: number): Chunks {
  const progress = progressOf(subject, size);
  return observed(chunks, ({ length }) => progress(length));
}

async function upload(client: RegistryClient, blob: Descriptor, file: string, subject: string): Promise<void> {
  if (await client.hasBlob(blob.digest)) return;
  const open = (): Readable =>
    Readable.from(withProgress(createReadStream(file), subject, blob.size), { objectMode: false });
  await client.putBlob(blob.digest, { size: blob.size, open });
}

/** Uploads the layers that the repository lacks, one at a time through one temporary file. */
async function pushLayers(client: RegistryClient, { archive, image, baseManifests }: Push): Promise<Descriptor[]> {
  const known = await layersOf(client, baseManifests);
  const pushed = new Map<string, Descriptor>();
  for (const layer of image.layers) {
    const blob = known.get(layer.diffId) ?? storedAsGzip(layer);
    if (blob && (await client.hasBlob(blob.digest))) pushed.set(layer.diffId, blob);
  }
  const lacking = image.layers.filter((layer) => !pushed.has(layer.diffId));
  const folder = await mkdtemp(join(tmpdir(), "longshore-push-"));
  try {
    const file = join(folder, "layer");
    for await (const [layer, chunks] of lacking.length > 0 ? archive.readLayers(lacking) : []) {
      const subject = `${archive.label}, layer ${image.layers.indexOf(layer) + 1} of ${image.layers.length}`;
      const blob = await packLayer(layer, withProgress(chunks, `Packing ${subject}`, layer.size), file);
      await upload(client, blob, file, `Pushing ${subject}`);
      pushed.set(layer.diffId, blob);
    }
  } catch (error) {
    throw error instanceof ArchiveError ? unusable(archive.label, error.message) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return image.layers.map(({ diffId, name }) => {
    const blob = pushed.get(diffId);
    if (blob === undefined) throw unusable(archive.label, `its ${name} stands for two different layers. Save it again`);
    return blob;
  });
}

/** Pushes an image, and returns its manifest's digest. No tag moves until every blob is there. */
export async function pushImage(client: RegistryClient, push: Push): Promise<string> {
  const { id, config } = push.image;
  const layers = await pushLayers(client, push);
  if (!(await client.hasBlob(id))) await client.putBlob(id, bodyOf(config));
  const configBlob = { mediaType: OCI_CONFIG, digest: id, size: config.length };
  const bytes = jsonBytes({ schemaVersion: 2, mediaType: OCI_MANIFEST, config: configBlob, layers });
  const manifest = { digest: digestOf(bytes), bytes };
  for (const tag of push.tags) await client.putManifest(tag, manifest);
  return manifest.digest;
}
