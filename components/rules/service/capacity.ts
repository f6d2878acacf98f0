import { quote } from "../../base/problem";
import { error } from "../../base/rule";
import { checkCount, checkFormat, checkRange, checkUnique, checkUnset, type Format } from "../field-checks";
import { ecsApi, ecsGuide, observed } from "../sources";
import { isFargateProvider, type ServiceRule } from "./service";

const PROVIDER_NAME: Format = {
  pattern: /^(arn:.*|(?!aws|ecs|fargate)[\w-]{1,255})$/i,
  description:
    'FARGATE, FARGATE_SPOT, or up to 255 letters, digits, hyphens and underscores that do not start with "aws", "ecs" or "fargate"',
};

export const CAPACITY_RULES: ServiceRule[] = [
  error(
    "launch-type",
    "A service has a launch type or a capacity provider strategy, and Managed Instances take the latter.",
    ecsApi("CreateService.launchType"),
    ({ request }, report) => {
      const launchType = request.at("launchType");
      if (launchType.value === "MANAGED_INSTANCES") {
        checkUnset(report, launchType, "Managed Instances are chosen by capacityProviderStrategy alone. Remove it.");
      } else if (launchType.isSet) {
        checkUnset(
          report,
          request.at("capacityProviderStrategy"),
          `so is launchType (${launchType.value}). Keep one of them.`,
        );
      }
    },
  ),
  error(
    "launch-compatibility",
    "The task definition can run where the service puts it.",
    ecsApi("RegisterTaskDefinition.requiresCompatibilities, networkMode"),
    ({ request, task, fargateBy }, report) => {
      if (request.at("launchType").value === "EXTERNAL" && task.networkMode === "awsvpc") {
        report(
          request.at("launchType"),
          'is "EXTERNAL", but the task uses awsvpc. Use the bridge or host network mode.',
        );
      }
      // If the task definition lists FARGATE, the Fargate rules report its faults, and this rule need not.
      const listed = task.request.at("requiresCompatibilities");
      if (!fargateBy || listed.isHidden || task.runsOn.has("FARGATE") || task.runsOn.has(undefined)) return;
      if (
        (task.networkMode ?? "awsvpc") !== "awsvpc" ||
        task.request.at("cpu").isEmpty ||
        task.request.at("memory").isEmpty
      ) {
        report(
          fargateBy,
          "asks for Fargate, but the task definition is not made for it. Give it awsvpc, cpu and memory, or run it on EC2.",
        );
      }
    },
  ),
  error(
    "external-service",
    "A service on external instances has no load balancer, service discovery or Service Connect.",
    ecsGuide("external instances"),
    ({ request }, report) => {
      if (request.at("launchType").value !== "EXTERNAL") return;
      const why = "external instances do not support it. Remove it, or run the service on EC2 or Fargate.";
      checkUnset(report, request.at("loadBalancers"), why);
      checkUnset(report, request.at("serviceRegistries"), why);
      checkUnset(report, request.at("serviceConnectConfiguration").at("enabled"), why);
    },
  ),
  error(
    "capacity-providers",
    "A strategy names at most 20 valid capacity providers, each once.",
    ecsApi("CreateService.capacityProviderStrategy, CreateCapacityProvider.name"),
    ({ request }, report) => {
      const strategy = request.at("capacityProviderStrategy");
      const names = strategy.items.map((item) => item.at("capacityProvider"));
      checkCount(report, strategy, 20, "capacity providers");
      checkUnique(report, names, "List each provider once.");
      for (const name of names) if (!isFargateProvider(name.value)) checkFormat(report, name, PROVIDER_NAME);
    },
  ),
  error(
    "capacity-mix",
    "A strategy does not mix Fargate with other capacity providers.",
    "terraform-aws-modules/terraform-aws-ecs#68",
    ({ request }, report) => {
      const strategy = request.at("capacityProviderStrategy");
      const names = strategy.items.map((item) => item.at("capacityProvider").value);
      const other = names.find((name) => name && !isFargateProvider(name));
      if (other && names.some(isFargateProvider)) {
        report(strategy, `mixes Fargate with ${quote(other)}. Use one kind of provider, or two services.`);
      }
    },
  ),
  error(
    "windows-on-spot",
    "A Windows task does not run on Fargate Spot.",
    ecsGuide("Windows containers on Fargate"),
    ({ request, task }, report) => {
      for (const item of task.isWindows ? request.at("capacityProviderStrategy").items : []) {
        const name = item.at("capacityProvider");
        if (name.value === "FARGATE_SPOT") checkUnset(report, name, "Fargate Spot runs no Windows tasks. Use FARGATE.");
      }
    },
  ),
  error(
    "capacity-weight",
    "Weights are 0 to 1000, and one is above the default of 0.",
    `${observed("ecs-svc-capacity-provider-zero-weight")}; terraform-aws-modules/terraform-aws-ecs#27`,
    ({ request }, report) => {
      const strategy = request.at("capacityProviderStrategy");
      const weights = strategy.items.map((item) => item.at("weight"));
      for (const weight of weights) checkRange(report, weight, 0, 1000);
      // The reference demands a weight only of several providers, but ECS refuses a lone one without it too.
      if (weights.length > 0 && weights.every((weight) => weight.or(0) === 0)) {
        report(strategy, "has no weight above 0, so no provider takes tasks. Give one a weight of 1 or more.");
      }
    },
  ),
  error(
    "capacity-base",
    "One provider at most has a base, of up to 100000.",
    ecsApi("CapacityProviderStrategyItem.base"),
    ({ request }, report) => {
      const bases = request.at("capacityProviderStrategy").items.map((item) => item.at("base"));
      for (const base of bases) checkRange(report, base, 0, 100_000);
      for (const extra of bases.filter((base) => (base.value ?? 0) > 0).slice(1)) {
        checkUnset(report, extra, "an earlier provider has a base too. Keep one.");
      }
    },
  ),
];
