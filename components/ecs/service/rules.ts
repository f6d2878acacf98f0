// What can be wrong with a service besides its request: its load balancers, and arguments that contradict each other.

import { type Problem, pathTo } from "../../base/problem";
import { error, type Finding, type Rule } from "../../base/rule";
import { SERVICE } from "../../rules/api/service";
import { checkService, partOf } from "../../rules/check";
import { ineffective } from "../values";
import type { EcsScaling, EcsServiceArgs } from "./args";
import { type Binding, balancerSubnets, countsRequests, isNew, redirects, type Subnets, timingOf } from "./bindings";
import type { EcsNewLoadBalancer } from "./load-balancer-args";

/** One load balancer, with what its checks need to know of the service. */
export interface PlannedBalancer extends Binding {
  /** Its argument. */
  path: string;
  network: Subnets;
  isAwsvpc: boolean;
  /** Whether the pool's security group is known, for tasks that have none of their own. */
  knowsHostGroup: boolean;
  /** Whether the user has said who may reach the tasks. */
  hasOwnRules: boolean;
}

const TIMING_RANGES = [
  ["interval", 5, 300],
  ["timeout", 2, 120],
  ["healthyThreshold", 2, 10],
  ["unhealthyThreshold", 2, 10],
] as const;

export const BALANCER_RULES: readonly Rule<PlannedBalancer>[] = [
  error(
    "target-health-check",
    "A target group checks every 5-300 s, waits 2-120 s but less than that, and has thresholds of 2-10.",
    "ELBv2 API, CreateTargetGroup; aws/aws-cdk#29062",
    ({ path, balancer }, report) => {
      if (balancer.type === "classic" || balancer.type === "targetGroup") return;
      const at = (field: string): string => pathTo(path, "healthCheck", field);
      const timing = timingOf(balancer.healthCheck);
      const outside = TIMING_RANGES.filter(([field, least, most]) => timing[field] < least || timing[field] > most);
      for (const [field, least, most] of outside) report(at(field), `is ${timing[field]}. Use ${least} to ${most}.`);
      if (outside.length === 0 && timing.timeout >= timing.interval) {
        report(at("timeout"), `is ${timing.timeout}, but must be less than the interval, ${timing.interval}.`);
      }
    },
  ),
  error(
    "balancer-protocol",
    "UDP needs a network load balancer with no certificate, and gRPC on an application one needs HTTPS.",
    "ELBv2 API, CreateListener; ALB guide, load-balancer-target-groups",
    ({ path, balancer, target: { protocol, appProtocol } }, report) => {
      const { type } = balancer;
      if (protocol === "udp" && (type === "application" || type === "listener")) {
        report(pathTo(path, "type"), `"${type}" cannot carry UDP. Use "network".`);
      }
      if (protocol === "udp" && type === "network" && balancer.certificateArn) {
        report(pathTo(path, "certificateArn"), "cannot serve a UDP port. Remove it.");
      }
      if (appProtocol === "grpc" && type === "application" && !balancer.certificateArn) {
        report(pathTo(path, "certificateArn"), "is required for a gRPC port, which needs HTTPS.");
      }
    },
  ),
  error(
    "balancer-subnets",
    "An application load balancer has subnets in at least two zones.",
    "ELBv2 API, CreateLoadBalancer.Subnets",
    ({ path, balancer, network }, report) => {
      const subnets = balancer.type === "application" && balancerSubnets(balancer, network);
      if (!Array.isArray(subnets) || subnets.length !== 1) return;
      report(pathTo(path, "subnetIds"), "is one subnet. Give subnets in at least two zones.");
    },
  ),
  error(
    "listener-rule-limits",
    "A listener rule has a priority of 1-50000, and at most five hosts and paths.",
    "ELBv2 API, CreateRule; ALB guide, load-balancer-limits",
    ({ path, balancer }, report) => {
      if (balancer.type !== "listener") return;
      const { hosts = [], paths = [], priority } = balancer;
      const values = hosts.length + paths.length;
      if (values > 5) report(path, `has ${values} hosts and paths. Use at most 5.`);
      if (typeof priority === "number" && (priority < 1 || priority > 50_000)) {
        report(pathTo(path, "priority"), `is ${priority}. Use 1 to 50000.`);
      }
    },
  ),
];

function newBalancerProblems(balancer: EcsNewLoadBalancer, planned: PlannedBalancer): Problem[] {
  const { type, certificateArn, sslPolicy, redirectHttp, port, healthCheck } = balancer;
  const { path, network, isAwsvpc, knowsHostGroup } = planned;
  const at = (...field: string[]): string => pathTo(path, ...field);
  const onlyConnects = type === "network" && healthCheck?.path === undefined;
  const problems = [
    ...ineffective(
      { [at("healthCheck", "matcher")]: onlyConnects && healthCheck?.matcher },
      "on a check that only connects. Give a path.",
    ),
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
    const message = "80 is taken by the redirect. Use another, or set redirectHttp: false.";
    problems.push({ path: at("port"), message });
  }
  const subnets = balancerSubnets(balancer, network);
  if (subnets === undefined || (Array.isArray(subnets) && subnets.length === 0)) {
    problems.push({ path: at("subnetIds"), message: "is required, because the network has no such subnets." });
  }
  if (!isAwsvpc && !knowsHostGroup) {
    const message = `needs the hosts' security group to admit it. Run on a pool that has one, or use the network mode "awsvpc".`;
    problems.push({ path, message });
  }
  return problems;
}

/** The faults in a load balancer's arguments that cannot be waived. */
export function balancerProblems(planned: PlannedBalancer): Problem[] {
  const { path, balancer, isAwsvpc, hasOwnRules } = planned;
  if (balancer.type === "classic") return [];
  if (isNew(balancer)) return newBalancerProblems(balancer, planned);
  const problems: Problem[] = [];
  if (balancer.type === "listener" && !balancer.hosts && !balancer.paths) {
    problems.push({ path, message: 'matches nothing. Give hosts or paths; ["/*"] matches every path.' });
  }
  const group = pathTo(path, "securityGroupId");
  if (balancer.securityGroupId === undefined) {
    const message =
      "is required, or the load balancer cannot reach the tasks. Give it, or admit it with ingress or securityGroupIds.";
    if (isAwsvpc && !hasOwnRules) problems.push({ path: group, message });
    problems.push(...ineffective({ [pathTo(path, "addEgress")]: balancer.addEgress }, "without securityGroupId."));
  } else if (!isAwsvpc) {
    // Every such service of a pool would ask for the same rule, and EC2 refuses a second.
    problems.push(
      ...ineffective({ [group]: true }, "for tasks that share their hosts' network. Admit it in the pool's ingress."),
    );
  }
  return problems;
}

/** The contradictions in `scaling`. */
export function scalingProblems(
  scaling: EcsScaling | undefined,
  desiredCount: unknown,
  bindings: readonly Binding[],
): Problem[] {
  if (scaling === undefined) return [];
  const { min, max, requestsPerTask } = scaling;
  const isAbove = (a: unknown, b: unknown): boolean => typeof a === "number" && typeof b === "number" && a > b;
  const problems = ineffective(
    { "scaling.requestsPerTask": !bindings.some(countsRequests) && requestsPerTask },
    'without a load balancer of type "application" or "listener". Add one, or scale on CPU.',
  );
  if (isAbove(min, max)) {
    problems.push({ path: "scaling.min", message: `${min} is above max, which is ${max}. Change one.` });
  } else if (isAbove(min, desiredCount) || isAbove(desiredCount, max)) {
    problems.push({
      path: "desiredCount",
      message: `${desiredCount} is outside scaling.min to scaling.max. Change or remove it.`,
    });
  }
  return problems;
}

/** The settings that cannot take effect. */
export function idleSettings({ runOn, onDemandBase, deployment = {} }: EcsServiceArgs): Problem[] {
  const { circuitBreaker, alarmNames, rollback, wait, timeoutSeconds } = deployment;
  return [
    ...ineffective(
      { onDemandBase: runOn !== "fargate-spot" && onDemandBase },
      'unless runOn is "fargate-spot". Remove it.',
    ),
    ...ineffective(
      { "deployment.rollback": circuitBreaker === false && !alarmNames && rollback },
      "without the circuit breaker or alarms.",
    ),
    ...ineffective(
      { "deployment.timeoutSeconds": wait === false && timeoutSeconds },
      "with wait: false. Remove one of the two.",
    ),
  ];
}

/** The provider leaves a reserved tag out of the request, so it would silently have no effect. */
export function reservedTagFindings({ tags = {} }: EcsServiceArgs): Finding[] {
  return Object.keys(tags)
    .filter((key) => key.startsWith("aws:"))
    .flatMap((key) =>
      checkService(partOf(SERVICE, { tags: [{ key }] })).map((it) => ({ ...it, path: pathTo("tags", key) })),
    );
}
