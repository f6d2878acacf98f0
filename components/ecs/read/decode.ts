import { InputError } from "../../base/problem";
import { decodeText } from "../../base/text";

/** The most that a file may hold. ECS itself takes 64 KiB. */
export const MOST_BYTES = 1024 * 1024;

/** The text of a task definition. Throws on input that cannot be one. */
export function decode(input: string | Uint8Array, subject: string): string {
  const refusal = (message: string): InputError => new InputError(subject, [{ path: "", message }]);
  if (typeof input !== "string" && !(input instanceof Uint8Array)) {
    throw refusal("is not text. Give a file's text or bytes; an Output or a parsed object cannot be read.");
  }
  if (Buffer.byteLength(input) > MOST_BYTES) throw refusal("is larger than 1 MiB. Check that this is the right file.");
  let text: string;
  try {
    text = decodeText(input, { fatal: true });
  } catch {
    throw refusal("is neither UTF-8 nor UTF-16. Save it as UTF-8.");
  }
  if (text.includes("\0")) {
    throw refusal(
      "holds NUL characters, as UTF-16 does when it is read as UTF-8. Use readTaskDefinitionFile, or save it as UTF-8.",
    );
  }
  return text;
}
