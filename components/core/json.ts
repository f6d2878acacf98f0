import * as pulumi from "@pulumi/pulumi";
import { isPlainObject } from "../base/unknown";

const structures = new WeakMap<object, unknown>();

/** JSON with sorted keys, so that the order in which a map was written changes nothing. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    isPlainObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

/** Records what `output` is made from. One unknown part makes it all unknown, but facts can still show the other parts. */
export function madeFrom<Deferred extends object>(structure: unknown, output: Deferred): Deferred {
  structures.set(output, structure);
  return output;
}

/** What `madeFrom` recorded for `output`, if anything. */
export function structureOf(output: object): unknown {
  return structures.get(output);
}

/** The canonical JSON of a structure that may hold `Output`s. It is secret if any of them is. */
export function json(structure: unknown): pulumi.Output<string> {
  return madeFrom(
    structure,
    pulumi.output([structure]).apply(([resolved]) => canonicalJson(resolved)),
  );
}
