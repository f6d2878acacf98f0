import * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { hostMounts } from "../../daemon/targets/host-mounts";
import { transportOf } from "../../provider/connection";
import type { HostConnection } from "../connection";
import { bindDirectories, type DirectorySpec } from "./mounts";

function ownerOf(user = ""): DirectorySpec["owner"] {
  const [, uid, gid] = /^(\d+)(?::(\d+)|:.*)?$/.exec(user) ?? [];
  if (uid === undefined || Number(uid) === 0) return undefined;
  return { uid: Number(uid), ...(gid !== undefined && { gid: Number(gid) }) };
}

/**
 * The directories to make for a daemon. Root's are left to Docker, which makes them at every start, so a daemon that runs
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
  return [...bindDirectories(settings.binds), ...(owner ? own : [])];
}
