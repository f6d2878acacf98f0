import type { Input } from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { isUnknown, UNKNOWN } from "../../base/unknown";
import type { EcsContainerDefinition } from "../container/container";
import type { Compute } from "../placement/compute";
import type { EcsTaskArgs } from "./args";
import { isGranted } from "./request";

/** ECS's own default buffer is 10 MiB, and what overflows it is lost. */
const BUFFERING = { mode: "non-blocking", "max-buffer-size": "25m" };

type Options = Readonly<Record<string, Input<string>>>;

function awslogsOptions({ logConfiguration }: EcsContainerDefinition): Options | undefined {
  return logConfiguration?.logDriver === "awslogs" ? (logConfiguration.options ?? {}) : undefined;
}

/** The options that send a stream to the task's own group. */
export function ownGroupOptions(
  prefix: string,
  group: Input<string>,
  region: Input<string>,
  given: Options = {},
): Options {
  const buffering = given.mode === undefined ? BUFFERING : {};
  return { "awslogs-region": region, "awslogs-stream-prefix": prefix, ...buffering, ...given, "awslogs-group": group };
}

function withOptions(container: EcsContainerDefinition, options: Options): EcsContainerDefinition {
  return { ...container, logConfiguration: { ...container.logConfiguration, logDriver: "awslogs", options } };
}

/** A container with its default log options. The task's own group and the region are `UNKNOWN` until they are made. */
export function withLogs(
  container: EcsContainerDefinition,
  args: EcsTaskArgs,
  compute: Compute,
): EcsContainerDefinition {
  const given = container.logConfiguration ? awslogsOptions(container) : {};
  if (given === undefined || args.transform?.containers?.[container.name]?.logConfiguration === null) return container;
  const group = given["awslogs-group"];
  if (group === undefined || group === args.logs?.name) {
    return withOptions(container, ownGroupOptions(container.name, UNKNOWN, UNKNOWN, given));
  }
  return withOptions(container, {
    "awslogs-region": UNKNOWN,
    ...(compute.needsStreamPrefix && { "awslogs-stream-prefix": container.name }),
    // A named group may exist already, or be shared with other tasks, so it cannot be a resource of this one.
    // A name that is an Output comes from a resource that makes the group.
    ...(isGranted(args, "executionRole") && typeof group === "string" && { "awslogs-create-group": "true" }),
    ...given,
  });
}

/** Whether a container, after `withLogs`, writes to the task's own group. */
export function usesOwnGroup(container: EcsContainerDefinition): boolean {
  return awslogsOptions(container)?.["awslogs-group"] === UNKNOWN;
}

/** A container with what `withLogs` left open filled in. */
export function withLogTarget(
  container: EcsContainerDefinition,
  group: Input<string> | undefined,
  region: Input<string>,
): EcsContainerDefinition {
  const given = awslogsOptions(container);
  if (given === undefined) return container;
  return withOptions(container, {
    ...given,
    ...(group !== undefined && usesOwnGroup(container) && { "awslogs-group": group }),
    ...(given["awslogs-region"] === UNKNOWN && { "awslogs-region": region }),
  });
}

/** The regions that containers of the task's own group state, by path. The group is made in the provider's. */
export function statedRegions(path: string, containers: readonly EcsContainerDefinition[]): [string, Input<string>][] {
  return containers.flatMap((container, index): [string, Input<string>][] => {
    const region = awslogsOptions(container)?.["awslogs-region"];
    if (!usesOwnGroup(container) || region === undefined || region === UNKNOWN) return [];
    return [[pathTo(path, index, "logConfiguration", "options", "awslogs-region"), region]];
  });
}

/** Those of `statedRegions` in which the group will not be. */
export function regionProblems(stated: readonly [string, unknown][], own: unknown): Problem[] {
  return stated
    .filter(([, region]) => !isUnknown(region) && !isUnknown(own) && region !== own)
    .map(([path, region]) => ({
      path,
      message: `is "${region}", but the task's log group is made in ${own}. Remove it.`,
    }));
}

/** A log group that a container names, with its `awslogs-create-group`. */
export interface NamedGroup {
  path: string;
  group: string;
  create: unknown;
}

/** The groups, other than the task's own, that the containers at `path` name in plain text. */
export function namedGroups(path: string, containers: readonly EcsContainerDefinition[]): NamedGroup[] {
  return containers.flatMap((container, index) => {
    const { "awslogs-group": group, "awslogs-create-group": create } = awslogsOptions(container) ?? {};
    if (typeof group !== "string" || group === UNKNOWN) return [];
    return { path: pathTo(path, index, "logConfiguration", "options", "awslogs-group"), group, create };
  });
}
