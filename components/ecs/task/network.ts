import * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { autoName } from "../../core/names";
import type { Override } from "../../core/overrides";
import { createIngress } from "../../core/pools/ingress";
import type { Scope } from "../../core/scope";
import { list } from "../values";
import type { EcsTaskArgs } from "./args";
import { subnetsOf } from "./placement";
import type { TaskPlan } from "./plan";
import { volumesOfType } from "./volumes";

const NFS_PORT = 2049;
const ANYWHERE = { protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: ["0.0.0.0/0"], ipv6CidrBlocks: ["::/0"] };

/** Where an `awsvpc` task runs, as `RunTask`, a service or a schedule takes it. */
export interface EcsNetworkConfiguration {
  /** Its subnets. */
  subnets: Input<Input<string>[]>;
  /** The task's own security group, then the user's. */
  securityGroups: Input<string>[];
  /** Whether it gets a public address. */
  assignPublicIp: boolean;
}

/** A task's place in the VPC. */
export interface TaskNetwork {
  configuration?: EcsNetworkConfiguration;
  securityGroup?: aws.ec2.SecurityGroup;
  rules: aws.vpc.SecurityGroupIngressRule[];
}

/** Makes the security group `<name>-<role>`. EC2 keeps names that start with `sg-` for ids. */
export function createSecurityGroup(
  scope: Scope,
  role: string,
  args: aws.ec2.SecurityGroupArgs,
  override: Override<aws.ec2.SecurityGroupArgs> | undefined,
): aws.ec2.SecurityGroup {
  const name = scope.childName(role);
  const naming = /^sg(-|$)/i.test(name) ? { namePrefix: "ecs-" } : autoName(name, 255);
  return scope.create(aws.ec2.SecurityGroup, role, { ...naming, ...args, tags: scope.tags }, { override });
}

/** Whether a task has a security group of its own. With groups that the user brought, only to hold derived rules. */
export function hasOwnGroup(args: EcsTaskArgs, runnerHasRules: boolean): boolean {
  const hasEfsRule = volumesOfType(args, "efs").some(([, volume]) => volume.securityGroupId !== undefined);
  return args.securityGroupIds === undefined || runnerHasRules || hasEfsRule || Boolean(args.ingress?.length);
}

function admitToFileSystems(
  scope: Scope,
  args: EcsTaskArgs,
  source: Input<string>,
): aws.vpc.SecurityGroupIngressRule[] {
  // Two volumes of one file system need one rule, and EC2 refuses a second.
  const groups = new Map<Input<string>, string>();
  for (const [name, { securityGroupId }] of volumesOfType(args, "efs")) {
    if (securityGroupId !== undefined && !groups.has(securityGroupId)) groups.set(securityGroupId, name);
  }
  return [...groups].map(([securityGroupId, name]) =>
    scope.create(
      aws.vpc.SecurityGroupIngressRule,
      `efs-${name}`,
      {
        securityGroupId,
        referencedSecurityGroupId: source,
        ipProtocol: "tcp",
        fromPort: NFS_PORT,
        toPort: NFS_PORT,
        tags: scope.tags,
      },
      { override: args.transform?.efsIngress },
    ),
  );
}

/** Makes the security group of an `awsvpc` task on a cluster, and the rules that its own arguments call for. */
export function createTaskNetwork(
  scope: Scope,
  { args, cluster, request }: TaskPlan,
  runnerHasRules: boolean,
): TaskNetwork {
  if (cluster === undefined || request.networkMode !== "awsvpc") return { rules: [] };
  const { securityGroupIds: brought, assignPublicIp = false, ingress = [], transform } = args;
  const placed = { subnets: list(subnetsOf(args, cluster)), assignPublicIp };
  if (!hasOwnGroup(args, runnerHasRules))
    return { configuration: { ...placed, securityGroups: [...(brought ?? [])] }, rules: [] };

  // Groups add up, so an open one beside the user's would undo their limits on what the task may reach.
  const groupArgs = { vpcId: cluster.network.vpcId, description: "ECS tasks", egress: brought ? [] : [ANYWHERE] };
  const securityGroup = createSecurityGroup(scope, "", groupArgs, transform?.securityGroup);
  return {
    configuration: { ...placed, securityGroups: [securityGroup.id, ...(brought ?? [])] },
    securityGroup,
    rules: [
      ...createIngress(scope, "ingress", securityGroup.id, ingress, transform?.ingress),
      ...admitToFileSystems(scope, args, securityGroup.id),
    ],
  };
}
