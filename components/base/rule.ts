import type { Problem } from "./problem";

/** An error means that AWS would refuse the request or that it can never start. Anything less is a warning. */
export type Severity = "error" | "warning";

/** One thing that a rule found. */
export interface Finding {
  /** The rule's stable id, which a waiver can name. */
  rule: string;
  /** Whether it stops a deployment. */
  severity: Severity;
  /** The field at fault, such as `containerDefinitions[0].healthCheck.retries`. */
  path: string;
  /** The value and how to fix it. It never holds an environment or secret value. */
  message: string;
}

/** What a component's checks return: findings, which can be waived, and problems, which cannot. */
export type Diagnostics = readonly (Finding | Problem)[];

/** What the catalogue and `docs/rules.md` say of a rule. */
export interface RuleInfo {
  /** Stable and kebab-case. */
  id: string;
  /** The severity of its findings. */
  severity: Severity;
  /** What must hold, in one sentence. */
  summary: string;
  /** Where that comes from: a page of AWS's reference, or a public report. */
  source: string;
}

/** A finding of `rule`, at the rule's own severity. */
export function findingOf(rule: RuleInfo, path: string, message: string): Finding {
  return { rule: rule.id, severity: rule.severity, path, message };
}

/** Records one finding of the rule that is running, at a path or at a field that has one. */
export type Report = (place: string | { readonly path: string }, message: string) => void;

type Check<Subject> = (subject: Subject, report: Report) => void;

/** A rule with its check. The subject is an AWS request, or what a component has planned or looked up. */
export interface Rule<Subject> extends RuleInfo {
  check: Check<Subject>;
}

/** A rule whose findings AWS would refuse, or could never start. */
export function error<Subject>(id: string, summary: string, source: string, check: Check<Subject>): Rule<Subject> {
  return { id, severity: "error", summary, source, check };
}

/** A rule whose findings are unwise or uncertain. */
export function warning<Subject>(id: string, summary: string, source: string, check: Check<Subject>): Rule<Subject> {
  return { id, severity: "warning", summary, source, check };
}

/** What `rules` find in `subject`. */
export function run<Subject>(rules: readonly Rule<Subject>[], subject: Subject): Finding[] {
  const findings: Finding[] = [];
  for (const rule of rules) {
    rule.check(subject, (at, message) =>
      findings.push(findingOf(rule, typeof at === "string" ? at : at.path, message)),
    );
  }
  return findings;
}
