import type { PlacementConstraint, TaskDefinitionPlacementConstraint } from "@aws-sdk/client-ecs";
import type { Report } from "../base/rule";
import type { Field } from "./field";
import { checkFormat, checkGiven, checkUnset, type Format } from "./field-checks";

/** Only the first subject is checked, which catches the usual slip of leaving out `attribute:`. */
const EXPRESSION: Format = {
  pattern:
    /^([\s(!]|not\b)*(attribute\s*:|task\s*:|agentConnected|agentVersion|ec2InstanceId|registeredAt|runningTasksCount)/i,
  description:
    "the cluster query language, whose subjects are attribute:NAME, task:group, agentConnected, agentVersion, ec2InstanceId, registeredAt and runningTasksCount",
};

/** What holds for a constraint, whether a task definition or a service has it. */
export function checkPlacementConstraints(
  report: Report,
  constraints: readonly Field<PlacementConstraint>[] | readonly Field<TaskDefinitionPlacementConstraint>[],
): void {
  for (const constraint of constraints as readonly Field<PlacementConstraint>[]) {
    const type = constraint.at("type").value;
    const expression = constraint.at("expression");
    if (type === "memberOf") checkGiven(report, expression, ' with memberOf, as in "attribute:ecs.os-type == linux".');
    if (type === "distinctInstance") checkUnset(report, expression, "distinctInstance takes no expression. Remove it.");
    const length = expression.value?.length ?? 0;
    if (length > 2000) report(expression, `has ${length} characters, but the limit is 2000. Shorten it.`);
    else if (type === "memberOf") checkFormat(report, expression, EXPRESSION);
  }
}
