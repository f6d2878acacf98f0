// Placement and daemon scheduling.

import { error, warning } from "../../base/rule";
import { checkCount, checkFormat, checkGiven, checkPlacementConstraints, checkUnset } from "../field-checks";
import { ecsApi, observed } from "../sources";
import type { ServiceRule } from "./service";

export const SCHEDULING_RULES: ServiceRule[] = [
  error(
    "fargate-service-placement",
    "A Fargate service has no placement constraints or strategies.",
    observed("ecs-service-fargate-placement"),
    ({ request, fargateBy }, report) => {
      for (const key of fargateBy ? (["placementConstraints", "placementStrategy"] as const) : []) {
        checkUnset(report, request.at(key), "Fargate places tasks itself. Remove it, or run the service on EC2.");
      }
    },
  ),
  error(
    "placement-constraints",
    "A service and its task have at most 10 constraints together, and exactly `memberOf` has an expression of the cluster query language.",
    ecsApi("CreateService.placementConstraints, PlacementConstraint"),
    ({ request, task }, report) => {
      const own = request.at("placementConstraints");
      const count = own.items.length + task.request.at("placementConstraints").items.length;
      if (own.isSet && count > 10) {
        report(
          own,
          `makes ${count} constraints with the task definition's, but the limit is 10. Remove ${count - 10}.`,
        );
      }
      checkPlacementConstraints(report, own.items);
    },
  ),
  error(
    "placement-strategy",
    "A service has at most 5 strategies; `binpack` takes `cpu` or `memory`, `spread` the instance or an attribute, and `random` none.",
    `${ecsApi("PlacementStrategy")}; ${observed("ecs-svc-random-with-field")}`,
    ({ request }, report) => {
      checkCount(report, request.at("placementStrategy"), 5, "strategies");
      for (const strategy of request.at("placementStrategy").items) {
        const [type, field] = [strategy.at("type").value, strategy.at("field")];
        if (type === "spread") {
          const description = '"instanceId" or an attribute such as "attribute:ecs.availability-zone"';
          checkGiven(report, field, ` with spread. Give ${description}.`);
          checkFormat(report, field, { pattern: /^(instanceId$|host$|attribute:.)/i, description });
        }
        if (type === "random") checkUnset(report, field, 'type is "random", which takes no field. Remove it.');
        if (type !== "binpack") continue;
        checkGiven(report, field, ' with binpack. Give "cpu" or "memory".');
        checkFormat(report, field, { pattern: /^(cpu|memory)$/i, description: '"cpu" or "memory" with binpack' });
      }
    },
  ),
  error(
    "daemon-scheduling",
    "A daemon service runs on instances, under the ECS deployment controller.",
    ecsApi("CreateService.schedulingStrategy"),
    ({ request, isDaemon, fargateBy, controller }, report) => {
      if (!isDaemon) return;
      const strategy = request.at("schedulingStrategy");
      if (fargateBy) checkUnset(report, strategy, "Fargate has no hosts to run a daemon on. Use a sidecar, or EC2.");
      if (controller && controller !== "ECS")
        checkUnset(report, strategy, `the ${controller} controller needs REPLICA.`);
    },
  ),
  error(
    "daemon-options",
    "A daemon service has no desired count, placement strategy or capacity provider strategy.",
    `${observed("ecs-service-daemon-desired-count")}; kayac/ecspresso#402; aws/containers-roadmap#692`,
    ({ request, isDaemon }, report) => {
      if (!isDaemon) return;
      checkUnset(report, request.at("desiredCount"), "a daemon runs once on each instance. Remove it.");
      checkUnset(
        report,
        request.at("placementStrategy"),
        "a daemon runs on every instance. Remove it, or use constraints.",
      );
      checkUnset(report, request.at("capacityProviderStrategy"), 'a daemon takes none. Use the launchType "EC2".');
    },
  ),
  warning(
    "daemon-launch-type",
    "A daemon service states its launch type, since a cluster's default strategy would be refused.",
    "aws/containers-roadmap#692",
    ({ request, isDaemon }, report) => {
      if (isDaemon && request.at("launchType").isEmpty && request.at("capacityProviderStrategy").isEmpty) {
        report(
          request.at("launchType"),
          'is left out, which fails if the cluster has a default strategy. Set it to "EC2".',
        );
      }
    },
  ),
];
