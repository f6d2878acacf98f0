// The one decoder of the files that users hand over.

function encodingOf([first, second]: Uint8Array): string {
  // Without a byte order mark, the first character is ASCII, so one of its two bytes is zero.
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

/**
 * UTF-8 or UTF-16 as text with LF line ends and no byte order mark. A byte that belongs to neither becomes U+FFFD, or
 * with `fatal` throws.
 */
export function decodeText(input: string | Uint8Array, { fatal = false } = {}): string {
  const text = typeof input === "string" ? input : new TextDecoder(encodingOf(input), { fatal }).decode(input);
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}
