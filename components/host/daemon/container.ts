// What a daemon and the Service Connect relay share: directories, then an image, then a container and its rollout.
import { randomBytes } from "node:crypto";
import type * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import { isDeferred, UNKNOWN } from "../../base/unknown";
import { applyOverride, type Override } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import { dockerSdk } from "../../core/sdks";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { type Connection, connectionProblems } from "../../provider/connection";
import { ProvidedResource } from "../../provider/stub";
import { connectionOf, type Host } from "../connection";
import { createEngineAccess, createEngineReady, type EngineAccess, stateTransport } from "../engine-access";
import { HostDirectory, type HostDirectoryArgs } from "../host-directory";
import { idOf } from "../identity";
import type { ImageTarArgs } from "../image-tar";
import { type DirectorySpec, isVolatile } from "./mounts";
import { ENGINE_ADJUSTED, renderContainer, SHORTEST_WAIT } from "./render";

/** Overrides of the children that run a container on a Docker host. */
export interface HostContainerTransform {
  /** The Docker provider, which takes `registryAuth`. Under a `DockerHost` it is the host's. Default: no change. */
  provider?: Override<docker.ProviderArgs>;
  /** Each directory. Default: no change. */
  directory?: Override<HostDirectoryArgs>;
  /** The load of an archive. Default: no change. */
  imageTar?: Override<ImageTarArgs>;
  /** The container. Default: no change. */
  container?: Override<docker.ContainerArgs>;
}

/** For a component's `transformShape`. */
export const CONTAINER_CHILDREN: Record<keyof HostContainerTransform, true> = {
  provider: true,
  directory: true,
  imageTar: true,
  container: true,
};

/** Checks the way to a host that may not be a `DockerHost`, and makes a Docker provider for it. */
export function reachEngine(
  scope: Scope,
  host: Host,
  override: Override<docker.ProviderArgs> | undefined,
): EngineAccess {
  scope.check(host.connection as Connection, (connection) => connectionProblems(connection, "host.connection."));
  // An override may bring the TLS, and then the pack reads the provider itself.
  if (override === undefined) stateTransport(scope, host.connection);
  return createEngineAccess(scope, createEngineReady(scope, host, true), host, override);
}

/** Makes the directories, each of which comes back after a reboot. */
export function createDirectories(
  scope: Scope,
  host: Host,
  specs: readonly DirectorySpec[],
  override: Override<HostDirectoryArgs> | undefined,
): HostDirectory[] {
  return specs.map(({ role, path, owner, mode }) => {
    const args = { host, path, ...owner, mode, manage: owner !== undefined, recreateAtBoot: isVolatile(path) };
    return scope.create(HostDirectory, role, args, { override });
  });
}

/** A container to make. */
export interface ContainerSpec {
  name: string;
  /** With every bind, a source for each volume, and its references filled in. */
  settings: EffectiveSettings<"docker">;
  /** The provider would not notice that a tag has moved. */
  imageId: pulumi.Input<string>;
  host: Host;
  access: EngineAccess;
  directories: HostDirectory[];
  override: Override<docker.ContainerArgs> | undefined;
}

/** A container, and what starts it. */
export interface RunningContainer {
  container: docker.Container;
  /** Absent if an override takes charge of how the container runs. */
  rollout?: pulumi.CustomResource;
}

class Rollout extends ProvidedResource {
  declare readonly name: pulumi.Output<string>;

  constructor(name: string, args: pulumi.Inputs, opts?: pulumi.CustomResourceOptions) {
    super("Rollout", name, args, opts);
  }
}

class Fallback extends ProvidedResource {
  constructor(name: string, args: pulumi.Inputs, opts?: pulumi.CustomResourceOptions) {
    super("Fallback", name, args, opts);
  }
}

/** How long a container with no health check has to begin a run that lasts. */
const DEFAULT_WAIT_SECONDS = 30;
const LIFECYCLE_FIELDS = ["start", "mustRun", "attach", "rm"] as const;

async function secretVariablesOf({ secrets, environment }: EffectiveSettings<"docker">): Promise<string[]> {
  const deferred = Object.entries(environment).filter(([, value]) => isDeferred(value));
  const marks = await Promise.all(deferred.map(([, value]) => pulumi.isSecret(pulumi.output(value))));
  return [...Object.keys(secrets), ...deferred.filter((_, index) => marks[index]).map(([name]) => name)];
}

/** The name of a container until its rollout. Several may be waiting, as an update can fail before it gets that far. */
function waitingName(name: docker.ContainerArgs["name"]): pulumi.Input<string> {
  return pulumi.runtime.isDryRun() ? UNKNOWN : pulumi.interpolate`${name}-next-${randomBytes(4).toString("hex")}`;
}

/**
 * Makes the container, as the child with the component's own name. A new one is made beside the one that runs and is
 * left to its rollout to start, so that there is always one to go back to.
 */
export function createContainer(scope: Scope, spec: ContainerSpec): RunningContainer {
  const { settings, imageId, host, access, directories, override } = spec;
  const { Container } = dockerSdk();
  const rendered = { ...renderContainer(spec.name, settings, host.connection.root), image: imageId };
  const args = applyOverride<docker.ContainerArgs>(rendered, override);
  const ignoreChanges = ENGINE_ADJUSTED.filter((field) => override?.args?.[field] === undefined);
  const opts = { override: { opts: override?.opts }, provider: access.provider, dependsOn: directories, ignoreChanges };
  if (LIFECYCLE_FIELDS.some((field) => args[field] !== undefined)) {
    // Its name, ports and sockets are the host's only ones.
    return { container: scope.create(Container, "", args, { ...opts, deleteBeforeReplace: true }) };
  }

  const { name = spec.name, wait, waitTimeout, ...containerArgs } = args;
  const container = scope.create(
    Container,
    "",
    { ...containerArgs, name: waitingName(name), start: false, mustRun: false },
    { ...opts, deleteBeforeReplace: false, ignoreChanges: [...ignoreChanges, "name"] },
  );
  const rolloutArgs = {
    host: connectionOf(host.connection),
    // Unlike a URN, the id of a provider is in no other stack, even one that takes this stack's old name.
    owner: idOf(access.provider, spec.name),
    containerId: container.id,
    name,
    restart: containerArgs.restart,
    maxRetryCount: containerArgs.maxRetryCount,
    awaitsHealth: wait ?? false,
    waitSeconds: waitTimeout ?? (wait ? SHORTEST_WAIT : (settings.waitSeconds ?? DEFAULT_WAIT_SECONDS)),
    secretVariables: secretVariablesOf(settings),
  };
  const rollout = scope.create(Rollout, "rollout", rolloutArgs, { provider: access.dynamicProvider });
  scope.create(Fallback, "fallback", { containerId: container.id }, { provider: access.dynamicProvider });
  // Whatever refers to the container by name needs the name that it runs under.
  return { container: Object.assign(container, { name: rollout.name }), rollout };
}
