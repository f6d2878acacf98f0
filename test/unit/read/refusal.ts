import assert from "node:assert/strict";
import { InputError, type Problem } from "../../../components/base/problem";

/** The problems for which `read` refuses its input. */
export function problemsOf(read: () => unknown): readonly Problem[] {
  try {
    read();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  return assert.fail("The input was accepted.");
}
