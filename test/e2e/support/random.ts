import { createHash } from "node:crypto";

/** Numbers from 0 up to 1, the same for a seed on every machine. */
export function randomFrom(seed: number): () => number {
  let draws = 0;
  return () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
