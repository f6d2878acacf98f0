import type { ResourceRequirement, ResourceType } from "@aws-sdk/client-ecs";
import { error } from "../../base/rule";
import type { Field } from "../field";
import { checkFormat, checkGiven, checkRange, checkUnset } from "../field-checks";
import { ecsApi, observed } from "../sources";
import type { Task, TaskRule } from "./task";

function needsOf({ containers }: Task, type: ResourceType): Field<ResourceRequirement>[] {
  return containers
    .flatMap((container) => container.at("resourceRequirements").items)
    .filter((need) => need.at("type").value === type);
}

export const ACCELERATOR_RULES: TaskRule[] = [
  error(
    "gpu-requirement",
    "A GPU is asked for by count or by sharing strategy, in the same way throughout the task.",
    ecsApi("ResourceRequirement"),
    (task, report) => {
      const needs = needsOf(task, "GPU");
      const anyWhole = needs.some((need) => need.at("value").isSet);
      for (const need of needs) {
        const [count, sharing] = [need.at("value"), need.at("sharingStrategy")];
        if (sharing.isEmpty) checkGiven(report, count, '. Give the number of GPUs, or "ALL".');
        checkFormat(report, count, { pattern: /^(\d+|ALL)$/, description: 'a whole number of GPUs, or "ALL"' });
        if (anyWhole)
          checkUnset(report, sharing, "the task also asks for whole GPUs by value. Use one way throughout.");
        if (task.runsOn.has("EXTERNAL"))
          checkUnset(report, sharing, "external instances cannot share GPUs. Give a value.");
        checkRange(report, sharing.at("nvidiaMps").at("memory"), 1, Infinity, "MiB");
        checkRange(report, sharing.at("nvidiaMps").at("maxComputePercent"), 1, 100);
      }
      for (const need of [...needsOf(task, "NeuronDevice"), ...needsOf(task, "InferenceAccelerator")]) {
        checkUnset(report, need.at("sharingStrategy"), "only a GPU can be shared. Remove it.");
      }
    },
  ),
  error(
    "neuron-requirement",
    "One container of a Managed Instances task takes all Neuron devices.",
    ecsApi("ResourceRequirement.value"),
    (task, report) => {
      needsOf(task, "NeuronDevice").forEach((need, index) => {
        checkGiven(report, need.at("value"), '. Give "ALL".');
        checkFormat(report, need.at("value"), { pattern: /^ALL$/, description: '"ALL"' });
        if (index > 0)
          report(need, "asks for Neuron devices a second time, but one container gets them all. Keep one.");
        if (task.runsOn.has("EC2") || task.runsOn.has("EXTERNAL")) {
          report(
            need,
            "asks for NeuronDevice, which only Managed Instances offer. On EC2, use linuxParameters.devices.",
          );
        }
      });
    },
  ),
  error(
    "inference-accelerator",
    "A task does not use Elastic Inference, which ECS no longer accepts.",
    observed("ecs-fargate-inference-accelerator"),
    (task, report) => {
      const why = "AWS has retired Elastic Inference. Use a GPU on EC2.";
      checkUnset(report, task.request.at("inferenceAccelerators"), why);
      for (const need of needsOf(task, "InferenceAccelerator")) checkUnset(report, need.at("type"), why);
    },
  ),
];
