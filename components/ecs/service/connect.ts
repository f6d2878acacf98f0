import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { shapeProblems } from "../../base/shape";
import { isDeferred, isPlainObject, UNKNOWN } from "../../base/unknown";
import { regionOf } from "../../core/lookups";
import { formerNames } from "../../core/renames";
import type { Scope } from "../../core/scope";
import type { ClusterTaskPlan } from "../task/launch";
import { ownGroupOptions } from "../task/logs";
import type { EcsTask } from "../task/task";
import { sortedEntries } from "../values";
import { connectRefShape, type EcsConnectPort, type EcsConnectRef, type EcsServiceArgs } from "./args";
import { mappedPorts } from "./bindings";

/** One port that a service serves, in the API's words. */
export interface ServedPort extends Pick<EcsConnectPort, "ingressPortOverride" | "timeout"> {
  portName: string;
  discoveryName: pulumi.Input<string>;
  clientAliases: { dnsName: pulumi.Input<string>; port: pulumi.Input<number> }[];
}

/** A service's part in Service Connect. */
export interface ConnectPlan {
  namespace?: pulumi.Input<string>;
  services: ServedPort[];
  /** What its proxy listens on, by port name. */
  ports: EcsConnectRef["ports"];
  servers: EcsConnectRef[];
  /** The ECS services of those servers that are in this stack. */
  dependsOn: pulumi.Resource[];
  problems: Problem[];
}

function serverProblems(path: string, server: object): Problem[] {
  if (isDeferred(server)) {
    return [
      {
        path,
        message: "is an Output, but it decides which rules exist. Read it with `await stack.requireOutputValue(…)`.",
      },
    ];
  }
  if (!("connectRef" in server) && isPlainObject(server)) return shapeProblems(connectRefShape, server, path);
  if ((server as { connectRef?: unknown }).connectRef) return [];
  return [
    {
      path,
      message: 'is not a Service Connect server. Give an EcsService with serviceConnect.ports, in "awsvpc" mode.',
    },
  ];
}

/** Decides what `serviceConnect` means. Its `servers` are only those that could be read. */
export function planConnect(
  name: string,
  { serviceConnect }: EcsServiceArgs,
  plan: ClusterTaskPlan,
): ConnectPlan | undefined {
  if (serviceConnect === undefined) return undefined;
  const { namespace = plan.cluster.namespaceArn, connectsTo = [] } = serviceConnect;
  const connect: ConnectPlan = { namespace, services: [], ports: {}, servers: [], dependsOn: [], problems: [] };
  const fault = (field: string, message: string): void => {
    connect.problems.push({ path: `serviceConnect.${field}`, message });
  };
  if (namespace === undefined) fault("namespace", "is required, because the cluster has no Service Connect namespace.");
  if (connectsTo.length > 0 && plan.request.networkMode !== "awsvpc") {
    fault(
      "connectsTo",
      `needs the network mode "awsvpc". Otherwise remove it, and admit the hosts in the server's ingress.`,
    );
  }

  const host = name
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, "-")
    .replace(/^-+/, "");
  for (const [portName, { dnsName = host, port, discoveryName, ...rest }] of sortedEntries(serviceConnect.ports)) {
    const mapped = mappedPorts(plan).find((mapping) => mapping.name === portName);
    // The rules report a name that no mapping has.
    const containerPort = mapped?.containerPort ?? (UNKNOWN as never);
    if (mapped === undefined && mappedPorts(plan).some((mapping) => isDeferred(mapping.name))) {
      fault(
        pathTo("ports", portName),
        "cannot be matched with a port mapping whose name is an Output. Make that name plain.",
      );
    }
    connect.services.push({
      portName,
      discoveryName: discoveryName ?? `${host}-${portName}`,
      clientAliases: [{ dnsName, port: port ?? containerPort }],
      ...rest,
    });
    connect.ports = { ...connect.ports, [portName]: rest.ingressPortOverride ?? containerPort };
  }

  for (const [index, server] of connectsTo.entries()) {
    const problems = serverProblems(pathTo("serviceConnect.connectsTo", index), server);
    connect.problems.push(...problems);
    if (problems.length > 0) continue;
    const ref = ("connectRef" in server ? server.connectRef : server) as EcsConnectRef;
    if (connect.servers.some((other) => other.name === ref.name)) {
      fault(`connectsTo[${index}]`, `is a second server named "${ref.name}". Remove it, or give its ref another name.`);
    }
    connect.servers.push(ref);
    if ("service" in server && pulumi.Resource.isInstance(server.service)) connect.dependsOn.push(server.service);
  }
  return connect;
}

/** The former names of the servers of this stack. They are kept off the refs, which are exported. */
const renamed = new WeakMap<EcsConnectRef, pulumi.Output<string>[]>();

/** What the clients of a service take, if it serves ports from a security group of its own. */
export function connectRefOf(scope: Scope, { services, ports }: ConnectPlan, task: EcsTask): EcsConnectRef | undefined {
  if (services.length === 0 || task.securityGroup === undefined) return undefined;
  const ref = { name: scope.name, securityGroupId: task.securityGroup.id, ports };
  renamed.set(ref, formerNames(scope.resource));
  return ref;
}

/**
 * What stands for a server in the names of its clients' rules, now and before. EC2 refuses a second rule like one that it
 * has, so a rule must outlast a rename. Another stack's aliases cannot be seen, but there the group's id is plain.
 */
function keysOf(server: EcsConnectRef): { key: string; formerKeys: pulumi.Input<string>[] } {
  if (typeof server.securityGroupId === "string") return { key: server.securityGroupId, formerKeys: [server.name] };
  return { key: server.name, formerKeys: renamed.get(server) ?? [] };
}

/** Admits the task to each port of each server that it calls. */
export function admitToServers(
  scope: Scope,
  { transform }: EcsServiceArgs,
  { servers }: ConnectPlan,
  task: EcsTask,
): aws.vpc.SecurityGroupIngressRule[] {
  return servers.flatMap((server) => {
    const { key, formerKeys } = keysOf(server);
    return sortedEntries(server.ports).map(([portName, port]) => {
      // Named by port, so that the rule for a server's old port stays while it rolls out a new one.
      const end = typeof port === "number" ? port : portName;
      const args = {
        securityGroupId: server.securityGroupId,
        referencedSecurityGroupId: task.securityGroup?.id,
        ipProtocol: "tcp",
        fromPort: port,
        toPort: port,
        tags: scope.tags,
      };
      return scope.create(aws.vpc.SecurityGroupIngressRule, `to-${key}-${end}`, args, {
        override: transform?.connectIngress,
        aliases: scope.aliasesOf(formerKeys.map((former) => pulumi.interpolate`to-${former}-${end}`)),
      });
    });
  });
}

/** The service's arguments for Service Connect. The proxy logs to the task's group. */
export function connectArgs(
  scope: Scope,
  { namespace, services, servers }: ConnectPlan,
  { logGroup }: EcsTask,
): Partial<aws.ecs.ServiceArgs> {
  const called = servers.flatMap(({ name, ports }) => Object.keys(ports).map((port) => `${name}:${port}`));
  return {
    serviceConnectConfiguration: {
      enabled: true,
      namespace,
      services: services.map(({ clientAliases, ...service }) => ({ ...service, clientAlias: clientAliases })),
      logConfiguration: logGroup && {
        logDriver: "awslogs",
        options: ownGroupOptions("service-connect", logGroup.name, regionOf(scope)),
      },
    },
    // A running task never learns of an endpoint that was added after its deployment.
    ...(called.length > 0 && { triggers: { connectsTo: called.sort().join(",") } }),
  };
}
