import * as pulumi from "@pulumi/pulumi";
import { mapLeaves } from "../base/merge";
import { type Problem, pathTo } from "../base/problem";
import { isDeferred } from "../base/unknown";
import type { Target } from "../daemon/coverage";
import type { Daemon } from "../daemon/define";
import { gapProblem } from "../daemon/placement";
import { fillReferences, isVerbatim, type ReferenceName, referencesIn, referencesOf } from "../daemon/references";
import type { Scope } from "./scope";

/** What one target knows. A reference to anything else is an error there. */
export type ReferenceValues = Partial<Record<ReferenceName, pulumi.Input<string>>>;

function fill(text: string, values: ReferenceValues): pulumi.Input<string> {
  const used = Object.fromEntries(referencesIn(text).map((name) => [name, values[name as ReferenceName]]));
  // Plain text stays plain where it can, so that rules and policies see it in a first preview.
  if (!Object.values(used).some(isDeferred)) return fillReferences(text, used as Record<string, string>);
  return pulumi.output(used).apply((resolved) => fillReferences(text, resolved));
}

/** A daemon's `settings`, or a part of them, with the references filled in for `target`. */
export function withReferences<Effective extends object>(
  scope: Pick<Scope, "report">,
  daemon: Daemon,
  target: Target,
  settings: Effective,
  values: ReferenceValues,
): Effective {
  const lacking = (found: readonly { name: string; path: string }[]): Problem[] =>
    found
      .filter(({ name }) => !Object.hasOwn(values, name) || values[name as ReferenceName] === undefined)
      .map(({ name, path }) =>
        gapProblem(
          daemon,
          target,
          path,
          `{{longshore.${name}}} has no value. Override the field in on.${target.kind}.`,
        ),
      );
  scope.report(lacking(referencesOf(settings)));
  return mapLeaves(settings, (leaf, path) => {
    if (isVerbatim(path)) return leaf;
    if (typeof leaf === "string") return fill(leaf, values);
    if (!isDeferred(leaf)) return leaf;
    return pulumi.output(leaf as pulumi.Input<string>).apply((value) => {
      if (typeof value !== "string") return value;
      scope.report(lacking(referencesIn(value).map((name) => ({ name, path: pathTo("", ...path) }))));
      return fill(value, values);
    });
  }) as Effective;
}
