// What Fargate, Managed Instances and external instances lack.

import { error, warning } from "../../base/rule";
import { checkRange, checkUnset } from "../field-checks";
import { ecsApi, ecsGuide, observed } from "../sources";
import { eachContainer, onFargate, type TaskRule } from "./task";

const NOT_ON_FARGATE = "Fargate does not support it. Remove it, or run the task on EC2.";

export const PLATFORM_RULES: TaskRule[] = [
  error(
    "fargate-network-mode",
    "A Fargate task uses the `awsvpc` network mode.",
    ecsApi("RegisterTaskDefinition.networkMode"),
    onFargate(({ request, networkMode }, report) => {
      const field = request.at("networkMode");
      if (networkMode === undefined || networkMode === "awsvpc") return;
      report(field, `${field.isSet ? "is" : "defaults to"} "${networkMode}", but Fargate needs "awsvpc".`);
    }),
  ),
  error(
    "fargate-privileged",
    "No container on Fargate is privileged.",
    observed("ecs-fargate-privileged"),
    onFargate(eachContainer((container, report) => checkUnset(report, container.at("privileged"), NOT_ON_FARGATE))),
  ),
  error(
    "fargate-capabilities",
    "Fargate adds no capability but `SYS_PTRACE`.",
    ecsApi("KernelCapabilities.add"),
    onFargate(
      eachContainer((container, report) => {
        for (const added of container.at("linuxParameters").at("capabilities").at("add").items) {
          if (added.value === "SYS_PTRACE") continue;
          checkUnset(report, added, "Fargate adds only SYS_PTRACE. Remove it, or run the task on EC2.");
        }
      }),
    ),
  ),
  error(
    "fargate-container-options",
    "A container on Fargate has no devices, shared memory size, swap settings or Docker security options.",
    ecsApi("LinuxParameters, ContainerDefinition.dockerSecurityOptions"),
    onFargate(
      eachContainer((container, report) => {
        for (const key of ["devices", "sharedMemorySize", "maxSwap", "swappiness"] as const) {
          checkUnset(report, container.at("linuxParameters").at(key), NOT_ON_FARGATE);
        }
        checkUnset(report, container.at("dockerSecurityOptions"), NOT_ON_FARGATE);
      }),
    ),
  ),
  error(
    "fargate-namespaces",
    "A Fargate task has no `ipcMode`, and does not share the host's processes.",
    ecsApi("RegisterTaskDefinition.pidMode, ipcMode"),
    onFargate(({ request }, report) => {
      checkUnset(report, request.at("ipcMode"), NOT_ON_FARGATE);
      if (request.at("pidMode").value === "host") {
        report(request.at("pidMode"), 'is "host", but Fargate allows only "task". Use that, or run the task on EC2.');
      }
    }),
  ),
  error(
    "fargate-accelerators",
    "A Fargate task asks for no GPU or Neuron device.",
    observed("ecs-fargate-gpu-resource"),
    onFargate(({ containers }, report) => {
      for (const need of containers.flatMap((container) => container.at("resourceRequirements").items)) {
        const type = need.at("type").value;
        if (type === "GPU" || type === "NeuronDevice") report(need, `asks for ${type}, but ${NOT_ON_FARGATE}`);
      }
    }),
  ),
  error(
    "fargate-volumes",
    "A Fargate task has no host paths, Docker volumes or FSx volumes.",
    ecsApi("Volume, HostVolumeProperties.sourcePath"),
    onFargate(({ request }, report) => {
      const why = "Fargate does not support it. Use an ephemeral, EFS or EBS volume, or run the task on EC2.";
      for (const volume of request.at("volumes").items) {
        checkUnset(report, volume.at("host").at("sourcePath"), why);
        checkUnset(report, volume.at("dockerVolumeConfiguration"), why);
        checkUnset(report, volume.at("fsxWindowsFileServerVolumeConfiguration"), why);
      }
    }),
  ),
  error(
    "fargate-task-placement",
    "A Fargate task definition has no placement constraints.",
    observed("ecs-fargate-placement-constraints"),
    onFargate(({ request }, report) => checkUnset(report, request.at("placementConstraints"), NOT_ON_FARGATE)),
  ),
  error(
    "container-timeouts",
    "Start and stop timeouts are 2 to 120 seconds on Fargate, and never negative.",
    `${ecsApi("ContainerDefinition.stopTimeout")}; aws/containers-roadmap#125`,
    eachContainer((container, report, { isFargate }) => {
      for (const timeout of [container.at("startTimeout"), container.at("stopTimeout")]) {
        if (isFargate) checkRange(report, timeout, 2, 120, "seconds on Fargate");
        else checkRange(report, timeout, 0, Infinity);
      }
    }),
  ),
  error(
    "managed-instances-network-mode",
    "A task for Managed Instances does not use `bridge`, which is the default.",
    ecsGuide("Managed Instances"),
    ({ request, runsOn, networkMode }, report) => {
      if (runsOn.has("MANAGED_INSTANCES") && networkMode === "bridge") {
        report(
          request.at("networkMode"),
          'comes to "bridge", but requiresCompatibilities has MANAGED_INSTANCES, which lack it. Use "awsvpc" or "host".',
        );
      }
    },
  ),
  warning(
    "fault-injection",
    "A task with fault injection runs Linux, in `awsvpc` or `host` mode.",
    ecsGuide("fault injection"),
    ({ request, isWindows, networkMode }, report) => {
      const enabled = request.at("enableFaultInjection");
      if (isWindows) checkUnset(report, enabled, "it does not work on Windows. Remove it.");
      else if (networkMode === "bridge" || networkMode === "none")
        checkUnset(report, enabled, `it does not work with networkMode ${networkMode}. Use awsvpc or host.`);
    },
  ),
  error(
    "external-network-mode",
    "A task for external instances does not use `awsvpc`.",
    ecsGuide("external instances"),
    ({ request, runsOn, networkMode }, report) => {
      if (runsOn.has("EXTERNAL") && networkMode === "awsvpc") {
        report(
          request.at("networkMode"),
          'is "awsvpc", which external instances lack. Use "bridge", "host" or "none".',
        );
      }
    },
  ),
  error(
    "external-volumes",
    "A task for external instances has no EFS volume.",
    ecsGuide("external instances"),
    ({ request, runsOn }, report) => {
      for (const volume of runsOn.has("EXTERNAL") ? request.at("volumes").items : []) {
        checkUnset(
          report,
          volume.at("efsVolumeConfiguration"),
          "external instances do not support EFS. Use a host path.",
        );
      }
    },
  ),
];
