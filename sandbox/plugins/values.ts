// Pulumi's property values as they travel between the engine and a provider.
import { createHash } from "node:crypto";

export type Properties = Record<string, unknown>;

/** Stands for a value that is not known during a preview. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const TYPED_UNKNOWN = /^(1c4a061d-8072|3eeb2bf0-c639|6a19a0b0-7e62|030794c1-ac77|e48ece36-62e2|dd056dcd-154b)-/;
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

export function isObject(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function mapValues<T, U>(object: Record<string, T>, map: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

/** A deep copy in which `swap` replaces whatever it returns a value for. */
export function rewrite(value: unknown, swap: (value: unknown) => unknown): unknown {
  const swapped = swap(value);
  if (swapped !== undefined) return swapped;
  if (Array.isArray(value)) return value.map((item) => rewrite(item, swap));
  return isObject(value) ? mapValues(value, (item) => rewrite(item, swap)) : value;
}

export function secret(value: unknown): Properties {
  return { [SIGNATURE]: SECRET, value };
}

function isSecret(value: unknown): value is { value: unknown } {
  return isObject(value) && value[SIGNATURE] === SECRET;
}

/** Unwraps secrets and makes every unknown `UNKNOWN`. */
export function plain<T>(value: T): T {
  return rewrite(value, (each) => {
    if (typeof each === "string" && TYPED_UNKNOWN.test(each)) return UNKNOWN;
    return isSecret(each) ? plain(each.value) : undefined;
  }) as T;
}

export function hasSecret(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(SECRET);
}

export function hasUnknown(value: unknown): boolean {
  return JSON.stringify(plain(value ?? null)).includes(UNKNOWN);
}

/** The steps of a path as `ignoreChanges` takes it: `a.b[0]["c.d"]`. */
export function parsePath(path: string): string[] {
  return [...path.matchAll(/\["((?:[^"\\]|\\.)*)"\]|\[([^\]]*)\]|([^.[]+)/g)].map(
    ([, quoted, index, name]) => quoted?.replace(/\\(.)/g, "$1") ?? index ?? name ?? "",
  );
}

/** `target`, with the value at `path` taken from `source`. `*` matches every key. */
export function copyAt(target: unknown, source: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return source;
  if (typeof target !== "object" || target === null) return target;
  const copy = (Array.isArray(target) ? [...target] : { ...target }) as Properties;
  for (const key of step === "*" ? Object.keys(target) : [step]) {
    const value = copyAt(copy[key], (source as Properties | undefined)?.[key], rest);
    if (value !== undefined) copy[key] = value;
    else if (!Array.isArray(copy)) delete copy[key];
  }
  return copy;
}

/** The engine's seed makes the name of a preview the name of the update. */
export function randomSuffix(seed: Uint8Array, length: number): string {
  return createHash("sha256").update(seed).digest("hex").slice(0, length);
}
