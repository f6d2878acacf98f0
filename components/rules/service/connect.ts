import type { ServiceConnectConfiguration } from "@aws-sdk/client-ecs";
import { quote } from "../../base/problem";
import { error, type Report, warning } from "../../base/rule";
import type { Field } from "../field";
import {
  checkCount,
  checkFormat,
  checkGiven,
  checkRange,
  checkUnique,
  checkUnset,
  type Format,
  PORT_NAME,
} from "../field-checks";
import { ecsApi, ecsGuide, observed } from "../sources";
import { checkLogDriver, checkLogOptions } from "../task/logs";
import type { Service, ServiceRule } from "./service";

const DNS_NAME: Format = {
  pattern: /^[a-z0-9_.][a-z0-9_.-]{0,126}$/,
  description: "up to 127 lowercase letters, digits, underscores, hyphens and periods, and no hyphen first",
};

function whenEnabled(
  check: (connect: Field<ServiceConnectConfiguration>, report: Report, service: Service) => void,
): ServiceRule["check"] {
  return (service, report) => {
    const connect = service.request.at("serviceConnectConfiguration");
    if (connect.at("enabled").isSet) check(connect, report, service);
  };
}

export const CONNECT_RULES: ServiceRule[] = [
  error(
    "service-connect-support",
    "Service Connect needs Linux, the ECS deployment controller, and `awsvpc`, or else `bridge` without `hostname`, links or TLS.",
    ecsGuide("Service Connect components"),
    whenEnabled((connect, report, { task, controller }) => {
      if (task.networkMode === "host" || task.networkMode === "none") {
        report(connect, `is on, but the task's networkMode is ${task.networkMode}. Use awsvpc or bridge.`);
      }
      if (task.isWindows) report(connect, "is on, but Windows containers do not support it. Use service discovery.");
      // With awsvpc, host names and links are refused whatever the service does.
      if (task.networkMode === "bridge") {
        const why = "Service Connect does not support it. Remove one of the two.";
        for (const container of task.containers) {
          checkUnset(report, container.at("hostname"), why);
          checkUnset(report, container.at("links"), why);
        }
        for (const service of connect.at("services").items) {
          checkUnset(report, service.at("tls"), "the task's networkMode is bridge. Use awsvpc, or remove it.");
        }
      }
      if (controller && controller !== "ECS")
        report(connect, `is on, but deploymentController is ${controller}. Use ECS.`);
    }),
  ),
  error(
    "service-connect-names",
    "Discovery names and client aliases are well-formed and unique.",
    ecsApi("ServiceConnectService.discoveryName, ServiceConnectClientAlias.dnsName"),
    whenEnabled((connect, report) => {
      const services = connect.at("services").items;
      for (const service of services) checkFormat(report, service.at("discoveryName"), PORT_NAME);
      const names = services.map((service) =>
        service.at(service.at("discoveryName").isEmpty ? "portName" : "discoveryName"),
      );
      checkUnique(report, names, "Give each endpoint its own discoveryName.");
      const endpoints = new Set<string>();
      for (const alias of services.flatMap((service) => service.at("clientAliases").items)) {
        const [name, port] = [alias.at("dnsName"), alias.at("port").value];
        checkFormat(report, name, DNS_NAME);
        if (!name.value || port === undefined) continue;
        const endpoint = `${name.value}:${port}`;
        if (endpoints.has(endpoint)) report(name, `${quote(endpoint)} is used twice. Change the name or the port.`);
        endpoints.add(endpoint);
      }
    }),
  ),
  error(
    "service-connect-endpoint",
    "An endpoint has exactly one alias, an ingress port above 1024, and a request timeout only for HTTP or gRPC.",
    `${ecsApi("ServiceConnectService, TimeoutConfiguration")}; hashicorp/terraform-provider-aws#44027; hashicorp/terraform-provider-aws#28293`,
    whenEnabled((connect, report, { portsByName }) => {
      for (const service of connect.at("services").items) {
        const perRequest = service.at("timeout").at("perRequestTimeoutSeconds");
        checkGiven(report, service.at("clientAliases"), ". Give one alias, with the port that clients call.");
        checkCount(report, service.at("clientAliases"), 1, "aliases");
        for (const alias of service.at("clientAliases").items) checkRange(report, alias.at("port"), 0, 65535);
        checkRange(report, service.at("ingressPortOverride"), 1025, 65535);
        checkRange(report, service.at("timeout").at("idleTimeoutSeconds"), 0, Infinity);
        checkRange(report, perRequest, 0, Infinity);
        if (perRequest.value && portsByName.get(service.at("portName").value)?.at("appProtocol").isEmpty) {
          checkUnset(report, perRequest, "the port is plain TCP. Remove it, or give the port an appProtocol.");
        }
      }
    }),
  ),
  error(
    "service-connect-proxy",
    "The proxy's logs are valid, access logs have somewhere to go, and each setting is given once.",
    ecsApi("ServiceConnectConfiguration"),
    whenEnabled((connect, report, { task }) => {
      const logs = connect.at("logConfiguration");
      checkLogDriver(report, logs, task);
      checkLogOptions(report, logs, task);
      if (connect.at("accessLogConfiguration").isSet)
        checkGiven(report, logs, " for access logs. Say where the proxy logs to.");
      const levels = connect.at("containerConfigurations").items.map((setting) => setting.at("logLevel"));
      for (const extra of levels.filter((level) => level.isSet).slice(1))
        checkUnset(report, extra, "it was set before. Keep one.");
    }),
  ),
  warning(
    "service-connect-namespace",
    "Service Connect names its namespace. Without one, the cluster must have a default.",
    observed("ecs-svc-connect-without-namespace"),
    whenEnabled((connect, report) =>
      checkGiven(report, connect.at("namespace"), " unless the cluster has a default namespace. Name one."),
    ),
  ),
  warning(
    "service-connect-memory",
    "A task with Service Connect states its memory, from which the proxy takes its share.",
    ecsGuide("Service Connect components"),
    whenEnabled((_connect, report, { task }) => {
      if (!task.mayBeFargate)
        checkGiven(report, task.request.at("memory"), " for Service Connect's proxy. Give the task's MiB.");
    }),
  ),
];
