import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { input } from "../base/shape";
import type { PolicyStatement } from "../daemon/statements";
import { canonicalJson, json } from "./json";
import { partitionOf } from "./lookups";
import { autoName } from "./names";
import type { Override } from "./overrides";
import type { Scope } from "./scope";

const POLICY_VERSION = "2012-10-17";

/** The shape of a KMS key that a role is granted. In a policy, an id is refused and an alias grants nothing. */
export const keyArnShape = input(
  z.string().regex(/^arn:[^:]+:kms:[^:]*:[^:]*:key\/./, "Give the key's ARN, not its id or an alias."),
);

/** The JSON of a policy with these statements. */
export function policyDocument(statements: readonly PolicyStatement[]): pulumi.Output<string> {
  return json({
    Version: POLICY_VERSION,
    Statement: statements.map(({ sid, effect = "Allow", actions, resources, conditions }) => ({
      Sid: sid,
      Effect: effect,
      Action: actions,
      Resource: resources,
      Condition: conditions,
    })),
  });
}

/** Who may assume a role. */
export interface Trust {
  /** Such as `{ Service: "ecs-tasks.amazonaws.com" }`. */
  principal: Record<string, pulumi.Input<string>>;
  /** Default: `sts:AssumeRole`. */
  actions?: readonly string[];
  conditions?: PolicyStatement["conditions"];
}

function trustDocument(trusts: string | readonly Trust[]): pulumi.Input<string> {
  const list: readonly Trust[] = typeof trusts === "string" ? [{ principal: { Service: trusts } }] : trusts;
  const document = {
    Version: POLICY_VERSION,
    Statement: list.map(({ principal, actions = ["sts:AssumeRole"], conditions }) => ({
      Effect: "Allow",
      Principal: principal,
      Action: actions,
      Condition: conditions,
    })),
  };
  return typeof trusts === "string" ? canonicalJson(document) : json(document);
}

/** A role to make. */
export interface RoleSpec {
  /** A service principal, or the trust in full. */
  trust: string | readonly Trust[];
  /** AWS-managed policies by path and name, such as `service-role/AmazonEC2ContainerServiceforEC2Role`. */
  managedPolicies?: readonly string[];
  /** Its inline policy. */
  statements?: readonly PolicyStatement[];
  override?: Override<aws.iam.RoleArgs>;
  policyOverride?: Override<aws.iam.RolePolicyArgs>;
}

/** A role and what gives it its permissions. */
export interface GrantedRole {
  role: aws.iam.Role;
  /** What uses the role must depend on these, so that it has its permissions from its creation to its deletion. */
  grants: pulumi.Resource[];
}

/** Makes the role `<name>-<role>`, with `<name>-<role>-<policy>` for each managed policy. */
export function createRole(scope: Scope, role: string, spec: RoleSpec): GrantedRole {
  const made = scope.create(
    aws.iam.Role,
    role,
    { ...autoName(scope.childName(role), 64), assumeRolePolicy: trustDocument(spec.trust), tags: scope.tags },
    { override: spec.override },
  );
  const grants: pulumi.Resource[] = (spec.managedPolicies ?? []).map((policy) =>
    scope.create(aws.iam.RolePolicyAttachment, `${role}-${policy.slice(policy.lastIndexOf("/") + 1)}`, {
      role: made.name,
      policyArn: pulumi.interpolate`arn:${partitionOf(scope)}:iam::aws:policy/${policy}`,
    }),
  );
  if (spec.statements?.length) {
    const args = { ...autoName(scope.childName(role), 128), role: made.name, policy: policyDocument(spec.statements) };
    grants.push(scope.create(aws.iam.RolePolicy, role, args, { override: spec.policyOverride }));
  }
  return { role: made, grants };
}
