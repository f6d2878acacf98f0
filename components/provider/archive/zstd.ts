// Feeds the zstd decoder a block at a time (RFC 8878). It cannot pause, four bytes can stand for 128 KiB, and it
// allocates whatever window a frame asks for, so memory is bounded only if the frames are followed here.
import { Decompress } from "fzstd";
import { messageOf } from "../report";
import { ArchiveError, type Chunks } from "./types";

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const LARGEST_BLOCK = 128 * 1024;
/** The limit of the `zstd` command too. */
const LARGEST_WINDOW = 128 * 1024 * 1024;
const RUN_LENGTH_BLOCK = 1;

const damaged = (why: string): ArchiveError => new ArchiveError(`its zstd data is truncated or corrupt (${why})`);

/** The kind of frame that starts with these four bytes, if any does. */
export function frameKind(head: Buffer): "data" | "skippable" | undefined {
  const magic = head.readUInt32LE(0);
  if (magic === FRAME_MAGIC) return "data";
  return (magic & ~0xf) === SKIPPABLE_MAGIC ? "skippable" : undefined;
}

class Input {
  private held: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async has(length: number): Promise<boolean> {
    while (this.held.length < length) {
      const next = await this.chunks.next();
      if (next.done) return false;
      this.held = Buffer.concat([this.held, next.value]);
    }
    return true;
  }

  async take(length: number): Promise<Buffer> {
    if (!(await this.has(length))) throw damaged("unexpected end");
    const taken = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    return taken;
  }
}

/** The rest of a frame's header, after its flags. */
async function takeHeader(input: Input, flags: number): Promise<Buffer> {
  const hasWindow = (flags & 0x20) === 0;
  const sizeLength = hasWindow && flags >> 6 === 0 ? 0 : 1 << (flags >> 6);
  const header = await input.take(Number(hasWindow) + ((1 << (flags & 3)) >> 1) + sizeLength);
  const window = hasWindow
    ? 2 ** (10 + (header.readUInt8(0) >> 3)) * (1 + (header.readUInt8(0) & 7) / 8)
    : header.subarray(-sizeLength).reduceRight((size, byte) => size * 256 + byte, 0);
  if (window <= LARGEST_WINDOW) return header;
  throw new ArchiveError("its zstd data needs a window above 128 MiB. Compress it without --long");
}

async function* decodeFrame(input: Input, magic: Buffer): Chunks {
  const ready: Buffer[] = [];
  const decoder = new Decompress((data) => ready.push(Buffer.from(data.buffer, data.byteOffset, data.length)));
  const flags = await input.take(1);
  let before = [magic, flags, await takeHeader(input, flags.readUInt8())];
  for (let isLast = false; !isLast; before = []) {
    const header = await input.take(3);
    const bits = header.readUIntLE(0, 3);
    if (bits >> 3 > LARGEST_BLOCK) throw damaged("a block is too large");
    isLast = (bits & 1) === 1;
    const checksum = isLast ? flags.readUInt8() & 4 : 0;
    const block = await input.take((((bits >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : bits >> 3) + checksum);
    try {
      decoder.push(Buffer.concat([...before, header, block]), isLast);
    } catch (error) {
      throw damaged(messageOf(error));
    }
    yield* ready.splice(0);
  }
}

export async function* unzstd(chunks: Chunks): Chunks {
  const iterator = chunks[Symbol.asyncIterator]();
  const input = new Input(iterator);
  try {
    while (await input.has(1)) {
      const magic = await input.take(4);
      const kind = frameKind(magic);
      if (kind === undefined) throw damaged("no frame starts where one should");
      if (kind === "data") yield* decodeFrame(input, magic);
      let skipped = kind === "skippable" ? (await input.take(4)).readUInt32LE() : 0;
      for (; skipped > 0; skipped -= LARGEST_BLOCK) await input.take(Math.min(skipped, LARGEST_BLOCK));
    }
  } finally {
    await iterator.return?.();
  }
}
