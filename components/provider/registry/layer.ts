import { createHash, type Hash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { ArchiveError, type ArchiveLayer, type Chunks, decompress, observed } from "../archive";

/** A blob as a manifest lists it. */
export interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

/** Every layer is pushed as gzip: it is the one compression that all runtimes pull. */
export const GZIP_LAYER = "application/vnd.oci.image.layer.v1.tar+gzip";

const GZIP_CHUNK = 256 * 1024;

const hashed = (chunks: Chunks, hash: Hash): Chunks => observed(chunks, (chunk) => hash.update(chunk));

/** Writes `layer` to `file` as gzip, and checks that its content is what the image's config says: no registry does. */
export async function packLayer(layer: ArchiveLayer, chunks: Chunks, file: string): Promise<Descriptor> {
  const [algorithm = "sha256"] = layer.diffId.split(":");
  const content = createHash(algorithm);
  const packed = createHash("sha256");
  if (layer.compression === "gzip") {
    await pipeline(hashed(chunks, packed), createWriteStream(file));
    for await (const chunk of decompress(createReadStream(file), "gzip")) content.update(chunk);
  } else {
    await pipeline(
      hashed(decompress(chunks, layer.compression), content),
      createGzip({ chunkSize: GZIP_CHUNK }),
      (gzipped) => hashed(gzipped, packed),
      createWriteStream(file),
    );
  }
  if (`${algorithm}:${content.digest("hex")}` !== layer.diffId) {
    throw new ArchiveError(`its ${layer.name} is corrupt: it does not match its digest. Save it again`);
  }
  return { mediaType: GZIP_LAYER, digest: `sha256:${packed.digest("hex")}`, size: (await stat(file)).size };
}
