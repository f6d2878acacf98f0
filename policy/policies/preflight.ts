import { z } from "zod";
import { mapLeaves } from "../../components/base/merge";
import { type Problem, pathTo } from "../../components/base/problem";
import { UNKNOWN } from "../../components/base/unknown";
import { checkFargateProfile, checkService, checkTaskDefinition, type Finding } from "../../components/rules";
import { listedFacts } from "../owners";
import { type Policy, policy, type Subject } from "../policy";
import { fargateProfileRequest, providerPath, serviceRequest, taskDefinitionRequest } from "../requests";

type Props = Record<string, unknown>;

const SERVICE = "aws:ecs/service:Service";
const CHECKS: Record<string, [(props: Props) => unknown, (request: unknown) => Finding[]]> = {
  "aws:ecs/taskDefinition:TaskDefinition": [taskDefinitionRequest, checkTaskDefinition],
  [SERVICE]: [serviceRequest, checkService],
  "aws:eks/fargateProfile:FargateProfile": [fargateProfileRequest, checkFargateProfile],
};

const settings = { warnings: z.boolean().default(false) };

function problemsOf(findings: readonly Finding[], withWarnings: boolean): Problem[] {
  return findings
    .filter((finding) => withWarnings || finding.severity === "error")
    .map(({ rule, path, message }) => ({ rule, path: providerPath(path), message }));
}

/** A component has run the rules on its own children, with its user's own paths. */
const isRaw = (subject: Subject): boolean => listedFacts(subject.owner, subject) === undefined;

export const preflight: Policy = policy({
  id: "preflight",
  description: "Task definitions, services and Fargate profiles pass the preflight rules.",
  settings,
  judge(subject, { warnings }) {
    const [requestOf, check] = CHECKS[subject.type] ?? [];
    if (!requestOf || !check || !isRaw(subject)) return [];
    const request = requestOf(subject.props.raw as Props);
    mapLeaves(
      request,
      (leaf, path) => leaf === UNKNOWN && subject.props.cannotJudge(providerPath(pathTo("", ...path))),
    );
    return problemsOf(check(request), warnings);
  },
});

/** The rules that need a service together with the inputs of its task definition. */
export function pairedPreflight(taskDefinition: Props | undefined): Policy {
  return policy({
    id: "preflight",
    description: "Services agree with the task definitions that they run.",
    settings,
    judge(subject, { warnings }) {
      if (subject.type !== SERVICE || !isRaw(subject) || subject.props.at("taskDefinition").raw === undefined)
        return [];
      if (taskDefinition === undefined || taskDefinition.containerDefinitions === UNKNOWN)
        subject.props.cannotJudge(`the task definition of "${subject.name}"`);
      if (taskDefinition === undefined) return [];
      const [service, task] = [serviceRequest(subject.props.raw as Props), taskDefinitionRequest(taskDefinition)];
      const alone = new Set([
        ...checkService(service).map(({ rule, path }) => `${rule} ${path}`),
        ...checkTaskDefinition(task).map(({ rule, path }) => `${rule} taskDefinition.${path}`),
      ]);
      return problemsOf(
        checkService(service, task).filter(({ rule, path }) => !alone.has(`${rule} ${path}`)),
        warnings,
      );
    },
  });
}
