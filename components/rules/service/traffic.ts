// Load balancers, service registries, VPC Lattice and gateways.
import type { PortMapping } from "@aws-sdk/client-ecs";
import { either, quote } from "../../base/problem";
import { error, type Report } from "../../base/rule";
import type { Field } from "../field";
import { checkCount, checkGiven, checkRange, checkReference, checkUnset } from "../field-checks";
import { ecsApi, ecsGuide } from "../sources";
import { mappingsOf } from "../task/ports";
import type { Container, Task } from "../task/task";
import type { ServiceRule } from "./service";

interface Ports {
  /** The mappings of each single port. */
  mappings: Map<number, Field<PortMapping>[]>;
  /** Whether it has ranges or ports that are not known yet. */
  mayHaveMore: boolean;
  hint: string;
}

const NOT_A_TARGET_GROUP = /^arn:[^:]+:elasticloadbalancing:[^:]*:[^:]*:(loadbalancer|listener)/;

const portsByContainer = new WeakMap<Container, Ports>();

function portsOf(container: Container): Ports {
  const cached = portsByContainer.get(container);
  if (cached) return cached;
  const mappings: Ports["mappings"] = new Map();
  let mayHaveMore = container.at("portMappings").isHidden;
  for (const mapping of mappingsOf(container)) {
    const port = mapping.at("containerPort");
    mayHaveMore ||= port.isHidden || !mapping.at("containerPortRange").isEmpty;
    if (port.value === undefined) continue;
    if (!mappings.has(port.value)) mappings.set(port.value, []);
    mappings.get(port.value)?.push(mapping);
  }
  const hint =
    mappings.size > 0 ? `Use ${either([...mappings.keys()].slice(0, 10))}, or map it.` : "Add it to portMappings.";
  const ports = { mappings, mayHaveMore, hint };
  portsByContainer.set(container, ports);
  return ports;
}

function checkTarget(report: Report, task: Task, name: Field<string>, port: Field<number>): void {
  checkReference(report, name, task.containersByName, "a container");
  const container = task.containersByName.get(name.value);
  if (!container || port.value === undefined) return;
  const { mappings, mayHaveMore, hint } = portsOf(container);
  if (!mayHaveMore && !mappings.has(port.value)) {
    report(port, `is ${port.value}, which container ${quote(name.value)} does not map. ${hint}`);
  }
}

export const TRAFFIC_RULES: ServiceRule[] = [
  error(
    "load-balancer-count",
    "A service has at most 5 target groups, and only one load balancer with a classic one or with CodeDeploy.",
    `hashicorp/terraform#25306; ${ecsGuide("multiple target groups")}`,
    ({ request, controller }, report) => {
      const balancers = request.at("loadBalancers");
      const limiter =
        (controller === "CODE_DEPLOY" && "CodeDeploy") ||
        (balancers.items.some((each) => each.at("loadBalancerName").isSet) && "a classic one");
      checkCount(report, balancers, limiter ? 1 : 5, limiter ? `load balancers with ${limiter}` : "load balancers");
    },
  ),
  error(
    "load-balancer-kind",
    "A load balancer is a target group or a classic one; `awsvpc` and CodeDeploy need a target group.",
    ecsApi("CreateService.loadBalancers"),
    ({ request, task, fargateBy, controller }, report) => {
      for (const balancer of request.at("loadBalancers").items) {
        const [group, classic] = [balancer.at("targetGroupArn"), balancer.at("loadBalancerName")];
        if (NOT_A_TARGET_GROUP.test(group.value ?? ""))
          report(group, `${quote(group.value)} is a load balancer or a listener. Give the ARN of its target group.`);
        if (classic.isEmpty)
          checkGiven(report, group, ". Give it, or the loadBalancerName of a classic load balancer.");
        if (group.isSet)
          checkUnset(report, classic, "so is targetGroupArn. Only a classic load balancer is named, so keep one.");
        else if (fargateBy || task.networkMode === "awsvpc" || controller === "CODE_DEPLOY") {
          const who = controller === "CODE_DEPLOY" ? "CodeDeploy" : "an awsvpc task";
          checkUnset(report, classic, `${who} cannot use a classic load balancer. Give a targetGroupArn.`);
        }
      }
    },
  ),
  error(
    "load-balancer-target",
    "A load balancer points at a port that a container of the task maps once, and for a classic one to a fixed host port.",
    `${ecsApi("LoadBalancer")}; aws/amazon-ecs-agent#3428; aws/aws-sdk-js#1397`,
    ({ request, task }, report) => {
      for (const balancer of request.at("loadBalancers").items) {
        const [name, port] = [balancer.at("containerName"), balancer.at("containerPort")];
        checkGiven(report, name, ". Name the container that takes the traffic.");
        checkGiven(report, port, ". Give the port that takes the traffic.");
        checkTarget(report, task, name, port);
        const container = task.containersByName.get(name.value);
        const [mapping, second] = (container && portsOf(container).mappings.get(port.value ?? 0)) ?? [];
        if (second) checkUnset(report, port, "the container maps that port twice. Map a load-balanced port once.");
        const isClassic = balancer.at("loadBalancerName").isSet && balancer.at("targetGroupArn").isEmpty;
        if (isClassic && task.networkMode === "bridge" && mapping?.at("hostPort").or(0) === 0) {
          checkUnset(
            report,
            port,
            "its host port is dynamic, which a classic load balancer cannot follow. Give the mapping a hostPort.",
          );
        }
      }
    },
  ),
  error(
    "service-role",
    "`role` goes only with one load balancer, outside `awsvpc` and service discovery.",
    ecsApi("CreateService.role"),
    ({ request, task }, report) => {
      const role = request.at("role");
      // Naming the service-linked role is the same as naming none.
      if (role.value?.includes("AWSServiceRoleForECS")) return;
      const obstacle =
        (request.at("loadBalancers").isEmpty && "without a load balancer") ||
        (request.at("loadBalancers").items.length > 1 && "with several target groups") ||
        (task.networkMode === "awsvpc" && "with the awsvpc network mode") ||
        (request.at("serviceRegistries").isSet && "with service discovery");
      if (obstacle) checkUnset(report, role, `ECS uses its service-linked role ${obstacle}. Remove it.`);
    },
  ),
  error(
    "service-registry",
    "A service has one registry, which under `bridge` or `host` names a container and its port.",
    `${ecsApi("ServiceRegistry")}; aws/aws-cdk#29245`,
    ({ request, task }, report) => {
      checkCount(report, request.at("serviceRegistries"), 1, "registries");
      for (const registry of request.at("serviceRegistries").items) {
        const [name, port] = [registry.at("containerName"), registry.at("containerPort")];
        checkGiven(report, registry.at("registryArn"), ". Give the Cloud Map service's ARN.");
        if (task.networkMode === "bridge" || task.networkMode === "host") {
          const why = ` with the ${task.networkMode} network mode. Give a container and one of its ports.`;
          checkGiven(report, name, why);
          checkGiven(report, port, why);
        } else if (port.value) checkGiven(report, name, " with containerPort. Name the port's container.");
        if (port.value && registry.at("port").value)
          checkUnset(report, registry.at("port"), "so is containerPort. Keep one of them.");
        if (port.value !== 0) checkTarget(report, task, name, port);
      }
    },
  ),
  error(
    "port-reference",
    "Service Connect, VPC Lattice and gateways name ports of the task.",
    ecsApi("ServiceConnectService.portName, VpcLatticeConfiguration.portName"),
    ({ request, portsByName }, report) => {
      const connect = request.at("serviceConnectConfiguration");
      const names = [
        ...(connect.at("enabled").isSet ? connect.at("services").items : []).map((each) => each.at("portName")),
        ...request.at("vpcLatticeConfigurations").items.map((each) => each.at("portName")),
        ...request.at("gatewayConnectors").items.map((each) => each.at("portName")),
      ];
      for (const name of names) checkReference(report, name, portsByName, "a named port");
    },
  ),
  error(
    "gateway-connector",
    "A service has one gateway connector, with a deregistration delay of up to 3600 seconds.",
    ecsApi("CreateService.gatewayConnectors, GatewayConnectorDeregistrationDelay"),
    ({ request }, report) => {
      checkCount(report, request.at("gatewayConnectors"), 1, "connectors");
      for (const connector of request.at("gatewayConnectors").items) {
        checkRange(report, connector.at("deregistrationDelay").at("timeoutSeconds"), 0, 3600, "seconds");
        checkRange(report, connector.at("healthCheck").at("healthCheckPort"), 1, 65535);
      }
    },
  ),
];
