import * as aws from "@pulumi/aws";
import { createRole } from "../core/iam";
import { createLogGroup, logKeyStatements, writeLogsStatement } from "../core/logs";
import { accountOf, arnOf } from "../core/lookups";
import type { NetworkFlowLogs } from "./args";
import { namedTags, type VpcContext } from "./subnets";

const ROLE = "flow-logs";

/** The VPC's flow log, with its log group and role. */
export function createFlowLogs(
  { scope, vpc, transform }: VpcContext,
  { traffic = "REJECT", retentionDays, kmsKeyArn }: NetworkFlowLogs,
): { flowLog: aws.ec2.FlowLog; group: aws.cloudwatch.LogGroup } {
  const group = createLogGroup(scope, ROLE, { retentionDays, kmsKeyId: kmsKeyArn, override: transform.flowLogGroup });
  const { role, grants } = createRole(scope, ROLE, {
    trust: [
      {
        principal: { Service: "vpc-flow-logs.amazonaws.com" },
        conditions: { StringEquals: { "aws:SourceAccount": accountOf(scope) } },
      },
    ],
    statements: [
      writeLogsStatement(group.arn),
      // This action lists groups, so it cannot be granted on one.
      { actions: ["logs:DescribeLogGroups"], resources: [arnOf(scope, "logs", "log-group:*")] },
      ...logKeyStatements(kmsKeyArn),
    ],
    override: transform.flowLogRole,
  });
  const flowLog = scope.create(
    aws.ec2.FlowLog,
    ROLE,
    {
      vpcId: vpc.id,
      trafficType: traffic,
      logDestination: group.arn,
      iamRoleArn: role.arn,
      tags: namedTags(scope, ROLE),
    },
    { override: transform.flowLog, dependsOn: grants },
  );
  return { flowLog, group };
}
