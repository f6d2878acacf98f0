import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../base/problem";
import { isPlainObject, isUnknown } from "../base/unknown";

/** The names of the changed inputs: those that need an update, and those that need a replacement. */
export interface Change {
  updates: string[];
  replaces: string[];
}

/**
 * One kind of resource. In a preview, any part of the inputs of `check` and `diff` may be `UNKNOWN`.
 * Pulumi keeps a value secret in state only under the path that it had in the inputs, so never copy one elsewhere.
 */
export interface ResourceKind<Inputs, State> {
  /** Finds faults, and may add inputs, such as the identity of an archive. A preview shows inputs as the outputs. */
  check(inputs: Inputs, previous: Partial<Inputs>): Promise<{ inputs?: Inputs; problems?: readonly Problem[] }>;
  diff(state: State, inputs: Inputs): Promise<Change>;
  /** Safe to repeat after a crash. */
  create(inputs: Inputs): Promise<{ id: string; state: State }>;
  /** What is there now, or `undefined` if it is certainly gone. */
  read(state: State): Promise<State | undefined>;
  update(state: State, inputs: Inputs): Promise<State>;
  /** Succeeds if the resource is gone already. */
  delete(state: State): Promise<void>;
}

/** `value` as Pulumi would store it: without the fields that are `undefined`. */
export function stored<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}

/** The `fields` whose values differ. An unknown value counts as changed. */
export function changedFields<T>(before: T, after: T, fields: readonly (keyof T & string)[]): string[] {
  return fields.filter((field) => !isDeepStrictEqual(stored(before[field]), stored(after[field])));
}

/** Whether any part of `value` is not known yet. */
export function hasUnknown(value: unknown): boolean {
  if (isUnknown(value)) return true;
  return (Array.isArray(value) || isPlainObject(value)) && Object.values(value).some(hasUnknown);
}
