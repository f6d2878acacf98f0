import {
  type Policies,
  type PolicyConfigSchema,
  PolicyPack,
  type PolicyPackConfig,
  type ResourceValidationPolicy,
  type StackValidationPolicy,
  UnknownValueError,
} from "@pulumi/policy";
import { z } from "zod";
import { UNKNOWN } from "../components/base/unknown";
import { configWaivers, Evaluator } from "./evaluator";
import { POLICIES } from "./policies";
import { pairedPreflight } from "./policies/preflight";
import type { Policy } from "./policy";

const SHOWN_PATHS = 5;

function configSchemaOf(policy: Policy): PolicyConfigSchema {
  const schema = z.toJSONSchema(z.object({ ...policy.settings, waivers: configWaivers }), {
    target: "draft-7",
    io: "input",
  });
  return { properties: schema.properties as PolicyConfigSchema["properties"] };
}

/** CrossGuard turns this error, and no other, into an advisory note whatever the policy's level. */
function notEvaluated(paths: readonly string[]): UnknownValueError {
  const more = paths.length > SHOWN_PATHS ? ` and ${paths.length - SHOWN_PATHS} more` : "";
  const error = new UnknownValueError(UNKNOWN, []);
  error.message = `not evaluated: ${paths.slice(0, SHOWN_PATHS).join(", ")}${more}`;
  return error;
}

function resourcePolicy(policy: Policy, evaluator: Evaluator): ResourceValidationPolicy {
  return {
    name: policy.id,
    description: policy.description,
    configSchema: configSchemaOf(policy),
    validateResource({ urn, type, name, props, opts, provider, getConfig }, report): void {
      const resource = { urn, type, name, props, parent: opts.parent, providerProps: provider?.props };
      const { violations, unevaluated } = evaluator.evaluate(policy, resource, getConfig());
      for (const violation of violations) report(violation);
      if (unevaluated.length > 0) throw notEvaluated(unevaluated);
    },
  };
}

/** Only the whole stack shows which task definition a service runs while its ARN is unknown. */
function servicePolicy(evaluator: Evaluator): StackValidationPolicy {
  const policy = pairedPreflight(undefined);
  return {
    name: "preflight-services",
    description: policy.description,
    configSchema: configSchemaOf(policy),
    validateStack({ resources, getConfig }, report): void {
      const unevaluated: string[] = [];
      for (const { urn, type, name, propertyDependencies } of resources) {
        if (type !== "aws:ecs/service:Service" || !evaluator.inputsOf(urn)) continue;
        const [task, ...others] = propertyDependencies.taskDefinition ?? [];
        const isOne = task?.type === "aws:ecs/taskDefinition:TaskDefinition" && others.length === 0;
        const paired = pairedPreflight(isOne ? evaluator.inputsOf(task.urn) : undefined);
        const evaluation = evaluator.evaluate(paired, { urn, type, name, props: {} }, getConfig());
        for (const violation of evaluation.violations) report(violation, urn);
        unevaluated.push(...evaluation.unevaluated);
      }
      if (unevaluated.length > 0) throw notEvaluated(unevaluated);
    },
  };
}

/** Longshore's policies, to serve beside your own in one `PolicyPack`. Call it once for each pack. */
export function longshorePolicies(): Policies {
  const evaluator = new Evaluator();
  return [...POLICIES.map((policy) => resourcePolicy(policy, evaluator)), servicePolicy(evaluator)];
}

/** Serves the pack, with every policy mandatory until `config` or `--policy-pack-config` says otherwise. */
export function servePolicyPack(config?: PolicyPackConfig): PolicyPack {
  return new PolicyPack("longshore", { policies: longshorePolicies(), enforcementLevel: "mandatory" }, config);
}
