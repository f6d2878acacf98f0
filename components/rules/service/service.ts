import type {
  CreateServiceRequest,
  DeploymentControllerType,
  PortMapping,
  RegisterTaskDefinitionRequest,
} from "@aws-sdk/client-ecs";
import type { Rule } from "../../base/rule";
import { type Field, Named } from "../field";
import { mappingsOf } from "../task/ports";
import { type Task, taskOf } from "../task/task";

/** A service, with what many rules ask of it. What is not known yet is undefined or false. */
export interface Service {
  request: Field<CreateServiceRequest>;
  /** Hidden throughout when no task definition was given. */
  task: Task;
  controller: DeploymentControllerType | undefined;
  isDaemon: boolean;
  isReplica: boolean;
  /** The field that puts it on Fargate, if one does. */
  fargateBy: Field<unknown> | undefined;
  /** Whether it certainly runs on instances. */
  isOnHosts: boolean;
  portsByName: Named<PortMapping>;
}

export type ServiceRule = Rule<Service>;

export const isFargateProvider = (name: string | undefined): boolean => name === "FARGATE" || name === "FARGATE_SPOT";

export function serviceOf(
  request: Field<CreateServiceRequest>,
  definition: Field<RegisterTaskDefinitionRequest>,
): Service {
  const [launchType, strategy] = [request.at("launchType"), request.at("capacityProviderStrategy")];
  const providers = strategy.items.map((item) => item.at("capacityProvider").value);
  const fargateBy =
    launchType.value === "FARGATE" ? launchType : providers.some(isFargateProvider) ? strategy : undefined;
  const hasOwnProviders = providers.length > 0 && providers.every((name) => name && !isFargateProvider(name));
  const task = taskOf(definition, fargateBy !== undefined);
  const mayHaveMorePorts =
    definition.at("containerDefinitions").isHidden ||
    task.containers.some((container) => container.at("portMappings").isHidden);
  return {
    request,
    task,
    controller: request.at("deploymentController").at("type").or("ECS"),
    isDaemon: request.at("schedulingStrategy").value === "DAEMON",
    isReplica: request.at("schedulingStrategy").or("REPLICA") === "REPLICA",
    fargateBy: fargateBy as Field<unknown> | undefined,
    isOnHosts: launchType.value === "EC2" || launchType.value === "EXTERNAL" || (launchType.isEmpty && hasOwnProviders),
    portsByName: new Named(task.containers.flatMap(mappingsOf), "name", mayHaveMorePorts),
  };
}
