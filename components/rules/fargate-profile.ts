import type { CreateFargateProfileRequest } from "@aws-sdk/client-eks";
import { quote } from "../base/problem";
import { error, type Rule } from "../base/rule";
import type { Field } from "./field";
import {
  checkCount,
  checkFormat,
  checkGiven,
  checkId,
  checkRole,
  checkTag,
  checkUnset,
  MOST_TAGS,
} from "./field-checks";
import { observed } from "./sources";

// Kubernetes' own forms, with the wildcards * and ? wherever a letter may stand.
const NAMESPACE = /^[a-z0-9*?]([a-z0-9*?-]{0,61}[a-z0-9*?])?$/;
const LABEL_WORD = /^[A-Za-z0-9*?]([\w*?.-]{0,61}[A-Za-z0-9*?])?$/;
const LABEL_PREFIX = /^[a-z0-9*?]([a-z0-9*?.-]{0,251}[a-z0-9*?])?$/;
const LABEL_FORM = "up to 63 letters, digits, -, _, . and wildcards, with none of - _ . at either end";

function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return LABEL_WORD.test(key.slice(slash + 1)) && (slash === -1 || LABEL_PREFIX.test(key.slice(0, slash)));
}

const eksApi = (member: string): string => `EKS API reference: ${member}`;

/** The rules on EKS's `CreateFargateProfile`. */
export const PROFILE_RULES: Rule<Field<CreateFargateProfileRequest>>[] = [
  error(
    "profile-name",
    "A profile and its cluster have valid names, and the profile's does not start with `eks-`.",
    `${observed("eks-fargate-name-charset")}; pulumi/pulumi-eks#426; aws/aws-cdk#8706`,
    (profile, report) => {
      const name = profile.at("fargateProfileName");
      checkFormat(report, name, {
        pattern: /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,99}$/u,
        description: "up to 100 letters, digits, hyphens and underscores, with a letter or digit first",
      });
      if (name.value?.startsWith("eks-"))
        checkUnset(report, name, 'the prefix "eks-" is reserved. Start it differently.');
      checkFormat(report, profile.at("clusterName"), {
        pattern: /^[A-Za-z0-9][\w-]{0,99}$/,
        description: "up to 100 letters, digits, hyphens and underscores, with a letter or digit first",
      });
    },
  ),
  error(
    "profile-references",
    "A profile gives its pod execution role by ARN, and its subnets by id.",
    eksApi("CreateFargateProfile.podExecutionRoleArn, subnets"),
    (profile, report) => {
      const role = profile.at("podExecutionRoleArn");
      checkFormat(report, role, { pattern: /^arn:/, description: "the role's ARN" });
      checkRole(report, role);
      for (const subnet of profile.at("subnets").items) checkId(report, subnet, "subnet");
    },
  ),
  error("profile-selectors", "A profile has a selector.", "EKS user guide: Fargate profiles", (profile, report) =>
    checkGiven(report, profile.at("selectors"), ". Give at least one, with a namespace."),
  ),
  error(
    "profile-selector-count",
    "A profile has at most 5 selectors. Waive this if the account's quota is higher.",
    eksApi("CreateFargateProfile.selectors"),
    (profile, report) => checkCount(report, profile.at("selectors"), 5, "selectors"),
  ),
  error(
    "profile-namespace",
    "Each selector has a valid namespace, which may hold wildcards.",
    `${eksApi("CreateFargateProfile.selectors")}; ${observed("eks-fargate-selector-namespace-format")}`,
    (profile, report) => {
      for (const namespace of profile.at("selectors").items.map((selector) => selector.at("namespace"))) {
        checkGiven(report, namespace, '. Give a namespace, or "*" for all.');
        checkFormat(report, namespace, {
          pattern: NAMESPACE,
          description: "up to 63 lowercase letters, digits, hyphens and wildcards, with no hyphen at either end",
        });
      }
    },
  ),
  error(
    "profile-label-count",
    "A selector has at most 5 labels. Waive this if the account's quota is higher.",
    "aws/containers-roadmap#2577",
    (profile, report) => {
      for (const labels of profile.at("selectors").items.map((selector) => selector.at("labels"))) {
        const count = labels.children?.size ?? 0;
        if (count > 5) report(labels, `has ${count} labels, but the limit is 5. Remove ${count - 5}.`);
      }
    },
  ),
  error(
    "profile-labels",
    "A selector's labels are valid in Kubernetes, apart from wildcards.",
    observed("eks-fargate-selector-label-key-format"),
    (profile, report) => {
      for (const labels of profile.at("selectors").items.map((selector) => selector.at("labels"))) {
        for (const key of labels.children?.keys() ?? []) {
          const { value } = labels.at(key);
          if (!isLabelKey(key))
            report(labels, `has the invalid key ${quote(key)}. After any DNS prefix, use ${LABEL_FORM}.`);
          if (value && !LABEL_WORD.test(value))
            report(labels, `gives ${quote(key)} the invalid value ${quote(value)}. Use ${LABEL_FORM}.`);
        }
      }
    },
  ),
  error(
    "profile-tags",
    "Tags are at most 50 and well-formed.",
    eksApi("CreateFargateProfile.tags"),
    (profile, report) => {
      const tags = profile.at("tags");
      const keys = [...(tags.children?.keys() ?? [])];
      if (keys.length > MOST_TAGS) report(tags, `has ${keys.length} tags, but the limit is ${MOST_TAGS}. Remove some.`);
      for (const key of keys) checkTag(report, tags.at(key), key, tags.at(key));
    },
  ),
];
