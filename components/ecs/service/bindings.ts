// Which container port each load balancer sends traffic to, and what is wrong with a load balancer's arguments.
import type * as ecs from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { findingOf } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import type { EcsInputs } from "../task/container";
import type { ClusterTaskPlan } from "../task/launch";
import { ineffective, sortedEntries } from "../task/values";
import type { EcsServiceArgs } from "./args";
import type { EcsListenerRule, EcsLoadBalancer, EcsNewLoadBalancer, EcsTargetHealthCheck } from "./load-balancer-args";
import { ECS_SERVICE_RULES as RULES } from "./rules";

/** A port mapping with its container. */
export type MappedPort = EcsInputs<ecs.PortMapping> & { container: string; containerPort: Input<number> };

/** One load balancer with the port that it targets. */
export interface Binding<Balancer extends EcsLoadBalancer = EcsLoadBalancer> {
  key: string;
  balancer: Balancer;
  target: MappedPort;
}

/** Every single port that the task's containers map. */
export function mappedPorts({ request }: ClusterTaskPlan): MappedPort[] {
  return request.containerDefinitions.flatMap(({ name, portMappings = [] }) =>
    portMappings.flatMap((mapping) =>
      mapping.containerPort === undefined ? [] : ({ ...mapping, container: name } as MappedPort),
    ),
  );
}

function listPorts(ports: readonly MappedPort[]): string {
  return ports
    .map(({ container, containerPort }) => `${container}:${isUnknown(containerPort) ? "?" : containerPort}`)
    .join(", ");
}

function bind(key: string, balancer: EcsLoadBalancer, plan: ClusterTaskPlan): Binding | Problem {
  const { container, containerPort } = balancer;
  const at = (field: string): string => pathTo("loadBalancers", key, field);
  const names = plan.request.containerDefinitions.map(({ name }) => name);
  if (container !== undefined && !names.includes(container)) {
    return {
      path: at("container"),
      message: `"${container}" is not a container of the task. ${suggestion(container, names)}`,
    };
  }
  const offered = mappedPorts(plan).filter((port) =>
    container === undefined ? !Object.hasOwn(plan.sidecars, port.container) : port.container === container,
  );
  if (offered.length === 0)
    return { path: at("containerPort"), message: "has no port to target. Add portMappings to the container." };
  const exact = offered.filter((port) => containerPort === undefined || port.containerPort === containerPort);
  // The rules compare a port that is an Output, once it is known.
  const [target, ...others] = exact.length > 0 ? exact : offered.filter((port) => isUnknown(port.containerPort));
  if (target === undefined) {
    return {
      path: at("containerPort"),
      message: `${containerPort} is not mapped. The ports are ${listPorts(offered)}.`,
    };
  }
  const isAmbiguous = others.some((other) => containerPort === undefined || other.container !== target.container);
  if (isAmbiguous) {
    const path = at(containerPort === undefined ? "containerPort" : "container");
    return { path, message: `is required to choose among ${listPorts([target, ...others])}.` };
  }
  return { key, balancer, target: { ...target, containerPort: containerPort ?? target.containerPort } };
}

/** The load balancers by key, and those whose port cannot be told. */
export function bindBalancers(
  { loadBalancers }: EcsServiceArgs,
  plan: ClusterTaskPlan,
): { bindings: Binding[]; problems: Problem[] } {
  const results = sortedEntries(loadBalancers).map(([key, balancer]) => bind(key, balancer, plan));
  return {
    bindings: results.filter((result) => "target" in result),
    problems: results.filter((result) => "message" in result),
  };
}

/** Whether the service makes this load balancer. */
export function isNew(balancer: EcsLoadBalancer): balancer is EcsNewLoadBalancer {
  return balancer.type === "application" || balancer.type === "network";
}

/** Whether the tasks get a rule that admits this load balancer. */
export function needsRule(balancer: EcsLoadBalancer): boolean {
  return isNew(balancer) || (balancer.type !== "classic" && balancer.securityGroupId !== undefined);
}

/** Whether a new load balancer redirects port 80. */
export function redirects({ type, certificateArn, redirectHttp = true }: EcsNewLoadBalancer): boolean {
  return type === "application" && certificateArn !== undefined && redirectHttp;
}

type Timing = Required<Pick<EcsTargetHealthCheck, "interval" | "timeout" | "healthyThreshold" | "unhealthyThreshold">>;

/** A health check's numbers, with their defaults. */
export function timingOf(check: EcsTargetHealthCheck = {}): Timing {
  const {
    interval = 15,
    timeout = Math.max(2, Math.min(5, interval - 1)),
    healthyThreshold = 2,
    unhealthyThreshold = 3,
  } = check;
  return { interval, timeout, healthyThreshold, unhealthyThreshold };
}

const TIMING_RANGES: Record<keyof Timing, [number, number]> = {
  interval: [5, 300],
  timeout: [2, 120],
  healthyThreshold: [2, 10],
  unhealthyThreshold: [2, 10],
};

function healthCheckProblems(path: string, { type, healthCheck }: EcsNewLoadBalancer | EcsListenerRule): Problem[] {
  const timing = timingOf(healthCheck);
  const finding = (field: string, message: string): Problem =>
    findingOf(RULES.targetHealthCheck, pathTo(path, field), message);
  const problems = Object.entries(TIMING_RANGES).flatMap(([field, [least, most]]) => {
    const value = timing[field as keyof Timing];
    return value < least || value > most ? finding(field, `is ${value}. Use ${least} to ${most}.`) : [];
  });
  if (problems.length === 0 && timing.timeout >= timing.interval) {
    problems.push(finding("timeout", `is ${timing.timeout}, but must be less than the interval, ${timing.interval}.`));
  }
  const matcher = type === "network" && healthCheck?.path === undefined && healthCheck?.matcher;
  return [
    ...problems,
    ...ineffective({ [pathTo(path, "matcher")]: matcher }, "on a check that only connects. Give a path."),
  ];
}

function newBalancerProblems(
  path: string,
  balancer: EcsNewLoadBalancer,
  target: MappedPort,
  facts: BalancerFacts,
): Problem[] {
  const { type, certificateArn, sslPolicy, redirectHttp, port } = balancer;
  const at = (field: string): string => pathTo(path, field);
  const problems = [
    ...ineffective(
      certificateArn ? {} : { [at("sslPolicy")]: sslPolicy, [at("redirectHttp")]: redirectHttp },
      "without certificateArn.",
    ),
    ...ineffective(
      { [at("redirectHttp")]: type === "network" && redirectHttp },
      "on a network load balancer. Remove it.",
    ),
  ];
  if (port === 80 && redirects(balancer)) {
    problems.push({
      path: at("port"),
      message: "80 is taken by the redirect. Use another, or set redirectHttp: false.",
    });
  }
  if (target.protocol === "udp" && type === "network" && certificateArn) {
    problems.push(findingOf(RULES.balancerProtocol, at("certificateArn"), "cannot serve a UDP port. Remove it."));
  }
  if (target.appProtocol === "grpc" && type === "application" && !certificateArn) {
    problems.push(
      findingOf(RULES.balancerProtocol, at("certificateArn"), "is required for a gRPC port, which needs HTTPS."),
    );
  }
  const subnets = balancer.subnetIds ?? (balancer.public ? facts.publicSubnetIds : facts.privateSubnetIds);
  if (subnets === undefined || (Array.isArray(subnets) && subnets.length === 0)) {
    problems.push({ path: at("subnetIds"), message: "is required, because the network has no such subnets." });
  } else if (type === "application" && Array.isArray(subnets) && subnets.length < 2) {
    problems.push(
      findingOf(RULES.balancerSubnets, at("subnetIds"), "is one subnet. Give subnets in at least two zones."),
    );
  }
  if (!facts.isAwsvpc && !facts.knowsHostGroup) {
    const message = `needs the hosts' security group to admit it. Run on a pool that has one, or use the network mode "awsvpc".`;
    problems.push({ path, message });
  }
  return problems;
}

function listenerRuleProblems(path: string, { hosts = [], paths = [], priority }: EcsListenerRule): Problem[] {
  const values = hosts.length + paths.length;
  const problems: Problem[] = [];
  if (values === 0)
    problems.push({ path, message: 'matches nothing. Give hosts or paths; ["/*"] matches every path.' });
  if (values > 5)
    problems.push(findingOf(RULES.listenerRuleLimits, path, `has ${values} hosts and paths. Use at most 5.`));
  if (typeof priority === "number" && (priority < 1 || priority > 50_000)) {
    problems.push(findingOf(RULES.listenerRuleLimits, pathTo(path, "priority"), `is ${priority}. Use 1 to 50000.`));
  }
  return problems;
}

/** What the checks of a load balancer need to know of its service. */
export interface BalancerFacts {
  isAwsvpc: boolean;
  /** Whether the pool's security group is known, for tasks that have none of their own. */
  knowsHostGroup: boolean;
  /** Whether the user has said who may reach the tasks. */
  hasOwnRules: boolean;
  privateSubnetIds?: unknown;
  publicSubnetIds?: unknown;
}

/** What is wrong with one load balancer. */
export function balancerProblems({ key, balancer, target }: Binding, facts: BalancerFacts): Problem[] {
  if (balancer.type === "classic") return [];
  const path = pathTo("loadBalancers", key);
  const problems = balancer.type === "targetGroup" ? [] : healthCheckProblems(pathTo(path, "healthCheck"), balancer);
  if (target.protocol === "udp" && (balancer.type === "application" || balancer.type === "listener")) {
    problems.push(
      findingOf(RULES.balancerProtocol, pathTo(path, "type"), `"${balancer.type}" cannot carry UDP. Use "network".`),
    );
  }
  if (isNew(balancer)) return [...problems, ...newBalancerProblems(path, balancer, target, facts)];
  if (balancer.type === "listener") problems.push(...listenerRuleProblems(path, balancer));

  const group = pathTo(path, "securityGroupId");
  if (balancer.securityGroupId === undefined) {
    const message =
      "is required, or the load balancer cannot reach the tasks. Give it, or admit it with ingress or securityGroupIds.";
    if (facts.isAwsvpc && !facts.hasOwnRules) problems.push({ path: group, message });
    problems.push(...ineffective({ [pathTo(path, "addEgress")]: balancer.addEgress }, "without securityGroupId."));
  } else if (!facts.isAwsvpc) {
    // Every such service of a pool would ask for the same rule, and EC2 refuses a second.
    problems.push(
      ...ineffective({ [group]: true }, "for tasks that share their hosts' network. Admit it in the pool's ingress."),
    );
  }
  return problems;
}
