import { quote } from "../../base/problem";
import { error, warning } from "../../base/rule";
import { named } from "../field";
import { checkFormat, checkGiven, checkUnset, type Format } from "../field-checks";
import { ecsApi, ecsGuide } from "../sources";
import { driverOf } from "./logs";
import { type Container, eachContainer, type Task, type TaskRule } from "./task";

/** The options that ECS keeps for itself. It hands all others to the router's output plugin. */
const OWN_OPTIONS = ["include-pattern", "exclude-pattern", "log-driver-buffer-limit", "mode", "max-buffer-size"];
const MOST_BUFFERED = 536_870_912;
const S3_OBJECT: Format = { pattern: /^arn:[^:]+:s3:/, description: "an ARN such as arn:aws:s3:::bucket/fluent.conf" };
const ROUTER_USER: Format = {
  pattern: /^(\d+|root)(:|$)/,
  description: 'a numeric user id, such as "0" or "1000:1000"',
};

const routersOf = ({ containers }: Task): Container[] =>
  containers.filter((container) => container.at("firelensConfiguration").isSet);

export const FIRELENS_RULES: TaskRule[] = [
  error(
    "firelens-router-missing",
    "A task that logs to FireLens has a router container.",
    "fabfuel/ecs-deploy#164",
    ({ containers }, report) => {
      if (!containers.every((container) => container.at("firelensConfiguration").isEmpty)) return;
      for (const driver of containers.map(driverOf)) {
        if (driver.value !== "awsfirelens") continue;
        report(
          driver,
          'is "awsfirelens", but no container has a firelensConfiguration. Add a log router, or use awslogs.',
        );
      }
    },
  ),
  error(
    "firelens-router-unused",
    "A task with a FireLens router has a container that logs to it.",
    "aws/amazon-cloudwatch-logs-for-fluent-bit#20",
    (task, report) => {
      if (task.containers.map(driverOf).some((driver) => driver.isHidden || driver.value === "awsfirelens")) return;
      for (const router of routersOf(task)) {
        report(
          router.at("firelensConfiguration"),
          "is set, but no container logs to it. Give one the awsfirelens log driver, or remove this.",
        );
      }
    },
  ),
  error(
    "firelens-options",
    "A FireLens configuration file has a type and a location, and on Fargate is in the image.",
    `${ecsApi("FirelensConfiguration.options")}; aws/aws-sdk#311`,
    (task, report) => {
      for (const router of routersOf(task)) {
        const options = router.at("firelensConfiguration").at("options");
        const [type, location] = [options.at("config-file-type"), options.at("config-file-value")];
        checkFormat(report, options.at("enable-ecs-log-metadata"), {
          pattern: /^(true|false)$/i,
          description: '"true" or "false"',
        });
        checkFormat(report, type, { pattern: /^(s3|file)$/, description: '"s3" or "file"' });
        if (type.isSet) checkGiven(report, location, " with config-file-type. Give the file's path or ARN.");
        if (location.isSet) checkGiven(report, type, ' with config-file-value. Give "s3" or "file".');
        if (task.isFargate && type.value === "s3") {
          report(type, 'is "s3", but Fargate reads only "file". Put the file in the router\'s image.');
        } else if (type.value === "s3") checkFormat(report, location, S3_OBJECT);
      }
    },
  ),
  error(
    "firelens-output",
    "Options for a FireLens output name its plugin, as `Name` for Fluent Bit or `@type` for Fluentd.",
    "aws-samples/amazon-ecs-firelens-examples#12; the ECS agent's firelens package",
    (task, report) => {
      const type = routersOf(task)[0]?.at("firelensConfiguration").at("type").value;
      if (type === undefined) return;
      const plugin = type === "fluentd" ? "@type" : "Name";
      for (const logs of task.containers.map((container) => container.at("logConfiguration"))) {
        const options = logs.at("options");
        if (logs.at("logDriver").value !== "awsfirelens" || !named(logs.at("secretOptions"), "name").lacks(plugin))
          continue;
        const other = [...(options.children?.keys() ?? [])].find((key) => !OWN_OPTIONS.includes(key));
        if (other === undefined) continue;
        checkGiven(report, options.at(plugin), ` by ${type}, in exactly this spelling. Name the output plugin.`);
      }
    },
  ),
  error(
    "firelens-buffer",
    `\`log-driver-buffer-limit\` is a whole number up to ${MOST_BUFFERED}.`,
    ecsGuide("custom log routing"),
    eachContainer((container, report) => {
      const limit = container.at("logConfiguration").at("options").at("log-driver-buffer-limit");
      if (driverOf(container).value !== "awsfirelens" || limit.value === undefined) return;
      if (!/^\d+$/.test(limit.value) || Number(limit.value) > MOST_BUFFERED)
        checkUnset(report, limit, `must be a whole number from 0 to ${MOST_BUFFERED}.`);
    }),
  ),
  error(
    "firelens-user",
    "A FireLens router that is not root gives its user as a number.",
    "aws/amazon-ecs-agent#4596",
    (task, report) => {
      for (const router of routersOf(task)) checkFormat(report, router.at("user"), ROUTER_USER);
    },
  ),
  error(
    "firelens-router-count",
    "A task has at most one FireLens router.",
    "AWS CDK: TaskDefinition.addFirelensLogRouter",
    (task, report) => {
      const [first, ...others] = routersOf(task);
      for (const router of others) {
        const other = quote(first?.at("name").value);
        report(router.at("firelensConfiguration"), `is set, but container ${other} is the task's router. Keep one.`);
      }
    },
  ),
  warning(
    "firelens-router",
    "A FireLens router does not log to itself.",
    ecsApi("ContainerDefinition.firelensConfiguration"),
    (task, report) => {
      for (const driver of routersOf(task).map(driverOf)) {
        if (driver.value === "awsfirelens")
          report(driver, "sends the router's own logs through the router, which hides its failures. Use awslogs.");
      }
    },
  ),
];
