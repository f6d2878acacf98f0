import { z } from "zod";
import { describeProblem, type Problem, refuse } from "../components/base/problem";
import { fields, shapeProblems } from "../components/base/shape";
import { UNKNOWN } from "../components/base/unknown";
import { applyWaivers, hasExpired, type Waiver } from "../components/base/waivers";
import { type Facts, READABLE_VERSIONS, readFacts } from "../components/core/facts";
import { type Identity, listedFacts, mayNeverRun, type Owner, Owners } from "./owners";
import { matches, type Policy } from "./policy";
import { plainProps, Value } from "./value";

/** A resource as the engine shows it. */
export interface Resource extends Identity {
  props: unknown;
  providerProps?: unknown;
}

/** What one policy says of one resource. */
export interface Evaluation {
  violations: string[];
  /** The fields that it needed and could not see. */
  unevaluated: string[];
}

/** The `waivers` of a policy's config, for resources that have no component to carry one. */
export const configWaivers = z
  .array(
    z.strictObject({
      resource: z.string().min(1),
      rule: z.string().optional(),
      reason: z.string().regex(/\S/),
      expires: z
        .string()
        .regex(/^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$/)
        .optional(),
    }),
  )
  .default([]);

type Props = Record<string, unknown>;
type Settings = Props & { waivers: z.output<typeof configWaivers> };

interface Seen extends Identity {
  props: Props;
  providerProps: unknown;
  owner?: Owner;
  facts?: Facts;
}

function withFacts(props: Props, known: Props | undefined): Props {
  const filled = Object.entries(known ?? {}).filter(([field]) => props[field] === UNKNOWN);
  return { ...props, ...Object.fromEntries(filled) };
}

/** Evaluates the resources of one run, in the order in which the engine shows them. */
export class Evaluator {
  private readonly owners = new Owners();
  private readonly seen = new Map<string, Seen>();
  private readonly settings = new Map<string, Settings>();
  private readonly reported = new Set<string>();

  constructor(private readonly now = new Date()) {}

  /** The inputs of a resource that was evaluated earlier. */
  inputsOf(urn: string): Props | undefined {
    return this.seen.get(urn)?.props;
  }

  /** What `policy` says of `resource` and, for a component, of the children that its facts describe. */
  evaluate(policy: Policy, resource: Resource, config: Props): Evaluation {
    const seen = this.register(resource);
    const version: unknown = seen.facts?.version;
    if (seen.facts && !READABLE_VERSIONS.includes(version)) {
      const message = `Its facts have version ${version}, which this pack cannot read. Use the program's own Longshore.`;
      return { violations: [message], unevaluated: [] };
    }
    const settings = this.settingsOf(policy, config);
    const waiversOf = (name: string): Waiver[] => [
      ...(seen.owner?.facts.waivers ?? []),
      ...settings.waivers
        .filter((waiver) => [name, seen.name, seen.urn].some((text) => matches(waiver.resource, text)))
        .map(({ rule = policy.id, reason, expires }) => ({ rule, reason, expires })),
    ];
    const run = (
      { type, name, props }: { type: string; name: string; props: Props },
      isFromFacts: boolean,
    ): Evaluation => {
      const waivers = waiversOf(name);
      if (waivers.some((waiver) => waiver.rule === policy.id && !hasExpired(waiver, this.now))) {
        return { violations: [], unevaluated: [] };
      }
      const unknownPaths = new Set<string>();
      const subject = {
        ...{ type, name, isFromFacts, owner: seen.owner, facts: isFromFacts ? undefined : seen.facts },
        props: new Value(props, "", unknownPaths),
        provider: new Value(seen.providerProps, "provider", unknownPaths),
      };
      const problems = this.unwaived(policy, policy.check(subject, settings), waivers);
      const unreported = problems.filter((problem) =>
        this.isFirstReport(policy, seen.owner, `${type} ${name}`, problem),
      );
      const prefix = isFromFacts ? `${type.slice(type.lastIndexOf(":") + 1)} "${name}": ` : "";
      // A value that facts lack is not reported as unevaluated: the child itself is checked later, and may have it.
      return {
        violations: unreported.map((found) => prefix + describeProblem(found)),
        unevaluated: isFromFacts ? [] : [...unknownPaths],
      };
    };
    const evaluations = [run(seen, false), ...(seen.facts?.children ?? []).map((child) => run(child, true))];
    const violations = evaluations.flatMap((evaluation) => evaluation.violations);
    const unevaluated = evaluations.flatMap((evaluation) => evaluation.unevaluated);
    if (!mayNeverRun(seen.owner)) return { violations, unevaluated };
    const ifRun = violations.map(
      (it) => `whether this cluster without pools has a node, on which it would fail: ${it}`,
    );
    return { violations: [], unevaluated: [...ifRun, ...unevaluated] };
  }

  /** The engine checks a setting's type but not its name, and a misspelt `registries` would allow them all. */
  private settingsOf(policy: Policy, config: Props): Settings {
    const key = JSON.stringify([policy.id, config]);
    const known = this.settings.get(key);
    if (known) return known;
    const shape = fields<object>({ ...policy.settings, waivers: configWaivers });
    refuse(`The config of policy "${policy.id}"`, shapeProblems(shape, config));
    const settings = shape.parse(config) as Settings;
    this.settings.set(key, settings);
    return settings;
  }

  private unwaived(policy: Policy, problems: readonly Problem[], waivers: readonly Waiver[]): Problem[] {
    const findings = problems.map(({ rule = policy.id, ...rest }) => ({ ...rest, rule, severity: "error" as const }));
    return applyWaivers(findings, waivers, this.now).map(({ rule, path, message }) =>
      rule === policy.id ? { path, message } : { rule, path, message },
    );
  }

  /** A child is evaluated twice, by its component's facts and then as itself. Each fault is reported once. */
  private isFirstReport(policy: Policy, owner: Owner | undefined, resource: string, problem: Problem): boolean {
    if (owner === undefined) return true;
    const key = JSON.stringify([policy.id, owner.type, owner.name, resource, problem.path, problem.message]);
    return !this.reported.has(key) && Boolean(this.reported.add(key));
  }

  private register(resource: Resource): Seen {
    const known = this.seen.get(resource.urn);
    if (known) return known;
    const props = plainProps(resource.props) as Props;
    const facts = resource.type.startsWith("longshore:")
      ? (plainProps(readFacts(props)) as Facts | undefined)
      : undefined;
    const owner = this.owners.register(resource, facts);
    const seen = {
      ...resource,
      props: facts ? { facts } : withFacts(props, listedFacts(owner, resource)?.props),
      providerProps: plainProps(resource.providerProps),
      owner,
      facts,
    };
    this.seen.set(resource.urn, seen);
    return seen;
  }
}
