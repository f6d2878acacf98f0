// A cluster whose key is deleted cannot be recovered, so nothing may take the key's resource out of the program.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Diagnostics } from "../../base/rule";
import { findingOf } from "../../base/rule";
import { isUnknown } from "../../base/unknown";
import { lookUp } from "../../core/lookups";
import type { Scope } from "../../core/scope";
import type { EksClusterArgs } from "../args";
import { EKS_RULES } from "../rules";

const PATH = "secretsKeyArn";

const ownDescription = ({ name }: Scope): string =>
  `Kubernetes secrets of ${name} in ${pulumi.getProject()}/${pulumi.getStack()}`;

/** An IAM statement cannot name a key by its alias or id, and an alias can be pointed at another key. */
function arnProblems(arn: unknown): Diagnostics {
  if (typeof arn !== "string" || isUnknown(arn) || (arn.startsWith("arn:") && !arn.includes(":alias/"))) return [];
  return [{ path: PATH, message: `"${arn}" is not the ARN of a key. Give one that ends in "key/<id>".` }];
}

function checkGivenKey(scope: Scope, arn: pulumi.Input<string>): void {
  scope.check(arn, arnProblems);
  const description = pulumi.output(arn).apply((keyId) =>
    lookUp(scope, `description of ${keyId}`, (opts) =>
      aws.kms.getKey({ keyId }, opts).then(
        (key) => key?.description,
        // Not everyone who deploys may read the key.
        () => undefined,
      ),
    ),
  );
  const message =
    "names the key that this cluster made, which Pulumi would now delete. Remove it: the key stays in use.";
  const own = ownDescription(scope);
  scope.check<unknown>(description, (known) => (known === own ? [findingOf(EKS_RULES.keyChange, PATH, message)] : []));
}

/** Makes the key of the secrets, or checks the user's. */
export function createKey(scope: Scope, { secretsKeyArn, transform }: EksClusterArgs): aws.kms.Key | undefined {
  if (secretsKeyArn !== undefined) {
    checkGivenKey(scope, secretsKeyArn);
    return undefined;
  }
  const description = ownDescription(scope);
  const args = { description, enableKeyRotation: true, deletionWindowInDays: 30, tags: scope.tags };
  return scope.create(aws.kms.Key, "secrets", args, { override: transform?.key });
}

/** EKS cannot change the key, so going on would only delete the one that the cluster still needs. */
export function checkKeyIsKept(
  scope: Scope,
  cluster: aws.eks.Cluster,
  wanted: pulumi.Input<string>,
  isOwn: boolean,
): void {
  const used = cluster.encryptionConfig.apply((config) => config?.provider.keyArn);
  scope.check({ used, wanted }, (keys) => {
    if (typeof keys.used !== "string" || isUnknown(keys.used) || keys.used === keys.wanted) return [];
    // An own key that is still to be made cannot be the one in use. Of the user's, nothing can be said yet.
    if (isUnknown(keys.wanted) && !isOwn) return [];
    const fix = isOwn ? "Set it to that key." : "Put it back as it was, or remove it if the cluster made that key.";
    const message = `the cluster's secrets are encrypted with ${keys.used}, and EKS cannot change that. ${fix}`;
    return [findingOf(EKS_RULES.keyChange, PATH, message)];
  });
}
