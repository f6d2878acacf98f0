import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { lookUp } from "../core/lookups";
import type { Scope } from "../core/scope";
import { shortDigest } from "../provider/digest";

const VALID = /^[a-z][a-z0-9]*([._-][a-z0-9]+)*$/;
const LONGEST_STEM = 200;

/** The repositories of the region. Not everyone who deploys may list them, and then ECR itself refuses a name in use. */
function namesInUse(scope: Scope): Promise<string[]> {
  return lookUp(scope, "repositories", (opts) =>
    aws.ecr.getRepositories({}, opts).then(
      (found) => found?.names ?? [],
      () => [],
    ),
  );
}

/**
 * Empty if Pulumi's auto-naming gives a valid ECR name. Otherwise a cleaned name, as ECR has no `namePrefix`. It avoids
 * names in use, because the stack may have left a repository behind. A repository still in the stack keeps its name.
 */
export function repositoryNaming(scope: Scope, role: string): { name?: Promise<string> } {
  const childName = scope.childName(role);
  if (VALID.test(childName) && childName.length <= LONGEST_STEM) return {};
  const stem = childName.slice(0, LONGEST_STEM).toLowerCase();
  const words = stem.match(/[a-z0-9]+/g) ?? [];
  const suffix = shortDigest(7, pulumi.getProject(), pulumi.getStack(), childName);
  const first = [...(/^[a-z]/.test(words[0] ?? "") ? [] : ["image"]), ...words, suffix].join("-");
  const free = (inUse: string[]): string => {
    let name = first;
    for (let count = 2; inUse.includes(name); count++) name = `${first}-${count}`;
    return name;
  };
  return { name: namesInUse(scope).then(free) };
}
