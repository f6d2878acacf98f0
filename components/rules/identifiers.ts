// Mix-ups of one AWS identifier for another. A value that is not plainly of the wrong kind passes, as a mock's does.

import { quote } from "../base/problem";
import type { Report } from "../base/rule";
import type { Field } from "./field";

const ANY_ID = /^(vpc|subnet|sg|fs|fsap|fsmt)-[0-9a-f]{8,}$/;
const NOT_A_ROLE = /^arn:[\w-]+:(iam|sts)::\w*:(policy|user|group|instance-profile|assumed-role)\//;

/** Reports an ARN, a joined list or another resource's id where an id that starts with `prefix` belongs. */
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
