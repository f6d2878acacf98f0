import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import { autoName } from "../../core/names";
import type { Scope } from "../../core/scope";
import { createSecurityGroup, tcpPort } from "../../core/security-group";
import { derive } from "../../core/settle";
import { securityGroupNaming } from "../names";
import type { ClusterTaskPlan } from "../task/plan";
import { list } from "../values";
import { type Admitted, admitBalancer, admitClients, type TargetGroupBinding, type Traffic } from "./balancer-access";
import { type Binding, balancerSubnets, isNew, redirects, timingOf } from "./bindings";
import type { EcsListenerRule, EcsNewLoadBalancer } from "./load-balancer-args";

const TLS_POLICY = "ELBSecurityPolicy-TLS13-1-2-2021-06";

/** What was made for one of a service's load balancers. */
export interface EcsLoadBalancerResources {
  /** A new load balancer. */
  loadBalancer?: aws.lb.LoadBalancer;
  /** Its security group. */
  securityGroup?: aws.ec2.SecurityGroup;
  /** Its listener. */
  listener?: aws.lb.Listener;
  /** Its listener that redirects HTTP. */
  redirect?: aws.lb.Listener;
  /** Its address, such as `https://web-123.eu-west-1.elb.amazonaws.com`. */
  url?: pulumi.Output<string>;
  /** The rule on an existing listener. */
  listenerRule?: aws.lb.ListenerRule;
  /** A new target group. */
  targetGroup?: aws.lb.TargetGroup;
  /** The security group rules from its clients and to the tasks. */
  rules: pulumi.Resource[];
}

/** At most 32 letters, digits and inner hyphens; and ELB keeps `internal-` for its own DNS names. */
function elbName(childName: string): { namePrefix?: string } {
  if (!/^(internal-|[^A-Za-z0-9])/.test(childName)) return autoName(childName, 32, /[^A-Za-z0-9-]/g);
  return { namePrefix: childName.replace(/[^A-Za-z0-9]/g, "").slice(0, 6) };
}

/** A target group cannot move to another load balancer. So its name changes with each setting that replaces that. */
function targetGroupRole(key: string, balancer: EcsNewLoadBalancer | EcsListenerRule): string {
  if (balancer.type === "listener") return `${key}-rule`;
  return balancer.public ? `${key}-public` : key;
}

function createTargetGroup(
  scope: Scope,
  { key, balancer, target }: Binding<EcsNewLoadBalancer | EcsListenerRule>,
  { cluster, request }: ClusterTaskPlan,
): aws.lb.TargetGroup {
  const { healthCheck = {}, deregistrationDelay = 30 } = balancer;
  const isHttp = balancer.type !== "network";
  const isGrpc = isHttp && target.appProtocol === "grpc";
  const probe =
    isHttp || healthCheck.path !== undefined
      ? {
          protocol: "HTTP",
          path: healthCheck.path ?? (isGrpc ? "/AWS.ALB/healthcheck" : "/"),
          matcher: healthCheck.matcher ?? (isGrpc ? "0-99" : "200-399"),
        }
      : { protocol: "TCP" };
  const role = targetGroupRole(key, balancer);
  const args = {
    ...elbName(scope.childName(role)),
    vpcId: cluster.network.vpcId,
    targetType: request.networkMode === "awsvpc" ? "ip" : "instance",
    port: target.containerPort,
    protocol: isHttp ? "HTTP" : derive(target.protocol ?? "tcp", (protocol) => protocol.toUpperCase()),
    protocolVersion: isGrpc ? "GRPC" : undefined,
    deregistrationDelay,
    healthCheck: { ...probe, port: String(healthCheck.port ?? "traffic-port"), ...timingOf(healthCheck) },
    tags: scope.tags,
  };
  return scope.create(aws.lb.TargetGroup, role, args, {
    override: balancer.transform?.targetGroup,
    // ECS registers each task with its own port. A new group for a new port would get the traffic while it is empty.
    ignoreChanges: ["port"],
  });
}

function addressOf(protocol: string, host: string, port: number): string {
  const isImplied = (protocol === "HTTP" && port === 80) || (protocol === "HTTPS" && port === 443);
  return `${protocol.toLowerCase()}://${host}${isImplied ? "" : `:${port}`}`;
}

function createBalancer(
  scope: Scope,
  binding: Binding<EcsNewLoadBalancer>,
  plan: ClusterTaskPlan,
): EcsLoadBalancerResources {
  const { key, balancer, target } = binding;
  const { type, certificateArn, transform = {} } = balancer;
  const { network } = plan.cluster;
  const { tags } = scope;
  const isHttp = type === "application";
  const port = balancer.port ?? (certificateArn ? 443 : isHttp ? 80 : target.containerPort);
  const ipProtocol = target.protocol ?? "tcp";
  const plain = isHttp ? "HTTP" : derive(ipProtocol, (name) => name.toUpperCase());
  const protocol = certificateArn ? (isHttp ? "HTTPS" : "TLS") : plain;

  const naming = securityGroupNaming(scope.childName(`lb-${key}`));
  const groupArgs = { ...naming, vpcId: network.vpcId, description: "Load balancer of an ECS service" };
  const securityGroup = createSecurityGroup(scope, `lb-${key}`, groupArgs, transform.securityGroup);
  const balancerArgs = {
    ...elbName(scope.childName(key)),
    loadBalancerType: type,
    internal: !balancer.public,
    subnets: list(balancerSubnets(balancer, network) ?? []),
    securityGroups: [securityGroup.id],
    ...(isHttp && { dropInvalidHeaderFields: true }),
    tags,
  };
  const loadBalancer = scope.create(aws.lb.LoadBalancer, key, balancerArgs, { override: transform.loadBalancer });
  const targetGroup = createTargetGroup(scope, binding, plan);
  const listenerArgs = {
    loadBalancerArn: loadBalancer.arn,
    port,
    protocol,
    ...(certificateArn && { certificateArn, sslPolicy: balancer.sslPolicy ?? TLS_POLICY }),
    defaultActions: [{ type: "forward", targetGroupArn: targetGroup.arn }],
    tags,
  };
  const listener = scope.create(aws.lb.Listener, key, listenerArgs, { override: transform.listener });

  const open: Traffic[] = [{ ipProtocol, fromPort: port, toPort: port }];
  let redirect: aws.lb.Listener | undefined;
  if (redirects(balancer)) {
    const action = { type: "redirect", redirect: { protocol: "HTTPS", port: String(port), statusCode: "HTTP_301" } };
    const redirectArgs = {
      loadBalancerArn: loadBalancer.arn,
      port: 80,
      protocol: "HTTP",
      defaultActions: [action],
      tags,
    };
    // When a certificate is added, the main listener has to leave port 80 first.
    redirect = scope.create(aws.lb.Listener, `${key}-redirect`, redirectArgs, {
      override: transform.redirect,
      dependsOn: [listener],
    });
    open.push(tcpPort(80));
  }
  const url = pulumi.all([protocol, loadBalancer.dnsName, port]).apply((parts) => addressOf(...parts));
  const rules = admitClients(scope, binding, network, securityGroup.id, open);
  return { loadBalancer, securityGroup, targetGroup, listener, redirect, url, rules };
}

function createListenerRule(
  scope: Scope,
  binding: Binding<EcsListenerRule>,
  plan: ClusterTaskPlan,
): EcsLoadBalancerResources {
  const { listenerArn, hosts, paths, priority, transform } = binding.balancer;
  const targetGroup = createTargetGroup(scope, binding, plan);
  const args = {
    listenerArn,
    priority,
    conditions: [
      ...(hosts ? [{ hostHeader: { values: [...hosts] } }] : []),
      ...(paths ? [{ pathPattern: { values: [...paths] } }] : []),
    ],
    actions: [{ type: "forward", targetGroupArn: targetGroup.arn }],
    tags: scope.tags,
  };
  return {
    targetGroup,
    listenerRule: scope.create(aws.lb.ListenerRule, binding.key, args, { override: transform?.listenerRule }),
    rules: [],
  };
}

/** Makes what each load balancer needs. `taskGroupId` is the tasks' security group, or their hosts'. */
export function createBalancers(
  scope: Scope,
  bindings: readonly Binding[],
  plan: ClusterTaskPlan,
  taskGroupId: pulumi.Input<string> | undefined,
): Record<string, EcsLoadBalancerResources> {
  const admitted: Admitted[] = [];
  const create = ({ key, balancer, target }: Binding): EcsLoadBalancerResources => {
    if (balancer.type === "classic") return { rules: [] };
    scope.track(pathTo("loadBalancers", key, "transform"), balancer.transform);
    let made: EcsLoadBalancerResources = { rules: [] };
    if (isNew(balancer)) made = createBalancer(scope, { key, balancer, target }, plan);
    if (balancer.type === "listener") made = createListenerRule(scope, { key, balancer, target }, plan);
    const balancerGroupId = isNew(balancer) ? made.securityGroup?.id : balancer.securityGroupId;
    if (balancerGroupId === undefined || taskGroupId === undefined) return made;
    const ends = { balancerGroupId, targetGroupId: taskGroupId, networkMode: plan.request.networkMode, admitted };
    const binding: TargetGroupBinding = { key, balancer, target };
    return { ...made, rules: [...made.rules, ...admitBalancer(scope, binding, ends)] };
  };
  return Object.fromEntries(bindings.map((binding) => [binding.key, create(binding)]));
}

/** ECS refuses a target group that no load balancer uses yet, and tasks fail their checks until the rules are there. */
export function prerequisitesOf({ listener, listenerRule, rules }: EcsLoadBalancerResources): pulumi.Resource[] {
  return [listener ?? [], listenerRule ?? [], rules].flat();
}
