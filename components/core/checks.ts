import { describeProblem, InputError, type Problem } from "../base/problem";
import type { Diagnostics, Finding } from "../base/rule";
import { applyWaivers, type Waiver } from "../base/waivers";
import { RULES } from "../rules/catalogue";
import { deferredIn, settle } from "./settle";

const isFinding = (diagnostic: Finding | Problem): diagnostic is Finding => "severity" in diagnostic;
const keyOf = ({ rule, path }: Problem): string => `${rule} ${path}`;

function withoutValue(diagnostic: Finding | Problem): Finding | Problem {
  const summary =
    RULES.find((rule) => rule.id === diagnostic.rule)?.summary ?? "Check it against the field's reference.";
  return { ...diagnostic, message: `is not valid with the secret value that it has or depends on. ${summary}` };
}

/** Runs one component's checks, and turns what they find into its errors and warnings. */
export class Checks {
  private readonly warned = new Set<string>();

  constructor(
    private readonly subject: string,
    private readonly waivers: readonly Waiver[],
    private readonly warn: (message: string) => void,
  ) {}

  /** Prints the warnings that no waiver covers, once each, and throws such errors all together. */
  report(diagnostics: Diagnostics): void {
    if (diagnostics.length === 0) return;
    const findings = applyWaivers(diagnostics.filter(isFinding), this.waivers);
    for (const warning of findings.filter((finding) => finding.severity === "warning")) {
      if (!this.warned.has(keyOf(warning))) this.warn(`${this.subject}: ${describeProblem(warning)}`);
      this.warned.add(keyOf(warning));
    }
    const errors = [
      ...diagnostics.filter((diagnostic) => !isFinding(diagnostic)),
      ...findings.filter((finding) => finding.severity === "error"),
    ];
    const distinct = new Map(errors.map((error) => [describeProblem(error), error]));
    if (distinct.size > 0) throw new InputError(this.subject, [...distinct.values()]);
  }

  /** Checks `value` now, and again when its `Output`s settle. Returns that second check, if there is one. */
  run<T>(value: T, check: (value: T) => Diagnostics): Promise<void> | undefined {
    this.report(check(value));
    const deferred = deferredIn(value);
    if (deferred.length === 0) return undefined;
    return settle(value, deferred).then(({ open, revealed }) => {
      const diagnostics = check(open as T);
      const seen = new Set(diagnostics.map(keyOf));
      // A message may quote its value, so a fault in a secret value is reported with the rule's summary instead.
      const secret =
        revealed === undefined ? [] : check(revealed as T).filter((diagnostic) => !seen.has(keyOf(diagnostic)));
      this.report([...diagnostics, ...secret.map(withoutValue)]);
    });
  }
}
