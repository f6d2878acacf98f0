import { quote } from "../../base/problem";
import { error } from "../../base/rule";
import { checkFormat, checkUnset } from "../field-checks";
import { ecsApi, ecsGuide, observed } from "../sources";
import type { Container } from "../task/task";
import type { Service, ServiceRule } from "./service";

const KEY_OF_SECRET = /^arn:[^:]+:secretsmanager:[^:]+:[^:]+:secret:[^:]+:+[^:]/;

function containerFeature(container: Container): string | false {
  return (
    (container.at("linuxParameters").at("capabilities").at("add").isSet && "an added capability") ||
    (container.at("environmentFiles").isSet && "environmentFiles") ||
    (container.at("systemControls").isSet && "systemControls") ||
    (container.at("secrets").items.some((secret) => KEY_OF_SECRET.test(secret.at("valueFrom").value ?? "")) &&
      "a key or version of a secret")
  );
}

/** A feature of the service that Linux platform version 1.3.0 lacks. */
function newFeature({ request, task }: Service): string | false | undefined {
  const definition = task.request;
  return (
    ((task.cpu ?? 0) >= 8192 && `${task.cpu} CPU units`) ||
    (definition.at("ephemeralStorage").isSet && "ephemeralStorage") ||
    (definition.at("pidMode").isSet && "pidMode") ||
    (definition.at("volumes").items.some((volume) => volume.at("efsVolumeConfiguration").isSet) && "an EFS volume") ||
    (request.at("serviceConnectConfiguration").at("enabled").isSet && "Service Connect") ||
    task.containers.map(containerFeature).find(Boolean)
  );
}

/** Why `version`, which is a number, does not do. Windows and Linux count their versions apart. */
function versionFault(version: string, service: Service): string | false | undefined {
  if (service.task.isWindows) return /^1\.[1-4]\b/.test(version) && "that is a Linux version. Windows has 1.0.0";
  if (/^1\.[12]\b/.test(version) || (service.task.isFargateLinux && /^1\.0\b/.test(version))) {
    return "AWS has retired that Linux version in favour of 1.4.0";
  }
  const feature = /^1\.3\b/.test(version) && newFeature(service);
  return feature && `${feature} needs 1.4.0`;
}

export const PLATFORM_VERSION_RULE: ServiceRule = error(
  "platform-version",
  "A platform version is given only for Fargate, exists for the operating system, and has the features that the service uses.",
  `${ecsApi("CreateService.platformVersion")}; ${ecsGuide("Linux and Windows platform versions")}; ${observed("ecs-service-platform-version-ec2")}`,
  (service, report) => {
    const version = service.request.at("platformVersion");
    if (service.isOnHosts) return checkUnset(report, version, "only Fargate has platform versions. Remove it.");
    checkFormat(report, version, {
      pattern: /^(LATEST|\d+\.\d+(\.\d+)?)$/i,
      description: '"LATEST" or a version such as "1.4.0"',
    });
    const fault = versionFault(version.value ?? "", service);
    if (fault) report(version, `is ${quote(version.value)}, but ${fault}. Use that, or "LATEST".`);
  },
);
