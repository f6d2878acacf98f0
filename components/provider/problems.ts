// Builds the lists of problems in a resource's inputs, any of which may be unknown in a preview.
import type { Problem } from "../base/problem";
import { isUnknown } from "../base/unknown";

/** Whether `value` is given and known, so that it can be checked. */
export const isKnown = <T>(value: T | undefined): value is T => value !== undefined && !isUnknown(value);

export const problemIf = (isFaulty: unknown, path: string, message: string): Problem[] =>
  isFaulty ? [{ path, message }] : [];

/** Refuses known text that does not match `format`. The message quotes the text, so it must not be a secret. */
export function formatProblems(path: string, text: string | undefined, format: RegExp, advice: string): Problem[] {
  return isKnown(text) && !format.test(text) ? [{ path, message: `${JSON.stringify(text)} ${advice}` }] : [];
}
