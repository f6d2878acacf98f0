// Each kind of fault, as a function that runs one command under it and says whether the fault struck in time.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { paths } from "../../../sandbox/paths";
import { processIds, readProcessFile } from "../../../sandbox/processes";
import type { Relay } from "../hosts/relay";
import type { Rig } from "../hosts/rig";
import type { Plan, Running } from "./stacks";

export interface Scene {
  rig: Rig;
  relay: Relay;
  plan: Plan;
  tag: string;
  /** From 0 to 1, by the round's seed. */
  random(): number;
  /** About how long the command takes once it starts to change things, in milliseconds. */
  duration: number;
  start(): Running;
  /** Runs a command of a second stack with the same shared volume, directory and image. */
  runNeighbour(): Promise<unknown>;
}

async function atRandomMoment(scene: Scene, strike: (running: Running) => unknown, mustSucceed = false) {
  const running = scene.start();
  await running.started;
  const isRunning = await Promise.race([sleep(scene.random() * scene.duration, true), running.ended.then(() => false)]);
  await strike(running);
  assert.ok((await running.ended) || !mustSucceed, "the command did not get over the fault by itself");
  return isRunning;
}

/** The folder in which the engine receives an archive gets a file system too small for any. */
async function withFullDisk<T>({ sandbox, docker }: Rig, work: () => Promise<T>): Promise<T> {
  const config = path.join(paths.run, "docker/daemon.json");
  const pid = processIds().find((id) => readProcessFile(id, "cmdline").includes(`dockerd\0--config-file\0${config}`));
  assert.ok(pid, "the sandbox's engine is not running");
  const inbox = sandbox.usesContainerdStore ? "containerd/daemon/io.containerd.content.v1.content/ingest" : "tmp";
  const folder = path.join((await docker.info()).DockerRootDir, inbox);
  const inEngine = (...command: string[]) => sandbox.exec("nsenter", "--mount", `--target=${pid}`, ...command);
  await inEngine("mount", "-t", "tmpfs", "-o", "size=64k", "full-disk", folder);
  try {
    return await work();
  } finally {
    await inEngine("umount", "--lazy", folder);
  }
}

async function meddle({ rig, plan, tag, random }: Scene) {
  const { docker } = rig;
  const folder = path.join(rig.root, plan.directory);
  const { Volumes } = await docker.listVolumes({ filters: { label: [`shared=${plan.shared}`] } });
  const image = await docker
    .getImage(tag)
    .inspect()
    .catch(() => undefined);
  const deeds = [
    () => Promise.all(Volumes.map(({ Name }) => docker.getVolume(Name).remove())),
    () => docker.getImage(tag).remove(),
    () => docker.getImage(image?.Id ?? tag).remove({ force: true }),
    () => docker.getImage(image?.RepoTags.find((name) => name !== tag) ?? tag).remove(),
    () => fs.promises.chmod(folder, 0o777),
    () => fs.promises.rmdir(folder),
  ];
  // What a deed aims at may not exist at this moment.
  for (const deed of deeds) if (random() < 0.4) await deed().catch(() => {});
}

export const FAULTS = {
  "the provider is killed": (scene) => atRandomMoment(scene, (running) => running.killProvider()),
  "pulumi is killed": (scene) => atRandomMoment(scene, (running) => running.killPulumi()),
  "Docker restarts": (scene) => atRandomMoment(scene, () => scene.rig.sandbox.restartDocker()),
  "SSH is cut": (scene) => atRandomMoment(scene, () => scene.relay.cut(), true),
  "the disk is full": (scene) =>
    withFullDisk(scene.rig, async () => {
      const before = await scene.rig.imageId(scene.tag);
      assert.equal(await scene.start().ended, false);
      assert.equal(await scene.rig.imageId(scene.tag), before);
      return true;
    }),
  "things change behind its back": (scene) => atRandomMoment(scene, () => meddle(scene)),
  "a second stack runs at once": (scene) => atRandomMoment(scene, scene.runNeighbour, true),
} satisfies Record<string, (scene: Scene) => Promise<boolean>>;
