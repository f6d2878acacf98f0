// The containers of an engine. Nothing here makes or removes one: `@pulumi/docker` owns them.
import type Docker from "dockerode";
import { DEFAULT_TIMEOUT_SECONDS, type Engine } from "./engine";
import { ignoreStatus } from "./errors";

export type Container = Docker.ContainerInspectInfo & { Config: { StopTimeout?: number } };

const NOT_MODIFIED = 304;

/** The containers that match `filters`, running or not. */
export function listContainers(
  engine: Engine,
  filters: Record<string, string[]> = {},
): Promise<Docker.ContainerInfo[]> {
  return engine.request("GET", "/containers/json", { query: { all: "1", filters: JSON.stringify(filters) } });
}

/** A container's own name. Those with a second slash are the aliases of links. */
export function nameOf({ Names, Id }: Docker.ContainerInfo): string {
  return Names?.find((name) => name.lastIndexOf("/") === 0)?.slice(1) ?? Id;
}

export function inspectContainer(engine: Engine, idOrName: string): Promise<Container | undefined> {
  return engine.request<Container>("GET", `/containers/${encodeURIComponent(idOrName)}/json`).catch(ignoreStatus(404));
}

export async function renameContainer(engine: Engine, id: string, name: string): Promise<void> {
  if ((await inspectContainer(engine, id))?.Name === `/${name}`) return;
  await engine.request("POST", `/containers/${id}/rename`, { query: { name } });
}

export async function startContainer(engine: Engine, id: string): Promise<void> {
  await engine.request("POST", `/containers/${id}/start`).catch(ignoreStatus(NOT_MODIFIED));
}

/** The request waits longer by the container's own stop timeout. */
export async function stopContainer(engine: Engine, { Id, Config }: Container): Promise<void> {
  const timeoutSeconds = DEFAULT_TIMEOUT_SECONDS + (Config.StopTimeout ?? 0);
  await engine.request("POST", `/containers/${Id}/stop`, { timeoutSeconds }).catch(ignoreStatus(NOT_MODIFIED, 404));
}

export async function setRestartPolicy(engine: Engine, id: string, policy: Docker.HostRestartPolicy): Promise<void> {
  await engine
    .request("POST", `/containers/${id}/update`, { body: { RestartPolicy: policy } })
    .catch(ignoreStatus(404));
}

/** Docker also says "running" of one that is paused, or that waits for its restart. */
export function isUp({ State }: Container): boolean {
  return State.Running && !State.Restarting && !State.Paused;
}

/** Whether it has exited with code 0, under a restart policy that leaves it stopped. */
export function hasFinished({ State, HostConfig }: Container): boolean {
  const mayEnd = ["no", "on-failure"].includes(HostConfig.RestartPolicy?.Name || "no");
  return mayEnd && State.Status === "exited" && State.ExitCode === 0;
}
