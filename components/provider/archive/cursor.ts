// Reads ranges of a tar: by seeking where it is plain, and by unpacking forwards where it is compressed.
import { decompress } from "./compression";
import { ArchiveError, type Chunks, type Compression, type Source } from "./types";

/** Headers lie close together, and on a host each read is a round trip. */
const READ_AHEAD = 16 * 1024;

export interface Cursor {
  /** Exactly these bytes. Of a compressed tar, ranges must be asked for in order. */
  range(start: number, length: number): Chunks;
  /** Reads what is left of a compressed tar, whose checksum comes last. */
  finish(): Promise<void>;
  close(): Promise<void>;
}

export const truncated = (): ArchiveError => new ArchiveError("it is truncated. Save or copy it again");

/** All of `chunks`, for what is known to be small. */
export async function collect(chunks: Chunks): Promise<Buffer> {
  const parts: Buffer[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return Buffer.concat(parts);
}

/** Passes `chunks` on, and shows each to `observe`. */
export async function* observed(chunks: Chunks, observe: (chunk: Buffer) => unknown): Chunks {
  for await (const chunk of chunks) {
    observe(chunk);
    yield chunk;
  }
}

/** `chunks`, which must come to `length` bytes. */
export async function* exactly(chunks: Chunks, length: number): Chunks {
  let seen = 0;
  for await (const chunk of chunks) {
    seen += chunk.length;
    yield chunk;
  }
  if (seen !== length) throw truncated();
}

function seekingCursor(source: Source): Cursor {
  let ahead: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };
  async function* read(start: number, length: number): Chunks {
    if (start + length > source.size) throw truncated();
    if (length > READ_AHEAD) return yield* source.read(start, length);
    if (start < ahead.start || start + length > ahead.start + ahead.bytes.length) {
      ahead = { start, bytes: await collect(source.read(start, READ_AHEAD)) };
    }
    yield ahead.bytes.subarray(start - ahead.start, start - ahead.start + length);
  }
  return {
    range: (start, length) => exactly(read(start, length), length),
    finish: async () => {},
    close: async () => {},
  };
}

function unpackingCursor(source: Source, compression: Compression): Cursor {
  const chunks = decompress(source.read(0, source.size), compression)[Symbol.asyncIterator]();
  let held: Buffer = Buffer.alloc(0);
  let heldAt = 0;
  return {
    async *range(start, length) {
      for (let at = start; at < start + length; ) {
        while (at >= heldAt + held.length) {
          const next = await chunks.next();
          if (next.done) throw truncated();
          heldAt += held.length;
          held = next.value;
        }
        const piece = held.subarray(at - heldAt, start + length - heldAt);
        at += piece.length;
        yield piece;
      }
    },
    async finish() {
      while (!(await chunks.next()).done);
    },
    close: async () => void (await chunks.return?.()),
  };
}

export function openCursor(source: Source, compression: Compression): Cursor {
  return compression === "none" ? seekingCursor(source) : unpackingCursor(source, compression);
}
