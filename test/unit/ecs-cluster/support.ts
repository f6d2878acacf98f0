import { EcsCluster } from "../../../components/ecs/cluster/cluster";
import { EcsTask } from "../../../components/ecs/task/task";
import type { Deployment } from "../support/deploy";

export const network = { vpcId: "vpc-1", privateSubnetIds: ["subnet-a", "subnet-b"] };
export const CLUSTER_ARN = "arn:aws:ecs:us-east-1:123456789012:cluster/legacy";
export const SECRET_ARN = "arn:aws:secretsmanager:us-east-1:123456789012:secret:key-AbCdEf";
export const WEB = { name: "web", image: "example.com/web:1" };

export const cluster = (args: any = {}, name = "apps") => new EcsCluster(name, { network, ...args });
export const withPool = (pool: any, args: any = {}) =>
  cluster({ pools: { general: { instanceTypes: ["m7i.large"], ...pool } }, ...args });
export const task = (on: any, args: any = {}) => new EcsTask("web", { cluster: on, containers: [WEB], ...args });

/** The containers of one task definition, by name. */
export function containersOf(deployment: Deployment, name: string): Record<string, any> {
  const containers = JSON.parse(deployment.one("TaskDefinition", name).inputs.containerDefinitions);
  return Object.fromEntries(containers.map((container: any) => [container.name, container]));
}

export const variablesOf = ({ environment = [] }: any) =>
  Object.fromEntries(environment.map(({ name, value }: any) => [name, value]));

export const userDataOf = (deployment: Deployment) =>
  Buffer.from(deployment.one("LaunchTemplate").inputs.userData, "base64").toString();
