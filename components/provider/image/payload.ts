// The tar that is sent to `docker load`: one image under one name, with only the layers that it needs.
import { type Archive, type ArchiveImage, type ArchiveLayer, type Chunks, decompress, observed } from "../archive";
import { BLOCK, fileHeader, padded } from "../archive/tar-headers";
import { digestOf } from "../digest";
import { jsonBytes } from "../json";

const MANIFEST = "application/vnd.docker.distribution.manifest.v2+json";
const CONFIG = "application/vnd.docker.container.image.v1+json";
const LAYER = "application/vnd.docker.image.rootfs.diff.tar";

export interface Payload {
  archive: Archive;
  image: ArchiveImage;
  name: string;
  /** The layers to send. The engine has the others. */
  layers: readonly ArchiveLayer[];
  /** Sent as an OCI layout. The containerd store lets one leave out the layers that it has, unlike a `docker save` archive. */
  isLayout: boolean;
}

const fileOf = ({ diffId }: ArchiveLayer): string => `${diffId.split(":")[1]?.slice(0, 64)}.tar`;

export const layerHeader = (layer: ArchiveLayer, size: number): Buffer => fileHeader(fileOf(layer), size);
export const paddingOf = (size: number): Buffer => Buffer.alloc(padded(size) - size);

/** The documents of a `docker save` archive that holds `image` as `name`. */
function savedFiles(image: ArchiveImage, name: string): Record<string, Buffer> {
  const manifest = [{ Config: "config.json", RepoTags: [name], Layers: image.layers.map(fileOf) }];
  return { "config.json": image.config, "manifest.json": jsonBytes(manifest) };
}

/** Whether a manifest can name each layer as the engine would store it. zstd layers are sent unpacked. */
export function canBeLayout({ layers }: ArchiveImage): boolean {
  return layers.every(({ digest, compression }) => digest?.startsWith("sha256:") && compression !== "zstd");
}

function layerDescriptor({ compression, digest, size }: ArchiveLayer): object {
  return { mediaType: compression === "gzip" ? `${LAYER}.gzip` : LAYER, digest, size };
}

/** The documents of a layout that holds `image` as `name`. The store finds blobs by content, whatever their file names. */
function layoutFiles(image: ArchiveImage, name: string): Record<string, Buffer> {
  const config = { mediaType: CONFIG, digest: image.id, size: image.config.length };
  // Written as the store writes it for a whole archive, so that the image has one id either way.
  const manifest = jsonBytes({
    schemaVersion: 2,
    mediaType: MANIFEST,
    config,
    layers: image.layers.map(layerDescriptor),
  });
  const entry = {
    mediaType: MANIFEST,
    digest: digestOf(manifest),
    size: manifest.length,
    annotations: { "io.containerd.image.name": name },
  };
  return {
    "config.json": image.config,
    "image.json": manifest,
    "oci-layout": jsonBytes({ imageLayoutVersion: "1.0.0" }),
    "index.json": jsonBytes({ schemaVersion: 2, manifests: [entry] }),
  };
}

/** What follows the layers. The manifest comes last, so that a payload that is cut short loads nothing. */
export function trailerOf({ image, name, isLayout }: Payload): Buffer {
  const files = (isLayout ? layoutFiles : savedFiles)(image, name);
  const entries = Object.entries(files).flatMap(([file, bytes]) => [
    fileHeader(file, bytes.length),
    bytes,
    paddingOf(bytes.length),
  ]);
  return Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]);
}

/** Engines before 23 cannot read zstd layers, so those go unpacked, and a header needs the size first. */
async function unpackedSizes({ archive, layers }: Payload): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for await (const [layer, chunks] of archive.readLayers(layers.filter((layer) => layer.compression === "zstd"))) {
    let size = 0;
    for await (const chunk of decompress(chunks, "zstd")) size += chunk.length;
    sizes.set(layer.name, size);
  }
  return sizes;
}

/** The payload as a stream. `onRead` is told of the layers' bytes, counted as they are stored. */
export async function payloadBytes(payload: Payload, onRead: (bytes: number) => void): Promise<Chunks> {
  const sizes = await unpackedSizes(payload);
  async function* bytes(): Chunks {
    for await (const [layer, chunks] of payload.archive.readLayers(payload.layers)) {
      const size = sizes.get(layer.name) ?? layer.size;
      yield layerHeader(layer, size);
      const counted = observed(chunks, ({ length }) => onRead(length));
      yield* decompress(counted, sizes.has(layer.name) ? "zstd" : "none");
      if (size % BLOCK > 0) yield paddingOf(size);
    }
    yield trailerOf(payload);
  }
  return bytes();
}
