// Finds what would reach the cluster as something other than what a manifest says.

import { mapLeaves } from "../../base/merge";
import { pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import { KUBERNETES_RULES } from "../../kubernetes/rules";
import type { KubernetesObject } from "./args";

/** Where an object was written. */
export interface Origin {
  /** Its entry of `manifests`. */
  path: string;
  /** Its file, document and item, to start a message with. */
  where: string;
  isFromText: boolean;
}

/** The bounds in a CRD's schema are floats to the API server too, so they arrive as they would from kubectl. */
const SCHEMA_BOUND = /^spec\..*\.openAPIV3Schema\.(.*\.)?(maximum|minimum|multipleOf)$/;
/** A float keeps every number of this many significant digits. */
const SURE_DIGITS = 15;
const FLOATS =
  "Pulumi holds numbers as 64-bit floats, which keep whole numbers exactly only up to 9007199254740991. " +
  "Use a smaller number, or quote it if the field takes text or a quantity.";

/** The digits that the provider sends: the fewest that tell a float from its neighbours, and then zeros. */
const sentAs = (value: bigint | number): string => Number(value).toLocaleString("en-US", { useGrouping: false });

function isRounded(leaf: unknown, isFromText: boolean): leaf is bigint | number {
  if (typeof leaf === "bigint") return !Number.isSafeInteger(Number(leaf)) && sentAs(leaf) !== String(leaf);
  // In text, this is a float to kubectl too. In an object, JavaScript has dropped the last digits already.
  if (isFromText || !Number.isInteger(leaf) || Number.isSafeInteger(leaf)) return false;
  return Number((leaf as number).toPrecision(SURE_DIGITS)) !== leaf;
}

/** `object` with numbers in place of `bigint`s, and what that or its encoding has cost. */
export function carriedValues<Value extends KubernetesObject>(
  object: Value,
  { path, where, isFromText }: Origin,
): { object: Value; findings: Finding[] } {
  const findings: Finding[] = [];
  const carried = mapLeaves(object, (leaf, steps) => {
    const field = (): string => `${where}has in ${pathTo("", ...steps)}`;
    if (isRounded(leaf, isFromText) && !SCHEMA_BOUND.test(steps.join("."))) {
      const number = object.kind === "Secret" ? "a number" : `the number ${isFromText ? leaf : sentAs(leaf)}`;
      const message = `${field()} ${number}, which would arrive rounded. ${FLOATS}`;
      findings.push(findingOf(KUBERNETES_RULES.manifestNumber, path, message));
    }
    if (isFromText && typeof leaf === "string" && leaf.includes("\uFFFD")) {
      const message = `${field()} a character that was not UTF-8 or UTF-16, and arrives as U+FFFD. Save the file as UTF-8.`;
      findings.push(findingOf(KUBERNETES_RULES.manifestEncoding, path, message));
    }
    return typeof leaf === "bigint" ? Number(leaf) : leaf;
  });
  return { object: carried as Value, findings };
}
