import { posix } from "node:path";
import { z } from "zod";
import { suggestion } from "../base/spelling";

const PROPAGATIONS = ["shared", "rshared", "slave", "rslave", "private", "rprivate"] as const;
const MODE_GROUPS: readonly (readonly string[])[] = [["ro", "rw"], ["z", "Z"], PROPAGATIONS];

/** A host path mounted into a container. */
export interface Bind {
  /** Absolute and normalised, with no trailing slash. */
  hostPath: string;
  /** Absolute and normalised, with no trailing slash. */
  containerPath: string;
  /** Whether the container may only read it. */
  readOnly: boolean;
  /** How mounts made later travel between host and container. Absent: the runtime's default, private. */
  propagation?: (typeof PROPAGATIONS)[number];
  /** The SELinux relabelling asked for: shared (`z`) or private (`Z`). Absent: none. */
  relabel?: "z" | "Z";
}

/** Why `path` cannot be mounted or written, if it cannot. */
export function pathFault(path: string): string | undefined {
  if (!path.startsWith("/")) return `"${path}" is not an absolute path. Start it with "/".`;
  if (path.split("/").includes("..")) return 'Write the path without "..".';
  return /\p{Cc}/u.test(path) ? "Remove the control character from the path." : undefined;
}

/** `path` without doubled or trailing slashes, so that two spellings of one path compare equal. */
export function normalPath(path: string): string {
  return posix.normalize(path).replace(/(.)\/$/, "$1");
}

function modesFault(modes: readonly string[]): string | undefined {
  const unknown = modes.find((mode) => !MODE_GROUPS.flat().includes(mode));
  if (unknown !== undefined) return `"${unknown}" is not a mode. ${suggestion(unknown, MODE_GROUPS.flat())}`;
  const clash = MODE_GROUPS.map((group) => group.filter((mode) => modes.includes(mode))).find((set) => set.length > 1);
  return clash && `The modes ${clash.join(" and ")} contradict each other. Keep one.`;
}

/** Why `bind` is not `host[:container[:mode,…]]`, if it is not. */
export function bindFault(bind: string): string | undefined {
  const [hostPath = "", containerPath = hostPath, modes, ...rest] = bind.split(":");
  if (rest.length > 0) return 'Write "host:container:mode", with commas between several modes.';
  if (/^\w[\w.-]+$/.test(hostPath) && containerPath !== hostPath) {
    return `"${hostPath}" is not an absolute path. Start it with "/", or mount a Docker volume in on.docker.volumes.`;
  }
  const fault = pathFault(hostPath) ?? pathFault(containerPath) ?? modesFault(modes?.split(",") ?? []);
  if (fault !== undefined) return fault;
  return normalPath(containerPath) === "/" ? 'Nothing can be mounted over "/". Write "/:/host", say.' : undefined;
}

/** Reads a bind that `bindFault` has passed. A lone path is mounted at the same path. */
export function parseBind(bind: string): Bind {
  const [hostPath = "", containerPath = hostPath, modeList = ""] = bind.split(":");
  const modes = modeList.split(",");
  const propagation = PROPAGATIONS.find((mode) => modes.includes(mode));
  const relabel = (["z", "Z"] as const).find((mode) => modes.includes(mode));
  return {
    hostPath: normalPath(hostPath),
    containerPath: normalPath(containerPath),
    readOnly: modes.includes("ro"),
    ...(propagation && { propagation }),
    ...(relabel && { relabel }),
  };
}

function textWithout(faultOf: (value: string) => string | undefined): z.ZodString {
  return z.string().superRefine((value, context) => {
    const message = faultOf(value);
    if (message !== undefined) context.addIssue({ code: "custom", message });
  });
}

/** The shape of a Docker-style bind. */
export const bindShape: z.ZodString = textWithout(bindFault);

/** The shape of an absolute path on a host or in a container. */
export const absolutePathShape: z.ZodString = textWithout(pathFault);
