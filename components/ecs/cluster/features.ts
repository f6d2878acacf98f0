// The cluster resource, and the children that its settings name.
import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { createLogGroup } from "../../core/logs";
import type { Scope } from "../../core/scope";
import { ecsNaming } from "../names";
import type { ExecDescription } from "../placement/description";
import type { EcsClusterArgs } from "./args";

/** An ECS cluster with no capacity yet. */
export interface BareCluster {
  cluster: aws.ecs.Cluster;
  namespace?: aws.servicediscovery.HttpNamespace;
  namespaceArn?: pulumi.Input<string>;
  execLogGroup?: aws.cloudwatch.LogGroup;
  exec?: ExecDescription;
}

function createNamespace(
  scope: Scope,
  { serviceConnect, transform }: EcsClusterArgs,
): Pick<BareCluster, "namespace" | "namespaceArn"> {
  if (!serviceConnect) return {};
  const { name, namespaceArn } = serviceConnect === true ? {} : serviceConnect;
  if (namespaceArn !== undefined) return { namespaceArn };
  const namespace = scope.create(
    aws.servicediscovery.HttpNamespace,
    "",
    { name: name ?? ecsNaming(scope.name).name, tags: scope.tags },
    { override: transform?.namespace, hasGivenName: name !== undefined },
  );
  return { namespace, namespaceArn: namespace.arn };
}

function createExec(scope: Scope, { exec, transform }: EcsClusterArgs): Pick<BareCluster, "exec" | "execLogGroup"> {
  if (!exec) return {};
  const { kmsKeyArn, logRetentionDays: retentionDays } = exec === true ? {} : exec;
  const execLogGroup = createLogGroup(scope, "exec", { retentionDays, override: transform?.execLogGroup });
  return { execLogGroup, exec: { logGroupArn: execLogGroup.arn.apply((arn) => arn.replace(/:\*$/, "")), kmsKeyArn } };
}

/** Makes the cluster, its Service Connect namespace and the log group of ECS Exec. */
export function createBareCluster(scope: Scope, args: EcsClusterArgs): BareCluster {
  const { namespace, namespaceArn } = createNamespace(scope, args);
  const { exec, execLogGroup } = createExec(scope, args);
  const cluster = scope.create(
    aws.ecs.Cluster,
    "",
    {
      name: args.name ?? ecsNaming(scope.name).name,
      settings: [{ name: "containerInsights", value: args.containerInsights ?? "enabled" }],
      serviceConnectDefaults: namespaceArn === undefined ? undefined : { namespace: namespaceArn },
      configuration: execLogGroup && {
        executeCommandConfiguration: {
          kmsKeyId: exec?.kmsKeyArn,
          logging: "OVERRIDE",
          logConfiguration: { cloudWatchLogGroupName: execLogGroup.name },
        },
      },
      tags: scope.tags,
    },
    { override: args.transform?.cluster, hasGivenName: args.name !== undefined },
  );
  return { cluster, namespace, namespaceArn, execLogGroup, exec };
}
