import { createHash } from "node:crypto";

/** Pulumi's auto-naming adds a dash and seven characters. */
const AUTO_SUFFIX_LENGTH = 8;
/** The AWS provider adds this many characters to a `namePrefix`. */
const PREFIX_SUFFIX_LENGTH = 26;

/**
 * Arguments that get a child a valid AWS name of at most `limit` characters: none where Pulumi's auto-naming will do,
 * and otherwise a cleaned, shortened `namePrefix`.
 */
export function autoName(childName: string, limit: number, forbidden = /[^\w-]/g): { namePrefix?: string } {
  const cleaned = childName.replace(forbidden, "-");
  if (cleaned === childName && childName.length + AUTO_SUFFIX_LENGTH <= limit) return {};
  return { namePrefix: cleaned.slice(0, limit - PREFIX_SUFFIX_LENGTH) };
}

/** Eight characters that stand for `text` in a name. */
export const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);
