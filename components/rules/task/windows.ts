import { quote } from "../../base/problem";
import { error } from "../../base/rule";
import type { Field } from "../field";
import { checkUnset } from "../field-checks";
import { ecsApi, ecsGuide, observed } from "../sources";
import type { TaskRule } from "./task";

const NOT_ON_WINDOWS = "Windows containers do not support it. Remove it.";
const LINUX_ONLY = [
  "links",
  "privileged",
  "readonlyRootFilesystem",
  "disableNetworking",
  "dnsServers",
  "dnsSearchDomains",
  "extraHosts",
  "ulimits",
  "systemControls",
  "firelensConfiguration",
] as const;

/** Tools write objects that hold only defaults, such as `{ capabilities: { add: [] } }`. Those ask for nothing. */
const asksForSomething = (field: Field<unknown>): boolean =>
  field.children ? [...field.children.values()].some(asksForSomething) : field.isSet;

export const WINDOWS_RULES: TaskRule[] = [
  error(
    "windows-options",
    "A Windows task uses nothing that only Linux has.",
    `${ecsApi("ContainerDefinition")}; ${ecsGuide("Windows task definitions, custom log routing")}; ${observed("ecs-windows-arm64")}`,
    ({ request, containers, isWindows, networkMode }, report) => {
      if (!isWindows) return;
      const architecture = request.at("runtimePlatform").at("cpuArchitecture");
      if (architecture.value === "ARM64") report(architecture, 'is "ARM64", but Windows tasks need "X86_64".');
      if (networkMode === "host" || networkMode === "none") {
        report(
          request.at("networkMode"),
          `is ${quote(networkMode)}, which Windows lacks. Use "awsvpc", or leave it out.`,
        );
      }
      for (const key of ["pidMode", "ipcMode", "proxyConfiguration"] as const) {
        checkUnset(report, request.at(key), NOT_ON_WINDOWS);
      }
      for (const container of containers) {
        const linux = container.at("linuxParameters");
        if (asksForSomething(linux as Field<unknown>)) checkUnset(report, linux, NOT_ON_WINDOWS);
        for (const key of LINUX_ONLY) checkUnset(report, container.at(key), NOT_ON_WINDOWS);
      }
    },
  ),
  error(
    "windows-on-fargate",
    "A Windows task on Fargate runs a release that Fargate offers, without EFS or gMSA.",
    ecsGuide("Windows containers on Fargate"),
    ({ request, containers, isWindows, isFargate }, report) => {
      if (!isWindows || !isFargate) return;
      const family = request.at("runtimePlatform").at("operatingSystemFamily");
      if (/_(2016|2004|20H2)_/.test(family.value ?? ""))
        checkUnset(report, family, "Fargate does not offer that release. Use Windows Server 2019 or 2022.");
      const why = "Windows tasks on Fargate do not support it. Remove it.";
      for (const volume of request.at("volumes").items) checkUnset(report, volume.at("efsVolumeConfiguration"), why);
      for (const container of containers) checkUnset(report, container.at("credentialSpecs"), why);
    },
  ),
];
