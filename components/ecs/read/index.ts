import { closeSync, openSync, readSync } from "node:fs";
import type { RegisterTaskDefinitionRequest } from "@aws-sdk/client-ecs";
import { decodeDefinition, MOST_BYTES } from "../../base/decode";
import { InputError, type Problem, refuse } from "../../base/problem";
import { parse } from "./parse";
import { Unwrapping } from "./unwrap";

const MOST_PROBLEMS = 1000;

function read(input: string | Uint8Array, subject: string): RegisterTaskDefinitionRequest {
  const text = decodeDefinition(input, subject);
  const problems: Problem[] = [];
  const request = new Unwrapping(problems).root(parse(text, subject));
  const untold = problems.splice(MOST_PROBLEMS).length;
  if (untold > 0) problems.push({ path: "", message: `And ${untold} more. Check that this is the right file.` });
  refuse(subject, problems);
  const { tags, ...untagged } = request as RegisterTaskDefinitionRequest;
  // ECS describes an untagged definition with an empty list, and refuses to register one that has it.
  return tags?.length ? { ...untagged, tags } : untagged;
}

/** Enough of a file to know that it is too large. Its stated size would not do for a pipe. */
function readStart(path: string): Uint8Array {
  const buffer = Buffer.allocUnsafe(MOST_BYTES + 1);
  const descriptor = openSync(path, "r");
  try {
    let length = 0;
    for (let count = -1; count !== 0 && length < buffer.length; length += count) {
      count = readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Reads a task definition in JSON or YAML into the input of ECS's `RegisterTaskDefinition`. It takes a register
 * request, `describe-task-definition` output, a CloudFormation resource, or a list of containers, which has no `family`.
 *
 * @param text A file's text, or its bytes in UTF-8 or UTF-16. Required.
 * @throws InputError with every problem and its path.
 */
export function readTaskDefinition(text: string | Uint8Array): RegisterTaskDefinitionRequest {
  return read(text, "Task definition");
}

/**
 * Reads a file as `readTaskDefinition` reads its text.
 *
 * @param path A file in UTF-8 or UTF-16, relative to the working directory. Required.
 * @throws InputError with every problem and its path.
 */
export function readTaskDefinitionFile(path: string): RegisterTaskDefinitionRequest {
  // A file's text, given here by mistake, must not be repeated in the error.
  if (typeof path !== "string" || /\n|^\s*[[{]\s*["{]/.test(path)) {
    const message = "needs the path of a file. To read text, use readTaskDefinition.";
    throw new InputError("readTaskDefinitionFile", [{ path: "", message }]);
  }
  const subject = `Task definition ${JSON.stringify(path)}`;
  let bytes: Uint8Array;
  try {
    bytes = readStart(path);
  } catch (error) {
    const message = `cannot be read (${(error as NodeJS.ErrnoException).code}). Give a file's path, absolute or relative to ${process.cwd()}.`;
    throw new InputError(subject, [{ path: "", message }]);
  }
  return read(bytes, subject);
}
