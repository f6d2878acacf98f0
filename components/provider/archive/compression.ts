import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf } from "../report";
import { ArchiveError, type Chunks, type Compression } from "./types";
import { frameKind, unzstd } from "./zstd";

const GUNZIP_CHUNK = 256 * 1024;

/** How many of a file's first bytes `compressionOf` needs. */
export const MAGIC_LENGTH = 4;

/** The compression of a file that starts with `head`. */
export function compressionOf(head: Buffer): Compression {
  if (head.length < MAGIC_LENGTH) return "none";
  if (head[0] === 0x1f && head[1] === 0x8b && head[2] === 8) return "gzip";
  return frameKind(head) === undefined ? "none" : "zstd";
}

async function* gunzip(chunks: Chunks): Chunks {
  try {
    yield* pipeline(Readable.from(chunks, { objectMode: false }), createGunzip({ chunkSize: GUNZIP_CHUNK }), () => {});
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).startsWith("Z_"))) throw error;
    throw new ArchiveError(`its gzip data is truncated or corrupt (${messageOf(error)})`);
  }
}

/** `chunks` without their compression. */
export function decompress(chunks: Chunks, compression: Compression): Chunks {
  if (compression === "none") return chunks;
  return compression === "gzip" ? gunzip(chunks) : unzstd(chunks);
}
