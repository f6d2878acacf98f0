import { error, warning } from "../../base/rule";
import {
  checkCount,
  checkEcsTags,
  checkFormat,
  checkGiven,
  checkId,
  checkRange,
  checkUnset,
  ECS_NAME,
} from "../field-checks";
import { ecsApi, ecsGuide } from "../sources";
import type { ServiceRule } from "./service";

export const BASIC_RULES: ServiceRule[] = [
  error(
    "service-name",
    "The service, its cluster and its client token have valid names.",
    ecsApi("CreateService.serviceName, clientToken"),
    ({ request }, report) => {
      checkFormat(report, request.at("serviceName"), ECS_NAME);
      if (!request.at("cluster").value?.startsWith("arn:")) checkFormat(report, request.at("cluster"), ECS_NAME);
      checkFormat(report, request.at("clientToken"), {
        pattern: /^[!-~]{1,36}$/,
        description: "up to 36 ASCII characters and no spaces",
      });
    },
  ),
  error(
    "service-task-definition",
    "A service names its task definition, unless its deployment controller is external.",
    ecsApi("CreateService.taskDefinition"),
    ({ request, controller }, report) => {
      if (controller === undefined || controller === "EXTERNAL") return;
      checkGiven(report, request.at("taskDefinition"), ". Give its family and revision, or its ARN.");
      checkFormat(report, request.at("taskDefinition"), {
        pattern: /^(arn:|[\w-]{1,255}(:\d+)?$)/,
        description: 'an ARN, a family and revision such as "web:3", or the family alone for its latest revision',
      });
    },
  ),
  error(
    "desired-count",
    "A replica service states how many tasks to run.",
    ecsApi("CreateService.desiredCount"),
    ({ request, isReplica, controller }, report) => {
      checkRange(report, request.at("desiredCount"), 0, Infinity);
      if (!isReplica || controller === undefined || controller === "EXTERNAL") return;
      checkGiven(report, request.at("desiredCount"), " for a replica service. Give the number of tasks.");
    },
  ),
  error(
    "grace-period",
    "The health check grace period is 0 to 2147483647 seconds.",
    ecsApi("CreateService.healthCheckGracePeriodSeconds"),
    ({ request }, report) => checkRange(report, request.at("healthCheckGracePeriodSeconds"), 0, 2 ** 31 - 1, "seconds"),
  ),
  error("service-tags", "Tags are at most 50, unique and well-formed.", ecsApi("Tag"), ({ request }, report) =>
    checkEcsTags(report, request.at("tags")),
  ),
  error(
    "exec-task-role",
    "ECS Exec needs a task role.",
    "docker-archive/compose-cli#2120",
    ({ request, task }, report) => {
      if (!request.at("enableExecuteCommand").isSet) return;
      checkGiven(
        report,
        task.request.at("taskRoleArn"),
        " for ECS Exec. Give a role with the ssmmessages permissions.",
      );
    },
  ),
  warning(
    "exec-read-only-root",
    "ECS Exec needs a root file system that its agent can write to.",
    ecsGuide("ECS Exec"),
    ({ request, task }, report) => {
      for (const container of request.at("enableExecuteCommand").isSet ? task.containers : []) {
        checkUnset(
          report,
          container.at("readonlyRootFilesystem"),
          "ECS Exec writes there, so it may not reach this container. Turn one of them off.",
        );
      }
    },
  ),
  error(
    "service-monitoring",
    "Monitoring covers CPU and memory utilization, every 20 or 60 seconds.",
    ecsApi("MetricConfiguration"),
    ({ request }, report) => {
      for (const metrics of request.at("monitoring").at("metricConfigurations").items) {
        for (const name of metrics.at("metricNames").items) {
          checkFormat(report, name, {
            pattern: /^(CPU|Memory)Utilization$/,
            description: "CPUUtilization or MemoryUtilization",
          });
        }
        const resolution = metrics.at("resolutionSeconds");
        if (resolution.value !== 20 && resolution.value !== 60) checkUnset(report, resolution, "must be 20 or 60.");
      }
    },
  ),
  error(
    "network-configuration",
    "A service has a network configuration exactly when its task uses `awsvpc`.",
    ecsApi("CreateService.networkConfiguration"),
    ({ request, task, controller, fargateBy }, report) => {
      const network = request.at("networkConfiguration");
      const awsvpc = network.at("awsvpcConfiguration");
      if (task.networkMode === "awsvpc" || fargateBy) {
        if (controller === undefined || controller === "EXTERNAL" || !awsvpc.isEmpty) return;
        report(network, "is required with the awsvpc network mode. Give awsvpcConfiguration with subnets.");
      } else if (task.networkMode !== undefined && awsvpc.isSet) {
        report(network, `is set, but the task's network mode is ${task.networkMode}. Remove it, or use awsvpc.`);
      }
    },
  ),
  error(
    "network-limits",
    "A service has 1 to 16 subnets and at most 5 security groups.",
    ecsApi("AwsVpcConfiguration"),
    ({ request }, report) => {
      const awsvpc = request.at("networkConfiguration").at("awsvpcConfiguration");
      const subnets = awsvpc.at("subnets");
      if (subnets.state === "known" && subnets.isEmpty) report(subnets, "is empty. Give at least one subnet.");
      checkCount(report, subnets, 16, "subnets");
      checkCount(report, awsvpc.at("securityGroups"), 5, "security groups");
    },
  ),
  error(
    "network-ids",
    "Subnets and security groups are given by id.",
    ecsApi("AwsVpcConfiguration"),
    ({ request }, report) => {
      const awsvpc = request.at("networkConfiguration").at("awsvpcConfiguration");
      for (const subnet of awsvpc.at("subnets").items) checkId(report, subnet, "subnet");
      for (const group of awsvpc.at("securityGroups").items) checkId(report, group, "sg");
    },
  ),
  error(
    "public-ip-on-hosts",
    "Only Fargate tasks get a public address.",
    "aws/aws-cdk#13348",
    ({ request, isOnHosts }, report) => {
      const assign = request.at("networkConfiguration").at("awsvpcConfiguration").at("assignPublicIp");
      if (isOnHosts && assign.value === "ENABLED") {
        report(
          assign,
          'is "ENABLED", which only Fargate supports. Remove it, and reach the internet through a NAT gateway.',
        );
      }
    },
  ),
];
