import { fields, text } from "../../base/shape";
import { clusterTargetShape } from "../cluster/describe";
import { flag, integer } from "../task/container-shape";
import { TASK_FIELDS, taskTransformShape } from "../task/shape";
import type { EcsScheduleArgs, EcsScheduleTransform } from "./args";

/** The shape of `EcsScheduleArgs`. */
export const ecsScheduleShape = fields<EcsScheduleArgs>({
  ...TASK_FIELDS,
  cluster: clusterTargetShape,
  schedule: text,
  timeZone: text.optional(),
  enabled: flag.optional(),
  taskCount: integer.optional(),
  flexibleWindowMinutes: integer.optional(),
  retries: integer.optional(),
  deadLetterQueueArn: text.optional(),
  platformVersion: text.optional(),
  transform: taskTransformShape<EcsScheduleTransform>({ schedule: true, schedulerRole: true, schedulerPolicy: true }),
});
