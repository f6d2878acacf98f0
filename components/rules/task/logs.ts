import type { LogConfiguration } from "@aws-sdk/client-ecs";
import { either, quote } from "../../base/problem";
import { error, type Report, warning } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { type Field, named } from "../field";
import { checkFormat, checkGiven, checkUnset, type Format } from "../field-checks";
import { ecsApi } from "../sources";
import { type Container, eachContainer, type Task, type TaskRule } from "./task";

type Logs = Field<LogConfiguration>;

const FARGATE_DRIVERS = ["awslogs", "splunk", "awsfirelens"];
const MANAGED_INSTANCES_DRIVERS = [...FARGATE_DRIVERS, "json-file"];
const REQUIRED_OPTIONS: Partial<Record<string, string[]>> = {
  awslogs: ["awslogs-group", "awslogs-region"],
  splunk: ["splunk-url", "splunk-token"],
  gelf: ["gelf-address"],
};
const AWSLOGS_OPTIONS = [
  "awslogs-group",
  "awslogs-region",
  "awslogs-stream-prefix",
  "awslogs-create-group",
  "awslogs-datetime-format",
  "awslogs-multiline-pattern",
  "awslogs-format",
  "mode",
  "max-buffer-size",
];
const LOG_GROUP: Format = { pattern: /^[\w./#-]{1,512}$/, description: "up to 512 letters, digits and . - _ / #" };
const REGION: Format = { pattern: /^[a-z]+(-[a-z]+)+-\d+$/, description: "a region's name, such as us-east-1" };
const STREAM_PREFIX: Format = { pattern: /^[^:*]+$/, description: "a prefix without : or *" };
const BUFFER_SIZE: Format = { pattern: /^\d+(\.\d+)? ?([kmgtp]i?)?b?$/i, description: 'a size such as "25m"' };

export const driverOf = (container: Container): Field<LogConfiguration["logDriver"] & string> =>
  container.at("logConfiguration").at("logDriver");

export function checkLogDriver(report: Report, logs: Logs, { isFargate, runsOn }: Task): void {
  if (!isFargate && !runsOn.has("MANAGED_INSTANCES")) return;
  const [where, drivers] = isFargate ? ["Fargate", FARGATE_DRIVERS] : ["Managed Instances", MANAGED_INSTANCES_DRIVERS];
  const driver = logs.at("logDriver");
  if (driver.value && !drivers.includes(driver.value)) {
    report(driver, `${quote(driver.value)} is not available on ${where}. Use ${either(drivers)}.`);
  }
}

export function checkLogOptions(report: Report, logs: Logs, { isFargate }: Task): void {
  const [driver, options] = [logs.at("logDriver").value, logs.at("options")];
  if (driver === undefined) return;
  const secretOptions = named(logs.at("secretOptions"), "name");
  for (const option of REQUIRED_OPTIONS[driver] ?? []) {
    if (secretOptions.lacks(option)) checkGiven(report, options.at(option), ` by the ${driver} driver. Add it.`);
  }
  // FireLens hands its options to the router's output plugin, where `mode` can mean something else.
  if (driver !== "awsfirelens") {
    checkFormat(report, options.at("mode"), { pattern: /^(non-)?blocking$/, description: "blocking or non-blocking" });
    checkFormat(report, options.at("max-buffer-size"), BUFFER_SIZE);
    if (options.at("mode").value === "blocking") {
      checkUnset(
        report,
        options.at("max-buffer-size"),
        'mode is "blocking", which has no buffer. Remove it, or set mode to "non-blocking".',
      );
    }
  }
  if (driver !== "awslogs") return;
  checkFormat(report, options.at("awslogs-group"), LOG_GROUP);
  checkFormat(report, options.at("awslogs-create-group"), {
    pattern: /^true$/i,
    description: '"true", or leave it out',
  });
  if (isFargate && secretOptions.lacks("awslogs-stream-prefix")) {
    checkGiven(report, options.at("awslogs-stream-prefix"), " on Fargate. Add one, such as the service's name.");
  }
  if (options.at("awslogs-datetime-format").isSet) {
    checkUnset(report, options.at("awslogs-multiline-pattern"), "so is awslogs-datetime-format. Keep one of them.");
  }
}

export const LOG_RULES: TaskRule[] = [
  error(
    "log-driver",
    "The log driver exists where the task runs.",
    ecsApi("LogConfiguration.logDriver"),
    eachContainer((container, report, task) => checkLogDriver(report, container.at("logConfiguration"), task)),
  ),
  error(
    "log-options",
    "A log driver has the options that it needs, and none that contradict each other.",
    `${ecsApi("LogConfiguration.options")}; terraform-linters/tflint-ruleset-aws#348; Docker's log drivers`,
    eachContainer((container, report, task) => checkLogOptions(report, container.at("logConfiguration"), task)),
  ),
  error(
    "awslogs-unknown-option",
    "The options of `awslogs` are ones that ECS allows.",
    `${ecsApi("LogConfiguration.options")}; aws-samples/amazon-ecs-firelens-examples#83`,
    eachContainer((container, report) => {
      if (driverOf(container).value !== "awslogs") return;
      for (const [key, option] of container.at("logConfiguration").at("options").children ?? []) {
        if (!AWSLOGS_OPTIONS.includes(key))
          report(option, `is not an option of awslogs. ${suggestion(key, AWSLOGS_OPTIONS)}`);
      }
    }),
  ),
  warning(
    "awslogs-destination",
    "`awslogs` names a region, and a stream prefix without `:` or `*`. Otherwise no log arrives, and the task may not start.",
    "pulumi/pulumi-awsx#1279; CloudWatch Logs API reference: CreateLogStream",
    eachContainer((container, report) => {
      if (driverOf(container).value !== "awslogs") return;
      const options = container.at("logConfiguration").at("options");
      checkFormat(report, options.at("awslogs-region"), REGION);
      checkFormat(report, options.at("awslogs-stream-prefix"), STREAM_PREFIX);
    }),
  ),
];
