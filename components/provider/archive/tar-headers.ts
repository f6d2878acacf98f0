// Walks a tar from header to header. `tar` decodes each header, but its parser would read every byte in between.
import { Header } from "tar/header";
import { type Cursor, collect } from "./cursor";
import { ArchiveError } from "./types";

export const BLOCK = 512;
const LONGEST_EXTENSION = 1024 * 1024;
const MOST_HEADERS = 100_000;
const TYPES: Partial<Record<Header["type"], TarEntry["type"]>> = {
  File: "file",
  ContiguousFile: "file",
  Link: "link",
  SymbolicLink: "symlink",
};

export interface TarEntry {
  name: string;
  type: "file" | "link" | "symlink";
  target: string;
  size: number;
  offset: number;
}

/** `size`, rounded up to whole blocks. */
export const padded = (size: number): number => Math.ceil(size / BLOCK) * BLOCK;

/** The header of a regular file. */
export function fileHeader(path: string, size: number): Buffer {
  const block = Buffer.alloc(BLOCK);
  new Header({ path, size, type: "File", mode: 0o644, uid: 0, gid: 0, mtime: new Date(0) }).encode(block);
  return block;
}

/**
 * The records of a pax header, each `<length> <key>=<value>\n`. `tar`'s own `Pax` splits at line breaks and skips what it
 * cannot read, so it would misread a value that has one and accept a corrupt header.
 */
function paxRecords(body: Buffer): [string, string][] {
  const records: [string, string][] = [];
  for (let at = 0; at < body.length; ) {
    const length = Number.parseInt(body.toString("latin1", at, at + 12), 10);
    const [, key, value] = /^\d+ ([^=]+)=(.*)\n$/s.exec(body.toString("utf8", at, at + length)) ?? [];
    if (key === undefined || value === undefined) throw new ArchiveError("it has a corrupt pax header");
    records.push([key, value]);
    at += length;
  }
  return records;
}

function corruptAt(position: number): ArchiveError {
  if (position > 0) return new ArchiveError(`it has a corrupt tar header at byte ${position}. Save or copy it again`);
  return new ArchiveError("it is not a tar file, plain or compressed with gzip or zstd. Make it with `docker save`");
}

function decodeHeader(block: Buffer, position: number): Header {
  try {
    const header = new Header(block);
    if (header.cksumValid) return header;
  } catch {
    // It throws on a binary number that is out of range.
  }
  throw corruptAt(position);
}

/** The files and links of a tar. The caller may read from each entry's bytes before it asks for the next. */
export async function* tarEntries(cursor: Cursor): AsyncIterable<TarEntry> {
  let extended = new Map<string, string>();
  for (let position = 0, count = 0; count < MOST_HEADERS; count++) {
    const block = await collect(cursor.range(position, BLOCK));
    if (block.every((byte) => byte === 0)) return;
    const header = decodeHeader(block, position);
    const flag = header.typeKey;
    const isExtension = flag === "x" || flag === "L" || flag === "K";
    const size = !isExtension && extended.has("size") ? Number(extended.get("size")) : (header.size ?? 0);
    if (!Number.isSafeInteger(size) || size < 0 || (isExtension && size > LONGEST_EXTENSION)) throw corruptAt(position);
    const offset = position + BLOCK;
    // Links, devices and folders have no bytes, whatever size they state.
    position = offset + (/[1-6]/.test(flag) ? 0 : padded(size));
    if (isExtension) {
      const body = await collect(cursor.range(offset, size));
      if (flag !== "x") extended.set(flag === "L" ? "path" : "linkpath", body.toString().replace(/\0.*/s, ""));
      else for (const [key, value] of paxRecords(body)) extended.set(key, value);
      continue;
    }
    const type = TYPES[header.type];
    const target = extended.get("linkpath") ?? header.linkpath ?? "";
    if (type) yield { name: extended.get("path") ?? header.path ?? "", type, target, size, offset };
    extended = new Map();
  }
  throw new ArchiveError(
    `it has more than ${MOST_HEADERS} files, so it is no image archive. Make it with \`docker save\``,
  );
}
