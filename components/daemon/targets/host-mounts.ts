import type { Fields } from "../../base/shape";
import { absolutePathShape, type Bind, normalPath } from "../binds";

/** Where a daemon finds the two directories that every ECS host and Docker host keeps for it. */
export interface HostMountSettings {
  /** The container path of the host's `/var/run/ecs/<name>`, for sockets. Default: `/longshore/run`. */
  communicationPath?: string | null;
  /** The container path of the host's `/var/log/ecs/daemons/<name>`. Default: `/longshore/log`. */
  logPath?: string | null;
}

/** The shapes of those settings. */
export const HOST_MOUNT_FIELDS = {
  communicationPath: absolutePathShape.nullish(),
  logPath: absolutePathShape.nullish(),
} satisfies Fields<HostMountSettings>;

/** The communication and log mounts of the daemon `name`. Only their container paths can be chosen. */
export function hostMounts(name: string, settings: HostMountSettings): { communication: Bind; log: Bind } {
  const mount = (hostPath: string, path: string): Bind => ({
    hostPath,
    containerPath: normalPath(path),
    readOnly: false,
  });
  return {
    communication: mount(`/var/run/ecs/${name}`, settings.communicationPath ?? "/longshore/run"),
    log: mount(`/var/log/ecs/daemons/${name}`, settings.logPath ?? "/longshore/log"),
  };
}
