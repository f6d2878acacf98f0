import type { z } from "zod";
import type { Problem } from "../components/base/problem";
import type { Facts } from "../components/core/facts";
import type { PolicyId } from "../components/rules/policy-ids";
import type { Owner } from "./owners";
import type { Value } from "./value";

/** One resource to evaluate: a real one, or a child as its component's facts describe it. */
export interface Subject {
  type: string;
  name: string;
  props: Value;
  /** The configuration of its provider. */
  provider: Value;
  /** The nearest Longshore component, which may be the resource itself. */
  owner?: Owner;
  /** Set when the resource is a Longshore component. */
  facts?: Facts;
  /** Whether `props` are only the few fields that facts hold. */
  isFromFacts: boolean;
}

/** A policy of the pack. Waivers, facts and unknowns are handled around it. */
export interface Policy<Settings extends z.ZodRawShape = z.ZodRawShape> {
  id: PolicyId | "preflight";
  description: string;
  /** What it takes in the pack's config, besides `waivers`. */
  settings?: Settings;
  check(subject: Subject, settings: z.output<z.ZodObject<Settings>>): Problem[];
}

/** Infers the type of a policy's settings. */
export function policy<Settings extends z.ZodRawShape>(definition: Policy<Settings>): Policy {
  return definition as unknown as Policy;
}

/** A violation at `value` if `isViolated`, and otherwise none. */
export function violation(isViolated: unknown, value: Value, message: string): Problem[] {
  return isViolated ? [{ path: value.path, message }] : [];
}

/** Whether `text` matches `pattern`, in which `*` stands for any run of characters other than those in `except`. */
export function matches(pattern: string, text: string, except = "\\n"): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${parts.join(`[^${except}]*`)}$`).test(text);
}
