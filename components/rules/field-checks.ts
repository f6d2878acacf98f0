// The checks that many rules on requests share.

import { quote } from "../base/problem";
import type { Report } from "../base/rule";
import { suggestion } from "../base/spelling";
import type { Field, Named } from "./field";

/** Cites a type or field of the ECS API reference. */
export const ecsApi = (member: string): string => `ECS API reference: ${member}`;

/** Cites a page of the ECS developer guide. */
export const ecsGuide = (page: string): string => `ECS developer guide: ${page}`;

/** Cites a record of a real deployment that the cdk-preflight project publishes. */
export const observed = (record: string): string => `badmintoncryer/cdk-preflight: pf-${record}`;

export function checkRange(report: Report, field: Field<number>, least: number, most: number, unit = ""): void {
  if (field.value === undefined || (field.value >= least && field.value <= most)) return;
  const range = most === Infinity ? `at least ${least}` : `from ${least} to ${most}`;
  report(field, `is ${field.value}, but must be ${range}${unit && ` ${unit}`}.`);
}

export function checkCount<T>(report: Report, list: Field<T[]>, most: number, things: string): void {
  const count = list.items.length;
  if (count > most) report(list, `has ${count} ${things}, but the limit is ${most}. Remove ${count - most}.`);
}

export function checkGiven<T>(report: Report, field: Field<T>, why: string): void {
  if (field.isEmpty) report(field, `is required${why}`);
}

export function checkUnset<T>(report: Report, field: Field<T>, why: string): void {
  if (!field.isSet) return;
  const value: unknown = field.value;
  report(field, `is ${value === undefined ? "set" : typeof value === "string" ? quote(value) : value}, but ${why}`);
}

/** What a kind of name may look like. */
export interface Format {
  pattern: RegExp;
  /** Completes "Use …". */
  description: string;
}

export const ECS_NAME: Format = {
  pattern: /^[\w-]{1,255}$/,
  description: "up to 255 letters, digits, hyphens and underscores",
};

export const PORT_NAME: Format = {
  pattern: /^[a-z0-9_][a-z0-9_-]{0,63}$/,
  description: "up to 64 lowercase letters, digits, underscores and hyphens, and no hyphen first",
};

export function checkFormat(report: Report, field: Field<string>, { pattern, description }: Format): void {
  if (field.value && !pattern.test(field.value))
    report(field, `${quote(field.value)} is not valid. Use ${description}.`);
}

/** Reports each name that an earlier field already has. */
export function checkUnique(report: Report, names: readonly Field<string>[], fix: string): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (!name.value) continue;
    if (seen.has(name.value)) report(name, `${quote(name.value)} is used twice. ${fix}`);
    seen.add(name.value);
  }
}

/** Each of a task's containers or volumes needs a valid name of its own. */
export function checkNames(report: Report, names: readonly Field<string>[], what: string): void {
  for (const name of names) {
    checkGiven(report, name, `. Name the ${what}.`);
    checkFormat(report, name, ECS_NAME);
  }
  checkUnique(report, names, `Give each ${what} its own name.`);
}

/** Reports a name that none of `targets` has. */
export function checkReference<T>(
  report: Report,
  field: Field<string>,
  targets: Named<T>,
  what: string,
  name = field.value,
): void {
  if (!name || !targets.lacks(name)) return;
  const fix = targets.someNames.length > 0 ? suggestion(name, targets.someNames) : "Add one with that name.";
  report(field, `${quote(name)} is not ${what} of the task definition. ${fix}`);
}
