// All that is decided about a task before anything is made, so that a service can be checked whole.
import * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import { shapeProblems } from "../../base/shape";
import { suggestion } from "../../base/spelling";
import { isDeferred } from "../../base/unknown";
import { derive } from "../../core/derive";
import { regionOf } from "../../core/lookups";
import { applyOverride } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import type { Covered } from "../../daemon/coverage";
import { checkService, checkTaskDefinition } from "../../rules/check";
import { containerShape, type EcsContainer, type EcsContainerDefinition } from "../container/container";
import { type ClusterDescription, describeCluster } from "../placement/description";
import { checkFit } from "../placement/fit-rules";
import { bottlerocketFeature, collectsEverywhere, HOST_LOG_FILES } from "../placement/host-rules";
import type { SidecarNeeds } from "../sidecars/log-groups";
import { addSidecars } from "../sidecars/sidecars";
import { ineffective } from "../values";
import type { EcsTaskArgs } from "./args";
import { namedGroups, regionProblems, statedRegions, usesOwnGroup, withLogs } from "./logs";
import { type Origins, overriddenFields, taskPath } from "./paths";
import { type Capacity, capacityOf, capacityProblems, hostCoverage, networkProblems, poolsFor } from "./placement";
import {
  containersPath,
  definitionOf,
  type EcsTaskRequest,
  givenContainers,
  sourceProblems,
  statedRequest,
} from "./request";
import { isGranted, roleProblems } from "./roles";
import { NAMED_GROUP_RULES, taskSizeRaised } from "./rules";
import { fargateSizeOf, type Sizing } from "./size";
import { volumeDefinitions, volumeProblems } from "./volumes";

/** A task, decided but not made. */
export interface TaskPlan extends Origins, SidecarNeeds {
  args: EcsTaskArgs;
  cluster?: ClusterDescription;
  capacity: Capacity;
  covered: Covered;
  /** Whether ECS Exec is on. */
  exec: boolean;
  /** What is wrong so far. `checkPlan` reports it with all else. */
  problems: readonly Problem[];
}

type Accompanied = Pick<TaskPlan, "request" | "covered" | "sidecars"> & {
  volumes?: string[];
  needsOf?(containers: readonly EcsContainerDefinition[]): SidecarNeeds;
};

function defaultFamily(name: string): string {
  return `${pulumi.getProject()}-${pulumi.getStack()}-${name}`.replace(/[^\w-]/g, "-").slice(-255);
}

function withSidecars(
  scope: Scope,
  args: EcsTaskArgs,
  request: EcsTaskRequest,
  cluster?: ClusterDescription,
): Accompanied {
  const target = { kind: "ecsFargate", name: scope.name } as const;
  const added = addSidecars(scope, {
    target,
    cluster,
    daemons: args.daemons ?? [],
    skipDaemons: args.skipDaemons,
    service: scope.name,
    os: request.runtimePlatform?.operatingSystemFamily,
    containers: [...request.containerDefinitions],
    volumes: volumeDefinitions(args, request.containerDefinitions).map((volume) => volume.name),
    pidMode: request.pidMode as EcsTaskArgs["pidMode"],
    containersPath: containersPath(args),
    transform: args.transform,
  });
  return {
    request: { ...request, containerDefinitions: added.containers, pidMode: added.pidMode as EcsTaskArgs["pidMode"] },
    covered: { daemons: added.daemons, targets: [target], coverage: added.coverage },
    sidecars: added.sidecars,
    needsOf: added.needsOf,
    volumes: added.volumes,
  };
}

function onHosts(
  { logs, transform }: EcsTaskArgs,
  request: EcsTaskRequest,
  capacity: Capacity,
  cluster?: ClusterDescription,
): Accompanied {
  // Settings of the task's own log group are a wish to use it.
  const isCollected = logs === undefined && collectsEverywhere(cluster?.daemons ?? [], poolsFor(capacity, cluster));
  const containerDefinitions = request.containerDefinitions.map((container) =>
    isCollected && !container.logConfiguration && !transform?.containers?.[container.name]?.logConfiguration?.logDriver
      ? { ...container, logConfiguration: HOST_LOG_FILES }
      : container,
  );
  const covered = hostCoverage(capacity, cluster);
  return { request: { ...request, containerDefinitions }, covered, sidecars: {} };
}

function withOverrides(
  scope: Scope,
  { transform }: EcsTaskArgs,
  containers: readonly EcsContainerDefinition[],
): EcsContainerDefinition[] {
  const patches = new Map(Object.entries(transform?.containers ?? {}));
  const names = containers.map((container) => container.name);
  scope.report(
    [...patches.keys()]
      .filter((name) => !names.includes(name))
      .map((name) => ({
        path: pathTo("transform.containers", name),
        message: `is not a container of the task. ${suggestion(name, names)}`,
      })),
  );
  return containers.map((container) => {
    const patch = patches.get(container.name);
    if (patch === undefined) return container;
    // A patch of the log options alone is meant for the default driver.
    const logs = patch.logConfiguration &&
      !container.logConfiguration && { logConfiguration: { logDriver: "awslogs" } };
    const patched = applyOverride({ ...container, ...logs } as EcsContainerDefinition, { args: patch });
    scope.report(shapeProblems(containerShape, patched, pathTo("transform.containers", container.name)));
    return definitionOf(patched as EcsContainer);
  });
}

function withFargateSize(scope: Scope, args: EcsTaskArgs, request: EcsTaskRequest): EcsTaskRequest {
  const shares = request.containerDefinitions.map(({ cpu, memory, memoryReservation }) => ({
    cpu,
    memory: memory ?? memoryReservation,
  }));
  const own = givenContainers(args).length;
  const sizing = {
    cpu: request.cpu,
    memory: request.memory,
    os: request.runtimePlatform?.operatingSystemFamily,
    application: shares.slice(0, own),
    sidecars: shares.slice(own),
    canGrow: args.cpu === undefined && args.memory === undefined,
  };
  const size = derive(sizing, (known) => {
    const given = fargateSizeOf(known as Sizing);
    scope.report(run([taskSizeRaised], { stated: known, given }));
    return given;
  });
  // An Output lifts its fields, so this reads either kind.
  const { cpu, memory } = (isDeferred(size) ? pulumi.output(size) : size) as Record<
    "cpu" | "memory",
    pulumi.Input<string>
  >;
  return { ...request, cpu, memory };
}

/** Decides a task. `checkPlan` must pass before it is made. */
export function planTask(scope: Scope, args: EcsTaskArgs, { isService = false, connects = false } = {}): TaskPlan {
  const cluster = args.cluster && describeCluster(scope, args.cluster);
  scope.report([...sourceProblems(args), ...capacityProblems(args, cluster)]);
  const capacity = capacityOf(args, cluster);
  const isFargate = capacity.launchType === "FARGATE";

  const stated = statedRequest(args, capacity.launchType, { family: defaultFamily(scope.name), connects });
  const { volumes, needsOf, ...accompanied }: Accompanied = isFargate
    ? withSidecars(scope, args, stated, cluster)
    : onHosts(args, stated, capacity, cluster);
  const logDefaults = {
    ownName: args.logs?.name,
    canCreate: isGranted(stated.executionRoleArn, args.executionRole),
    isFargate,
  };
  const containers = withOverrides(scope, args, accompanied.request.containerDefinitions).map((container) =>
    args.transform?.containers?.[container.name]?.logConfiguration === null
      ? container
      : withLogs(container, logDefaults),
  );
  const unsized = {
    ...accompanied.request,
    containerDefinitions: containers,
    volumes: volumeDefinitions(args, containers, volumes),
  };
  const request = isFargate ? withFargateSize(scope, args, unsized) : unsized;

  const needs = needsOf?.(containers) ?? { daemonStatements: [], retained: {} };

  const systems = poolsFor(capacity, cluster).map((pool) => cluster?.pools[pool]?.os);
  const groups = namedGroups(containersPath(args), containers.slice(0, givenContainers(args).length));
  const problems = [
    ...volumeProblems(args, containers, isService),
    ...networkProblems(args, request.networkMode, capacity, cluster),
    ...run([bottlerocketFeature], { systems, task: request, usesServiceConnect: connects }),
    ...groups.flatMap((group) => run(NAMED_GROUP_RULES, { ...group, executionRole: args.executionRole })),
    ...roleProblems({ args, ...accompanied, ...needs, request }),
    ...ineffective(
      { logs: !containers.some(usesOwnGroup) && args.logs },
      "because no container writes to the task's log group. Remove it, or give it the name that a container uses.",
    ),
  ];
  return {
    args,
    cluster,
    capacity,
    ...accompanied,
    ...needs,
    request,
    exec: args.exec ?? cluster?.exec !== undefined,
    problems,
  };
}

/** The service or schedule that runs a task. */
export interface Runner<Settings> {
  /** It, as the input of `CreateService`. */
  request: object;
  /** The user's own path for a path in `request`. */
  pathOf(path: string): string;
  /** What the request does not show. It may hold `Output`s. */
  settings: Settings;
  /** What is wrong with those. */
  check(settings: Settings): readonly Problem[];
}

/** Runs the preflight rules on a task and on what runs it, with the user's own paths, and then sees whether it fits. */
export function checkPlan<Settings>(scope: Scope, plan: TaskPlan, runner?: Runner<Settings>): void {
  const pathOf = (path: string): string => {
    if (runner === undefined) return taskPath(plan, path);
    const [, root, rest = ""] = /^(\w+)\.?(.*)$/s.exec(path) ?? [];
    return root === "service" ? runner.pathOf(rest) : taskPath(plan, rest);
  };
  const request = applyOverride(plan.request, { args: overriddenFields(plan.args) });
  // An empty list of tags, as in a described task definition, is never sent.
  const tags = request.tags?.length === 0 ? undefined : request.tags;
  const values = { task: { ...request, tags }, service: runner?.request, settings: runner?.settings };
  scope.check(values, ({ task, service, settings }) => [
    ...plan.problems,
    ...(runner?.check(settings as Settings) ?? []),
    ...(runner ? checkService(service, task) : checkTaskDefinition(task)).map((finding) => ({
      ...finding,
      path: pathOf(finding.path),
    })),
  ]);
  const regions = statedRegions(containersPath(plan.args), request.containerDefinitions);
  if (regions.length > 0)
    scope.check({ regions, own: regionOf(scope) }, (known) => regionProblems(known.regions, known.own));
  const { cluster, capacity } = plan;
  if (cluster && capacity.launchType === "EC2") checkFit(scope, cluster, capacity.pool?.name, request);
}
