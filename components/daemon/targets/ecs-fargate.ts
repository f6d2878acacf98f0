import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { fields, text } from "../../base/shape";
import { absolutePathShape } from "../binds";
import { variableNameShape } from "../settings";
import { ECS_FIELDS, type EcsSettings } from "./ecs-ec2";

/** A volume of a Fargate task, mounted into a container. */
export interface TaskMount {
  /** The task's volume of this name, or else an empty one that lives as long as the task. Required. */
  volume: string;
  /** Default: `false`. */
  readOnly?: boolean;
}

/** What a sidecar adds to each of the application's containers. */
export interface TaskApplicationSettings {
  /** Variables. One that the container sets itself is left as it is. Default: none. */
  environment?: Readonly<Record<string, Input<string> | null>> | null;
  /** Volumes by their path in the container. Default: none. */
  mounts?: Readonly<Record<string, TaskMount | null>> | null;
}

/** How a daemon with `collects: "logs"` routes the logs of a Fargate task. */
export interface FireLensSettings {
  /** Default: `"fluentbit"`. */
  type?: "fluentbit" | "fluentd" | null;
  /** The output that each application container logs to, such as `{ Name: "datadog" }`. Default: none. */
  options?: Readonly<Record<string, Input<string> | null>> | null;
  /** Further options of that output, each the ARN of a secret or parameter. Default: none. */
  secretOptions?: Readonly<Record<string, Input<string> | null>> | null;
  /** A config file to include, in the image or in `files`. Default: none. */
  configFile?: string | null;
  /** Adds the cluster, task and task definition to each record. Default: ECS's, which is `true`. */
  metadata?: boolean | null;
}

/** A daemon's settings beside the containers of a Fargate task. */
export interface EcsFargateSettings extends EcsSettings {
  /** Stops the task when the sidecar dies and cannot be restarted. Default: `true` for a log router, else `false`. */
  essential?: boolean | null;
  /** What the application waits for. `"healthy"` needs a `healthCheck`. Default: `"started"`. */
  waitUntil?: "started" | "healthy" | null;
  /** Puts all of the task's containers in one PID namespace. Default: `false`. */
  shareProcessNamespace?: boolean | null;
  /** Volumes by their path in the sidecar. Default: none. */
  mounts?: Readonly<Record<string, TaskMount | null>> | null;
  /** Default: the application's containers get nothing. */
  application?: TaskApplicationSettings | null;
  /** Where logs go. Write `{}` if the image decides that. Required with `collects: "logs"`. */
  firelens?: FireLensSettings | null;
}

const mountShape = fields<TaskMount>({
  volume: z.string().regex(/^[\w-]{1,255}$/, 'Use letters, digits, "-" and "_".'),
  readOnly: z.boolean().optional(),
});
const mounts = z.record(absolutePathShape, mountShape.nullish()).nullish();
const options = z.record(z.string().min(1), text.nullish()).nullish();

/** The shape of `EcsFargateSettings`. */
export const ecsFargateShape = fields<EcsFargateSettings>({
  ...ECS_FIELDS,
  essential: z.boolean().nullish(),
  waitUntil: z.enum(["started", "healthy"]).nullish(),
  shareProcessNamespace: z.boolean().nullish(),
  mounts,
  application: fields<TaskApplicationSettings>({
    environment: z.record(variableNameShape, text.nullish()).nullish(),
    mounts,
  }).nullish(),
  firelens: fields<FireLensSettings>({
    type: z.enum(["fluentbit", "fluentd"]).nullish(),
    options,
    secretOptions: options,
    configFile: absolutePathShape.nullish(),
    metadata: z.boolean().nullish(),
  }).nullish(),
});
