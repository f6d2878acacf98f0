// ECS cannot mount a file's text, so a short-lived container writes each file into a volume that the daemon mounts.
import { posix } from "node:path";
import type { Input } from "@pulumi/pulumi";
import type { EcsContainerDefinition } from "./container";

const DEFAULT_IMAGE = "public.ecr.aws/docker/library/busybox:1.37.0";

/** A volume over one of these would hide what the container needs to start. */
const SYSTEM_DIRECTORY =
  /^\/(etc|var|opt|s?bin|lib(64)?|usr(\/local)?(\/(s?bin|lib(64)?|share))?|(dev|proc|sys)(\/.*)?)?$/;

/** A volume in a container. */
export interface MountPoint {
  sourceVolume: string;
  containerPath: string;
  readOnly: boolean;
}

/** The directories to mount for these files: the outermost of those that hold one. */
function fileDirectories(paths: readonly string[]): string[] {
  const directories = [...new Set(paths.map((path) => posix.dirname(path)))].sort();
  return directories.filter((directory) => !directories.some((other) => directory.startsWith(`${other}/`)));
}

/** Why the file at `path` cannot be given to a container, if it cannot. `reserved` are directories that ECS fills. */
export function fileFault(path: string, all: readonly string[], reserved: readonly string[]): string | undefined {
  const directory = posix.dirname(path);
  if (SYSTEM_DIRECTORY.test(directory) || reserved.some((kept) => `${kept}/`.startsWith(`${directory}/`))) {
    return `ECS mounts whole directories, which would hide the rest of ${directory}. Give the file a directory of its own.`;
  }
  return all.some((other) => other.startsWith(`${path}/`))
    ? "another file has it as a directory. Move one."
    : undefined;
}

/** The mounts through which the container `name` reads its files. */
export function fileMounts(name: string, files: Readonly<Record<string, unknown>>): MountPoint[] {
  return fileDirectories(Object.keys(files)).map((containerPath, index) => ({
    sourceVolume: `${name}-files-${index}`,
    containerPath,
    readOnly: true,
  }));
}

/** The container that writes the files of the container `name`, if it has any. */
export function fileWriter(
  name: string,
  files: Readonly<Record<string, Input<string>>>,
  image: Input<string> = DEFAULT_IMAGE,
): EcsContainerDefinition | undefined {
  const entries = Object.entries(files);
  if (entries.length === 0) return undefined;
  // Texts arrive as variables and paths as arguments, so the shell reads neither as code.
  const writes = entries.map((_, index) => `mkdir -p "\${1%/*}"; printf %s "$FILE_${index}" >"$1"; shift`);
  return {
    name: `${name}-files`,
    image,
    essential: false,
    user: "0",
    memory: 32,
    memoryReservation: 8,
    readonlyRootFilesystem: true,
    entryPoint: ["sh", "-ec"],
    command: [["umask 022", ...writes].join("; "), "sh", ...entries.map(([path]) => `/files${path}`)],
    environment: entries.map(([, value], index) => ({ name: `FILE_${index}`, value })),
    mountPoints: fileMounts(name, files).map(({ sourceVolume, containerPath }) => ({
      sourceVolume,
      containerPath: `/files${containerPath}`,
      readOnly: false,
    })),
  };
}
