// The archive that the engine is sent: one image under one name, with only the layers that it needs.
import { type Archive, type ArchiveImage, type ArchiveLayer, type Chunks, decompress } from "../archive";
import { BLOCK, fileHeader, padded } from "../archive/tar-headers";
import { layoutFiles } from "./layout";

export interface Parcel {
  archive: Archive;
  image: ArchiveImage;
  name: string;
  /** The layers whose bytes go along. */
  layers: readonly ArchiveLayer[];
  /** An OCI layout, in place of the format of `docker save`. */
  isLayout: boolean;
}

const fileOf = ({ diffId }: ArchiveLayer): string => `${diffId.split(":")[1]?.slice(0, 64)}.tar`;

export const layerHeader = (layer: ArchiveLayer, size: number): Buffer => fileHeader(fileOf(layer), size);
export const paddingOf = (size: number): Buffer => Buffer.alloc(padded(size) - size);

function savedFiles(image: ArchiveImage, name: string): Record<string, Buffer> {
  const manifest = [{ Config: "config.json", RepoTags: [name], Layers: image.layers.map(fileOf) }];
  return { "config.json": image.config, "manifest.json": Buffer.from(JSON.stringify(manifest)) };
}

/** What follows the layers. The manifest comes last, so that a parcel that is cut short loads nothing. */
export function trailerOf({ image, name, isLayout }: Parcel): Buffer {
  const files = (isLayout ? layoutFiles : savedFiles)(image, name);
  const entries = Object.entries(files).flatMap(([file, bytes]) => [
    fileHeader(file, bytes.length),
    bytes,
    paddingOf(bytes.length),
  ]);
  return Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]);
}

/** Engines before 23 cannot read zstd layers, so those go unpacked, and a header needs the size first. */
async function unpackedSizes({ archive, layers }: Parcel): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for await (const [layer, chunks] of archive.readLayers(layers.filter((layer) => layer.compression === "zstd"))) {
    let size = 0;
    for await (const chunk of decompress(chunks, "zstd")) size += chunk.length;
    sizes.set(layer.name, size);
  }
  return sizes;
}

/** The parcel as a stream. `onRead` is told of the layers' bytes, counted as they are stored. */
export async function parcelBytes(parcel: Parcel, onRead: (bytes: number) => void): Promise<Chunks> {
  const sizes = await unpackedSizes(parcel);
  async function* counted(chunks: Chunks): Chunks {
    for await (const chunk of chunks) {
      yield chunk;
      onRead(chunk.length);
    }
  }
  async function* bytes(): Chunks {
    for await (const [layer, chunks] of parcel.archive.readLayers(parcel.layers)) {
      const size = sizes.get(layer.name) ?? layer.size;
      yield layerHeader(layer, size);
      yield* decompress(counted(chunks), sizes.has(layer.name) ? "zstd" : "none");
      if (size % BLOCK > 0) yield paddingOf(size);
    }
    yield trailerOf(parcel);
  }
  return bytes();
}
