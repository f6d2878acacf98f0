import type * as aws from "@pulumi/aws";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { anyObject, fields, opaque, text } from "../../base/shape";
import { AWS_COMPONENT_FIELDS, type AwsComponentArgs } from "../../core/component";
import { retentionShape } from "../../core/logs";
import { type Override, transformShape } from "../../core/overrides";
import type { Daemon } from "../../daemon/define";
import { IMAGE_CHILDREN, type ImageTransform } from "../../registry/image";
import { clusterTargetShape, type OwnEcsCluster } from "../placement/description";
import type { EcsClusterRef } from "../placement/ref";
import type { EcsTaskTransform } from "../task/args";

/** The EC2 hosts of a cluster that Longshore did not create. */
export interface ExistingEcsHosts {
  /** The cluster's ARN. Required. */
  arn: Input<string>;
  /** The attribute of a host that names its pool. Default: `longshore.pool`. */
  poolAttribute?: string;
  /** All values of that attribute. Default: those that the daemon overrides, with any other host getting the base. */
  pools?: readonly string[];
}

/** Overrides of a daemon's children. */
export interface ManagedDaemonTransform extends ImageTransform {
  /** Each `DAEMON` service. Default: no change. */
  service?: Override<aws.ecs.ServiceArgs>;
  /** The children of each service's task. Default: no change. */
  task?: EcsTaskTransform;
}

/** How `up` follows a daemon's rollout. */
export interface DaemonDeployment {
  /** Has `up` wait for the new revision, and fail if it does not come. Default: `true`. */
  wait?: boolean;
  /** How long `up` waits. Default: 1200. */
  timeoutSeconds?: number;
}

/** The arguments of `ManagedDaemon`. */
export interface ManagedDaemonArgs extends AwsComponentArgs {
  /** What to run. Required. */
  daemon: Daemon;
  /** An `EcsCluster`, its `ref`, or any other cluster. Required. */
  cluster: OwnEcsCluster | EcsClusterRef | ExistingEcsHosts;
  /** How long its logs are kept. Default: 30. */
  logRetentionDays?: number;
  /** Default: `up` waits for each rollout. */
  deployment?: DaemonDeployment;
  /** Overrides of its children. Default: none. */
  transform?: ManagedDaemonTransform;
}

/** What may stand unquoted in an expression of the cluster query language. */
export const queryWordShape: z.ZodString = z
  .string()
  .regex(/^\w[\w./-]{0,127}$/, 'Use up to 128 letters, digits, "_", "-", "." and "/".');

/** The shape of `ExistingEcsHosts`. */
export const existingHostsShape = fields<ExistingEcsHosts>({
  arn: text,
  poolAttribute: queryWordShape.optional(),
  pools: z.array(queryWordShape).min(1).optional(),
});

/** The shape of `DaemonDeployment`. */
export const daemonDeploymentShape = fields<DaemonDeployment>({
  wait: z.boolean().optional(),
  timeoutSeconds: z.int().min(1).optional(),
}).refine(
  ({ wait, timeoutSeconds }) => wait !== false || timeoutSeconds === undefined,
  "has a timeoutSeconds, which has no effect with wait: false. Remove one.",
);

/** The shape of `ManagedDaemonArgs`. */
export const managedDaemonShape = fields<ManagedDaemonArgs>({
  ...AWS_COMPONENT_FIELDS,
  daemon: anyObject,
  cluster: clusterTargetShape,
  logRetentionDays: retentionShape.optional(),
  deployment: daemonDeploymentShape.optional(),
  transform: transformShape<Omit<ManagedDaemonTransform, "task">>({ ...IMAGE_CHILDREN, service: true })
    .extend({ task: opaque.optional() })
    .optional(),
});
