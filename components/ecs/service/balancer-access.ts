// The security group rules around a load balancer: from its clients, and to just the ports that it uses.

import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { existingVpc } from "../../core/lookups";
import type { Scope } from "../../core/scope";
import { tcpPort } from "../../core/security-group";
import { derive } from "../../core/settle";
import { layoutOf, type VpcPlacement } from "../../network/placement";
import type { Binding, MappedPort } from "./bindings";
import type { EcsClassicLoadBalancer, EcsLoadBalancer, EcsNewLoadBalancer } from "./load-balancer-args";

/** A load balancer that has a target group. */
export type TargetGroupBinding = Binding<Exclude<EcsLoadBalancer, EcsClassicLoadBalancer>>;

/** A protocol and a range of ports. */
export interface Traffic {
  ipProtocol: pulumi.Input<string>;
  fromPort: pulumi.Input<number>;
  toPort: pulumi.Input<number>;
}

/** One rule from a load balancer's group, which has been made already. */
export type Admitted = Traffic & { source: pulumi.Input<string> };

/** What Docker picks a host port from. */
const DYNAMIC_PORTS = { fromPort: 32768, toPort: 65535 };

function targetTraffic({ containerPort, hostPort = 0, protocol = "tcp" }: MappedPort, networkMode: string): Traffic {
  if (networkMode !== "bridge") return { ipProtocol: protocol, fromPort: containerPort, toPort: containerPort };
  return {
    ipProtocol: protocol,
    fromPort: derive(hostPort, (port) => port || DYNAMIC_PORTS.fromPort),
    toPort: derive(hostPort, (port) => port || DYNAMIC_PORTS.toPort),
  };
}

/** A rule that is named by its port stays for the old tasks until the rollout to a new port has ended. */
function labelOf({ ipProtocol, fromPort }: Traffic): string | undefined {
  return typeof ipProtocol === "string" && typeof fromPort === "number" ? `${ipProtocol}-${fromPort}` : undefined;
}

/** Where a load balancer's rules go. */
export interface RuleEnds {
  balancerGroupId: pulumi.Input<string>;
  /** The tasks' own group, or their hosts'. */
  targetGroupId: pulumi.Input<string>;
  networkMode: string;
  /** The service's rules so far. Two load balancers may share a group, and EC2 refuses a rule twice. */
  admitted: Admitted[];
}

/** Lets a load balancer out to the target port and the health check's, and lets it in there. */
export function admitBalancer(
  scope: Scope,
  { key, balancer, target }: TargetGroupBinding,
  ends: RuleEnds,
): pulumi.Resource[] {
  const { balancerGroupId: source, targetGroupId, admitted } = ends;
  const traffic = targetTraffic(target, ends.networkMode);
  const healthPort = "healthCheck" in balancer ? balancer.healthCheck?.port : undefined;
  const wanted = new Map([["target", traffic]]);
  // Health checks are over TCP, also for a UDP target.
  if (healthPort !== undefined) wanted.set("health", tcpPort(healthPort));
  else if (target.protocol === "udp") wanted.set("health", { ...traffic, ipProtocol: "tcp" });

  return [...wanted].flatMap(([purpose, ports]) => {
    const rule: Admitted = { ...ports, source };
    const fields = Object.keys(rule) as (keyof Admitted)[];
    if (admitted.some((other) => fields.every((field) => other[field] === rule[field]))) return [];
    admitted.push(rule);
    const role = `lb-${key}-to-${labelOf(ports) ?? purpose}`;
    const between = (own: pulumi.Input<string>, other: pulumi.Input<string>): aws.vpc.SecurityGroupIngressRuleArgs => ({
      securityGroupId: own,
      referencedSecurityGroupId: other,
      ...ports,
      tags: scope.tags,
    });
    const { targetIngress, targetEgress } = balancer.transform ?? {};
    const inward = scope.create(aws.vpc.SecurityGroupIngressRule, role, between(targetGroupId, source), {
      override: targetIngress,
    });
    if ("addEgress" in balancer && balancer.addEgress === false) return [inward];
    return [
      inward,
      scope.create(aws.vpc.SecurityGroupEgressRule, role, between(source, targetGroupId), { override: targetEgress }),
    ];
  });
}

/** Lets clients in to a new load balancer. Rules are named by port, so port 80 keeps its rule when HTTPS comes. */
export function admitClients(
  scope: Scope,
  { key, balancer }: Binding<EcsNewLoadBalancer>,
  network: VpcPlacement,
  securityGroupId: pulumi.Input<string>,
  listeners: readonly Traffic[],
): pulumi.Resource[] {
  // The default rule is named by its range if that is known, so that listing the range in `allowedCidrs` keeps the rule.
  const usual = balancer.public ? "0.0.0.0/0" : layoutOf(network)?.cidr;
  const cidrs = balancer.allowedCidrs ?? (usual === undefined ? undefined : [usual]);
  const sources = new Map<string, object>(
    // A URN cannot hold "::".
    cidrs?.map((cidr) => [cidr.replaceAll(":", "_"), cidr.includes(":") ? { cidrIpv6: cidr } : { cidrIpv4: cidr }]) ?? [
      ["vpc", { cidrIpv4: existingVpc(scope, network.vpcId).cidrBlock }],
    ],
  );
  return listeners.flatMap((traffic) =>
    [...sources].map(([name, source]) =>
      scope.create(
        aws.vpc.SecurityGroupIngressRule,
        `lb-${key}-${typeof traffic.fromPort === "number" ? traffic.fromPort : "clients"}-${name}`,
        { securityGroupId, ...traffic, ...source, tags: scope.tags },
        { override: balancer.transform?.clientIngress },
      ),
    ),
  );
}
