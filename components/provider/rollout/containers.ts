// What a rollout does to containers. It never makes or removes one: `@pulumi/docker` owns them.
import type Docker from "dockerode";
import { type Engine, unless } from "../engine";

export type Container = Docker.ContainerInspectInfo;

const ALREADY_SO = 304;
const REQUEST_SECONDS = 300;

/** Only a 404 is absence. */
export function inspectContainer(engine: Engine, idOrName: string): Promise<Container | undefined> {
  return engine.request<Container>("GET", `/containers/${encodeURIComponent(idOrName)}/json`).catch(unless(404));
}

export async function renameContainer(engine: Engine, id: string, name: string): Promise<void> {
  if ((await inspectContainer(engine, id))?.Name === `/${name}`) return;
  await engine.request("POST", `/containers/${id}/rename`, { query: { name } });
}

export async function startContainer(engine: Engine, id: string): Promise<void> {
  await engine.request("POST", `/containers/${id}/start`).catch(unless(ALREADY_SO));
}

/** The container gets its own stop timeout. */
export async function stopContainer(engine: Engine, { Id, Config }: Container): Promise<void> {
  const timeoutSeconds = REQUEST_SECONDS + ((Config as { StopTimeout?: number }).StopTimeout ?? 0);
  await engine.request("POST", `/containers/${Id}/stop`, { timeoutSeconds }).catch(unless(ALREADY_SO, 404));
}

export async function setRestartPolicy(engine: Engine, id: string, policy: Docker.HostRestartPolicy): Promise<void> {
  await engine.request("POST", `/containers/${id}/update`, { body: { RestartPolicy: policy } }).catch(unless(404));
}

/** Docker also says "running" of one that is paused, or that waits for its restart. */
export function isUp({ State }: Container): boolean {
  return State.Running && !State.Restarting && !State.Paused;
}

/** Whether it has ended well, under a restart policy that lets it. */
export function hasFinished({ State, HostConfig }: Container): boolean {
  const mayEnd = ["no", "on-failure"].includes(HostConfig.RestartPolicy?.Name || "no");
  return mayEnd && State.Status === "exited" && State.ExitCode === 0;
}
