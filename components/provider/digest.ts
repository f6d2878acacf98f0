import { createHash } from "node:crypto";

/** A hash of `parts`, as `length` hex digits. Names on hosts are built from it, so the algorithm must never change. */
export function shortDigest(length: number, ...parts: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length);
}

/** The digest of `content`, as images and registries write it. */
export function digestOf(content: Buffer, algorithm = "sha256"): string {
  return `${algorithm}:${createHash(algorithm).update(content).digest("hex")}`;
}
