import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { type Fields, fields, text, textMap } from "../../base/shape";
import { absolutePathShape } from "../binds";
import { type DaemonSettings, SETTINGS_FIELDS } from "../settings";
import { HOST_MOUNT_FIELDS, type HostMountSettings } from "./host-mounts";

/** Where Docker sends a container's output. */
export interface DockerLogging {
  /** Such as `json-file`, `journald` or `awslogs`. Required. */
  driver: string;
  /** The driver's options. Default: none. */
  options?: Readonly<Record<string, Input<string>>>;
}

/** A Docker volume that a daemon mounts. Give `name` or `source`. */
export interface DaemonVolume {
  /** A shared volume, which is made on each host that lacks it and is never removed. Default: none. */
  name?: string | null;
  /** The `source` of a `HostVolume` on the daemon's host. Default: none. */
  source?: Input<string> | null;
  /** Default: `false`. */
  readOnly?: boolean | null;
}

/** A daemon's settings on Docker hosts. */
export interface DockerSettings extends DaemonSettings, HostMountSettings {
  /** When Docker starts the container again. Default: `"unless-stopped"`, which also brings it back after a reboot. */
  restart?: "always" | "unless-stopped" | "on-failure" | "no" | null;
  /** Reads a `{ tar }` image from the host, not from the deploying machine. Default: `false`. */
  archiveOnHost?: boolean | null;
  /** Default: the engine's. */
  logging?: DockerLogging | null;
  /** Runs Docker's init process as PID 1, to reap children and pass on signals. Default: `false`. */
  init?: boolean | null;
  /** Docker's `--security-opt` values, such as `apparmor=unconfined`. Default: none. */
  securityOptions?: readonly string[] | null;
  /**
   * Seconds that a new container has to come up and to pass its health check; 0 does not wait.
   * Default: what `healthCheck` may take and at least 60, or 30 without one.
   */
  waitSeconds?: number | null;
  /** Docker volumes, by their path in the container. Default: none. */
  volumes?: Readonly<Record<string, DaemonVolume | null>> | null;
  /** Devices of the host, as `host[:container][:permissions]`, such as `/dev/fuse`. Default: none. */
  devices?: readonly string[] | null;
}

const volumeShape = fields<DaemonVolume>({
  name: z.string().min(1).nullish(),
  source: text.nullish(),
  readOnly: z.boolean().nullish(),
});

const deviceShape = z
  .string()
  .regex(/^\/[^:]+(:\/[^:]+)?(:[rwm]{1,3})?$/, 'Write "/dev/fuse", or "host:container:permissions" with r, w and m.');

/** The shapes of those settings. */
export const DOCKER_FIELDS = {
  ...SETTINGS_FIELDS,
  ...HOST_MOUNT_FIELDS,
  restart: z.enum(["always", "unless-stopped", "on-failure", "no"]).nullish(),
  logging: fields<DockerLogging>({ driver: z.string().min(1), options: textMap.optional() }).nullish(),
  archiveOnHost: z.boolean().nullish(),
  init: z.boolean().nullish(),
  securityOptions: z.array(z.string().min(1)).nullish(),
  waitSeconds: z.int().min(0).nullish(),
  volumes: z.record(absolutePathShape, volumeShape.nullish()).nullish(),
  devices: z.array(deviceShape).nullish(),
} satisfies Fields<DockerSettings>;

/** The shape of them together. */
export const dockerShape = fields<DockerSettings>(DOCKER_FIELDS);
