// The `@pulumi/docker` provider that reaches a host's engine the way Longshore's own resources do.
import type * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import type { Override } from "../core/overrides";
import type { Scope } from "../core/scope";
import { dockerSdk } from "../core/sdks";
import { type Connection, connectionProblems, parseAddress, transportOf } from "../provider/connection";
import { keyFolder, keyOptions, knownHostsOptions, optionArguments, SSH_OPTIONS } from "../provider/engine/ssh-options";
import { type DynamicProvider, dynamicProviderFor, internalResource } from "../provider/stub";
import { connectionOf, type Host, type HostConnection } from "./connection";
import { ownerOf } from "./resource";

/** The providers with which a component makes containers on a host. */
export interface EngineAccess {
  provider: docker.Provider;
  /** For Longshore's own resources, if they cannot inherit one. */
  dynamicProvider?: DynamicProvider;
  /** Keeps the provider able to log in while `containers` are deleted. Call it once for a scope. */
  keepKeyForDeletes(scope: Scope, containers: readonly pulumi.Resource[]): void;
}

const SshKeyFile = internalResource("SshKeyFile");

class EngineReady extends internalResource("EngineReady") {
  declare readonly address: pulumi.Output<string>;
}

/** What a host's Docker provider waits for. */
export interface EngineReadiness extends Pick<EngineAccess, "dynamicProvider"> {
  ready: pulumi.Output<string>;
}

/** Makes the child that waits for the engine, if `waits`. It also passes the host's current keys to later deletes. */
export function createEngineReady(scope: Scope, { connection }: Host, waits: boolean): EngineReadiness {
  const dynamicProvider = dynamicProviderFor(scope, "dynamic");
  const args = {
    host: connectionOf(connection),
    owner: ownerOf(scope.resource.urn),
    address: connection.address,
    waits,
    isPreview: pulumi.runtime.isDryRun(),
  };
  return { ready: scope.create(EngineReady, "engine", args, { provider: dynamicProvider }).address, dynamicProvider };
}

/** Tells the policy pack how the engine is reached, which the provider does not show while it waits for a host. */
export function stateTransport(scope: Scope, { address, ssh, tls }: HostConnection): void {
  const transport = transportOf(address) ?? (tls && "tcp") ?? (ssh && "ssh");
  if (transport) scope.state({ engine: { transport, tls: tls !== undefined } });
}

/** The provider needs a port, and takes TLS from its keys. */
function withPort(address: string, hasTls: boolean): string {
  const parts = parseAddress(address);
  if (parts?.transport !== "tcp" || parts.port !== undefined) return address;
  return `${address.replace(/\/$/, "")}:${hasTls ? 2376 : 2375}`;
}

/**
 * The options for the Docker provider's ssh, which must work when no program runs to write files. `KnownHostsCommand`
 * prints the known hosts. It runs before the login, so it also waits for the key file, which a refresh writes in
 * parallel.
 */
function sshArguments(knownHosts: string | undefined, keyOwner: string | undefined): string[] {
  const key = keyOwner && `${keyFolder("%i", keyOwner)}/key`;
  const steps = [
    key && `n=0; until [ -e ${key} ] || [ $n = 150 ]; do sleep 0.2; n=$((n+1)); done`,
    knownHosts && `echo ${Buffer.from(`${knownHosts}\n`).toString("base64")} | base64 -d`,
  ].filter(Boolean);
  return optionArguments([
    ...SSH_OPTIONS,
    ...(key ? keyOptions(key) : []),
    ...(knownHosts ? knownHostsOptions("/dev/null") : []),
    ...(steps.length > 0 ? [`KnownHostsCommand=/bin/sh -c "${steps.join("; ")}"`] : []),
  ]);
}

function providerArgs(
  { address, ssh, tls }: HostConnection,
  { ready }: EngineReadiness,
  keyOwner?: Promise<string>,
): docker.ProviderArgs {
  const host = pulumi.output(address);
  return {
    host: pulumi.all([host, ready]).apply(([known]) => withPort(known, tls !== undefined)),
    // Left unset, each is taken from a DOCKER_* variable, and a context even wins over `host`.
    context: "",
    certPath: "",
    caMaterial: tls?.ca ?? "",
    certMaterial: tls?.cert ?? "",
    keyMaterial: tls?.key ?? "",
    sshOpts: pulumi
      .all([host, ssh?.knownHosts, keyOwner])
      .apply(([known, knownHosts, owner]) => (known.startsWith("ssh://") ? sshArguments(knownHosts, owner) : [])),
    // A refresh or destroy configures providers first of all, when the key is not written yet.
    disableDockerDaemonCheck: true,
  };
}

/** Makes the Docker provider of `host` as a child of `scope`. */
export function createEngineAccess(
  scope: Scope,
  readiness: EngineReadiness,
  host: Host,
  override?: Override<docker.ProviderArgs>,
): EngineAccess {
  const connection = connectionOf(host.connection);
  const privateKey = connection.ssh?.privateKey;
  const key = privateKey === undefined ? undefined : { privateKey, owner: ownerOf(scope.resource.urn) };
  const { dynamicProvider } = readiness;
  const dependsOn = key && scope.create(SshKeyFile, "key", key, { provider: dynamicProvider });
  const args = providerArgs(connection, readiness, key?.owner);
  return {
    dynamicProvider,
    provider: scope.create(dockerSdk().Provider, "docker", args, { override, dependsOn }),
    // Deletes run in the reverse of this order, so this one writes the key before any container goes.
    keepKeyForDeletes(user, containers) {
      if (key && containers.length > 0)
        user.create(SshKeyFile, "key-for-delete", key, { dependsOn: [...containers], provider: dynamicProvider });
    },
  };
}

/** Checks the connection of a host that may not be a `DockerHost`, and makes a Docker provider for it. */
export function connectToEngine(
  scope: Scope,
  host: Host,
  override: Override<docker.ProviderArgs> | undefined,
): EngineAccess {
  scope.check(host.connection as Connection, (connection) => connectionProblems(connection, "host.connection."));
  // An override may bring the TLS, and then the pack reads the provider itself.
  if (override === undefined) stateTransport(scope, host.connection);
  return createEngineAccess(scope, createEngineReady(scope, host, true), host, override);
}
