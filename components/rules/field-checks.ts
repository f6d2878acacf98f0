// The checks that many rules on requests share.

import type { PlacementConstraint, Tag, TaskDefinitionPlacementConstraint } from "@aws-sdk/client-ecs";
import { quote } from "../base/problem";
import type { Report } from "../base/rule";
import { suggestion } from "../base/spelling";
import type { Field, Named, Place } from "./field";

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

const ANY_ID = /^(vpc|subnet|sg|fs|fsap|fsmt)-[0-9a-f]{8,}$/;
const NOT_A_ROLE = /^arn:[\w-]+:(iam|sts)::\w*:(policy|user|group|instance-profile|assumed-role)\//;

/** Reports an ARN, a joined list or another resource's id in place of an id with `prefix`. A mock's id passes. */
export function checkId(report: Report, field: Field<string>, prefix: string): void {
  const { value } = field;
  if (!value) return;
  const kind = ANY_ID.exec(value)?.[1] ?? prefix;
  const fault =
    (value.startsWith("arn:") && "is an ARN") ||
    (value.includes(",") && "holds several values") ||
    (kind !== prefix && "is the id of another kind of resource");
  if (fault) report(field, `${quote(value)} ${fault}. Give one id that starts with "${prefix}-".`);
}

/** What an IAM ARN names, if that is not a role. */
export const otherThanRole = (field: Field<string>): string | undefined => NOT_A_ROLE.exec(field.value ?? "")?.[2];

export function checkRole(report: Report, field: Field<string>): void {
  const kind = otherThanRole(field);
  if (kind) report(field, `${quote(field.value)} is of the type ${kind}. Give the ARN of an IAM role.`);
}

export const MOST_TAGS = 50;
const ECS_CHARACTERS = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const isLonger = (text: string, most: number): boolean => text.length > most && [...text].length > most;

/** The limits that ECS and EKS share. */
export function checkTag(report: Report, keyPlace: Place, key: string, value: Field<string>): void {
  if (isLonger(key, 128)) report(keyPlace, `${quote(key)} is too long. Use up to 128 characters.`);
  if (/^aws:/i.test(key)) report(keyPlace, `${quote(key)} starts with "aws:", which is reserved. Use another prefix.`);
  if (isLonger(value.value ?? "", 256)) report(value, "is too long. Use up to 256 characters.");
}

export function checkEcsTags(report: Report, tags: Field<Tag[]>): void {
  checkCount(report, tags, MOST_TAGS, "tags");
  const keys = tags.items.map((tag) => tag.at("key"));
  checkUnique(report, keys, "Keep one value for each key.");
  for (const tag of tags.items) {
    checkGiven(report, tag.at("key"), ". Give the tag a key.");
    checkTag(report, tag.at("key"), tag.at("key").value ?? "", tag.at("value"));
    for (const part of [tag.at("key"), tag.at("value")]) {
      if (!ECS_CHARACTERS.test(part.value ?? "")) {
        report(part, "has a character that ECS refuses in tags. Use letters, digits, spaces and _ . : / = + - @.");
      }
    }
  }
}

/** Only the first subject is checked, which catches the usual slip of leaving out `attribute:`. */
const EXPRESSION: Format = {
  pattern:
    /^([\s(!]|not\b)*(attribute\s*:|task\s*:|agentConnected|agentVersion|ec2InstanceId|registeredAt|runningTasksCount)/i,
  description:
    "the cluster query language, whose subjects are attribute:NAME, task:group, agentConnected, agentVersion, ec2InstanceId, registeredAt and runningTasksCount",
};

/** What holds for a constraint, whether a task definition or a service has it. */
export function checkPlacementConstraints(
  report: Report,
  constraints: readonly Field<PlacementConstraint>[] | readonly Field<TaskDefinitionPlacementConstraint>[],
): void {
  for (const constraint of constraints as readonly Field<PlacementConstraint>[]) {
    const type = constraint.at("type").value;
    const expression = constraint.at("expression");
    if (type === "memberOf") checkGiven(report, expression, ' with memberOf, as in "attribute:ecs.os-type == linux".');
    if (type === "distinctInstance") checkUnset(report, expression, "distinctInstance takes no expression. Remove it.");
    const length = expression.value?.length ?? 0;
    if (length > 2000) report(expression, `has ${length} characters, but the limit is 2000. Shorten it.`);
    else if (type === "memberOf") checkFormat(report, expression, EXPRESSION);
  }
}
