import { z } from "zod";
import type { Finding } from "./rule";
import { fields } from "./shape";

/** Switches one rule or policy off for a component and its children. */
export interface Waiver {
  /** The id of a preflight rule or of a policy. Required. */
  rule: string;
  /** Why it does not apply here. Required. */
  reason: string;
  /** The last day (UTC) on which the waiver holds, as `YYYY-MM-DD`. Default: it never expires. */
  expires?: string;
}

/** The shape of a `waivers` argument. */
export const waiversShape = z.array(
  fields<Waiver>({
    rule: z.string(),
    reason: z.string().regex(/\S/, "Say why the rule does not apply."),
    expires: z.iso.date("Give a date as YYYY-MM-DD.").optional(),
  }),
);

/** Whether `waiver` no longer holds at `now`. */
export function hasExpired(waiver: Waiver, now: Date): boolean {
  return waiver.expires !== undefined && waiver.expires < now.toISOString().slice(0, 10);
}

/** The findings that no waiver covers. One whose waiver has expired says so. */
export function applyWaivers(findings: readonly Finding[], waivers: readonly Waiver[], now = new Date()): Finding[] {
  return findings.flatMap((finding) => {
    const own = waivers.filter((waiver) => waiver.rule === finding.rule);
    if (own.some((waiver) => !hasExpired(waiver, now))) return [];
    return own[0]
      ? [{ ...finding, message: `${finding.message} Its waiver expired on ${own[0].expires}.` }]
      : [finding];
  });
}
