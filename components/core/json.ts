import * as pulumi from "@pulumi/pulumi";
import { sortedByKey } from "../base/maps";
import { isPlainObject } from "../base/unknown";
import { madeFrom } from "./facts";

/** JSON with sorted keys, so that the order in which a map was written changes nothing. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => (isPlainObject(item) ? sortedByKey(item) : item));
}

/** The canonical JSON of a structure that may hold `Output`s. It is secret if any of them is. */
export function json(structure: unknown): pulumi.Output<string> {
  return madeFrom(
    structure,
    pulumi.output([structure]).apply(([resolved]) => canonicalJson(resolved)),
  );
}
