import type * as docker from "@pulumi/docker";
import type { Bind } from "../../daemon/binds";
import { underRoot } from "../../provider/connection";

const SOCKET = /\.sock(et)?$/;

/** Whether `path` is `folder` or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/**
 * Whether a bind needs `--mount`, which refuses a missing source where `-v` would create a directory. Only `--mount`
 * takes propagation, and it keeps Docker from creating a directory in place of a socket that is not up yet.
 */
function needsSource({ hostPath, propagation, relabel }: Bind): boolean {
  return propagation !== undefined || (SOCKET.test(hostPath) && relabel === undefined);
}

/** The sources of `binds` that Docker would not make itself. */
export function missingSources(binds: readonly Bind[]): string[] {
  const paths = binds.filter(needsSource).map(({ hostPath }) => hostPath);
  return [...new Set(paths)].filter((path) => path !== "/" && !SOCKET.test(path));
}

/** `binds` as the container's arguments, with the host's root prefix applied. */
export function renderMounts(
  binds: readonly Bind[],
  root: string | undefined,
): { volumes?: docker.types.input.ContainerVolume[]; mounts?: docker.types.input.ContainerMount[] } {
  const volumes = binds
    .filter((bind) => !needsSource(bind))
    .map(({ hostPath, containerPath, readOnly, relabel }) => ({
      hostPath: underRoot(root, hostPath),
      containerPath,
      readOnly,
      selinuxRelabel: relabel,
    }));
  const mounts = binds.filter(needsSource).map(({ hostPath, containerPath, readOnly, propagation }) => ({
    type: "bind",
    source: underRoot(root, hostPath),
    target: containerPath,
    readOnly,
    bindOptions: propagation && { propagation },
  }));
  return { ...(volumes.length > 0 && { volumes }), ...(mounts.length > 0 && { mounts }) };
}
