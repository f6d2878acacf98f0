import * as pulumi from "@pulumi/pulumi";
import type { Override } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { hostMounts } from "../../daemon/targets/host-mounts";
import { transportOf } from "../../provider/connection";
import type { Host, HostConnection } from "../connection";
import { HostDirectory, type HostDirectoryArgs } from "../host-directory";
import { missingSources } from "./mounts";

/** A directory that has to be on the host before the container is made. */
export interface DirectorySpec {
  /** The child's role. */
  role: string;
  path: string;
  /** Given to the directory even if it was there already. Absent: what is there stays as it is. */
  owner?: { uid: number; gid?: number };
  mode?: string;
}

/** A reboot empties these. */
const VOLATILE = /^(\/var)?\/run\//;

function ownerOf(user = ""): DirectorySpec["owner"] {
  const [, uid, gid] = /^(\d+)(?::(\d+)|:.*)?$/.exec(user) ?? [];
  if (uid === undefined || Number(uid) === 0) return undefined;
  return { uid: Number(uid), ...(gid !== undefined && { gid: Number(gid) }) };
}

/**
 * The directories to make for a daemon. Docker itself makes those owned by root, at every start, so a daemon that runs
 * as root needs neither a shell nor `sudo` on its host.
 */
export function daemonDirectories(
  scope: Scope,
  daemon: Daemon,
  settings: EffectiveSettings<"docker">,
  { address, tls }: HostConnection,
): DirectorySpec[] {
  const owner = ownerOf(settings.user);
  if (transportOf(address) === "tcp" || tls !== undefined) {
    const message = `${scope.subject}: a tcp:// host has no shell to give the communication and log directories to user ${settings.user}, so the daemon cannot write there. Use ssh:// if it has to.`;
    if (owner) void pulumi.log.warn(message, scope.resource);
    return [];
  }
  const own = Object.entries(hostMounts(daemon.name, settings)).map(([role, { hostPath }]) => ({
    role,
    path: hostPath,
    owner,
  }));
  const sources = missingSources(settings.binds).map((path) => ({ role: `bind${path}`, path }));
  return [...sources, ...(owner ? own : [])];
}

/** Makes the directories, each of which comes back after a reboot. */
export function createDirectories(
  scope: Scope,
  host: Host,
  specs: readonly DirectorySpec[],
  override: Override<HostDirectoryArgs> | undefined,
): HostDirectory[] {
  return specs.map(({ role, path, owner, mode }) => {
    const args = { host, path, ...owner, mode, manage: owner !== undefined, recreateAtBoot: VOLATILE.test(path) };
    return scope.create(HostDirectory, role, args, { override });
  });
}
