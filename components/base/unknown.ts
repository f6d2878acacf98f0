import { isOutput } from "./pulumi-internals";

/** Stands for a value that is not known yet. It is the engine's own marker, so it survives JSON. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** Whether `value` is an `Output` or a promise. Pure code never looks inside one. */
export function isDeferred(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return value instanceof Promise || isOutput(value);
}

/** Whether a check has to pass over `value`: it is there, but nothing can be said of it yet. */
export function isUnknown(value: unknown): boolean {
  return value === UNKNOWN || isDeferred(value);
}

/** Whether `value` is a map or an object literal, rather than a list, an `Output` or a resource. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Whether `value` is text that a check can read. */
export const isKnownText = (value: unknown): value is string => typeof value === "string" && !isUnknown(value);
