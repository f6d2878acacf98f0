// Values as CEL source. Nothing that a user wrote reaches an expression except through `celValue`.

import { sortedEntries } from "../../base/maps";
import { hasWildcard, wildcardRegex } from "../names";

/** Longshore's own CEL source, which `celValue` passes on unquoted. */
export class Expression {
  constructor(readonly source: string) {}
}

/** A string literal in printable ASCII. JSON's escapes are all CEL's too, but for surrogates. */
export function celString(text: string): string {
  const escaped = (character: string): string => `\\U${character.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  // The trip through UTF-8 replaces lone surrogates, as it does for every other value that reaches the cluster.
  return JSON.stringify(Buffer.from(text).toString()).replace(/[^ -~]/gu, escaped);
}

/** A literal of any JSON value. Kubernetes refuses a list or map of mixed types unless each member is `dyn`. */
export function celValue(value: unknown): string {
  if (value instanceof Expression) return value.source;
  if (typeof value === "string") return celString(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const member = (item: unknown): string => `dyn(${celValue(item)})`;
  if (Array.isArray(value)) return `[${value.map(member).join(", ")}]`;
  const entries = sortedEntries<unknown>({ ...value }).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${celString(key)}: ${member(item)}`).join(", ")}}`;
}

/** Tests `subject` against a pattern of a Fargate selector. */
export function celMatch(subject: string, pattern: string): string {
  if (!hasWildcard(pattern)) return `${subject} == ${celString(pattern)}`;
  return `${subject}.matches(${celString(wildcardRegex(pattern))})`;
}
