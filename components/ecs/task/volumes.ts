import type * as ecs from "@aws-sdk/client-ecs";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { sortedEntries } from "../../base/maps";
import { type Problem, pathTo } from "../../base/problem";
import { fields, input, text, textMap, word } from "../../base/shape";
import { UNKNOWN } from "../../base/unknown";
import { keyArnShape } from "../../core/iam";
import type { EcsContainerDefinition } from "../container/container";
import { integer, oneKindOf } from "../shapes";
import type { EcsTaskSettings } from "./args";
import type { VolumeDefinition } from "./request";

/** Scratch space that the containers of one task share. It ends with the task. */
export interface EcsEphemeralVolume {
  /** The kind of volume. Required. */
  type: "ephemeral";
}

/** A path of the EC2 host. */
export interface EcsHostVolume {
  /** The kind of volume. Required. */
  type: "host";
  /** The path on the host. Default: none, which makes the volume ephemeral. */
  sourcePath?: Input<string>;
}

/** A Docker volume on the EC2 host. */
export interface EcsDockerVolume {
  /** The kind of volume. Required. */
  type: "docker";
  /** A `task` volume ends with the task; a `shared` one stays. Default: `"shared"`. */
  scope?: "task" | "shared";
  /** Creates a shared volume on a host that lacks it. Default: `true` for a shared volume. */
  autoprovision?: boolean;
  /** The volume driver. Default: `"local"`. */
  driver?: Input<string>;
  /** The driver's options. Default: none. */
  driverOpts?: Readonly<Record<string, Input<string>>>;
  /** The volume's labels. Default: none. */
  labels?: Readonly<Record<string, Input<string>>>;
}

/** An existing EFS file system, mounted over TLS with the task role's identity. */
export interface EcsEfsVolume {
  /** The kind of volume. Required. */
  type: "efs";
  /** The file system. Required. */
  fileSystemId: Input<string>;
  /** The directory to mount. Not with an access point. Default: the root. */
  rootDirectory?: Input<string>;
  /** An existing access point. Default: none. */
  accessPointId?: Input<string>;
  /** Makes an access point. Default: none. */
  accessPoint?: EcsEfsAccessPoint;
  /** The security group of the mount targets, which then admits the task on port 2049. Default: no rule is added. */
  securityGroupId?: Input<string>;
}

/** An access point to make. Its files stay when it is deleted. */
export interface EcsEfsAccessPoint {
  /** Its root directory, which EFS makes if it is missing. Required. */
  path: Input<string>;
  /** The user that owns a new directory, and that all access is made as. Required. */
  uid: Input<number>;
  /** That user's group. Default: `uid`. */
  gid?: Input<number>;
  /** The mode of a new directory, in octal. Default: `"750"`. */
  permissions?: Input<string>;
}

/** An encrypted EBS volume for each task of a service. ECS deletes it when the task stops. */
export interface EcsEbsVolume {
  /** The kind of volume. Required. */
  type: "ebs";
  /** Its size. Default: the snapshot's; one of the two is required. */
  sizeInGiB?: Input<number>;
  /** The snapshot that it starts from. Default: none. */
  snapshotId?: Input<string>;
  /** Its EBS type. Default: `"gp3"`. */
  volumeType?: Input<string>;
  /** Provisioned IOPS. Default: the type's baseline. */
  iops?: Input<number>;
  /** Provisioned MiB/s, for `gp3`. Default: the type's baseline. */
  throughput?: Input<number>;
  /** Its file system. Default: `"xfs"`. */
  filesystemType?: Input<"ext3" | "ext4" | "xfs" | "ntfs">;
  /** The ARN of the key that encrypts it. Default: the account's key for EBS. */
  kmsKeyId?: Input<string>;
  /** An infrastructure role of your own. Default: a new one. */
  roleArn?: Input<string>;
}

/** A volume of a task. */
export type EcsVolume = EcsEphemeralVolume | EcsHostVolume | EcsDockerVolume | EcsEfsVolume | EcsEbsVolume;

/** The shape of a volume. */
export const volumeShape = oneKindOf([
  fields<EcsEphemeralVolume>({ type: z.literal("ephemeral") }),
  fields<EcsHostVolume>({ type: z.literal("host"), sourcePath: text.optional() }),
  fields<EcsDockerVolume>({
    type: z.literal("docker"),
    scope: z.enum(["task", "shared"]).optional(),
    autoprovision: z.boolean().optional(),
    driver: text.optional(),
    driverOpts: textMap.optional(),
    labels: textMap.optional(),
  }),
  fields<EcsEfsVolume>({
    type: z.literal("efs"),
    fileSystemId: text,
    rootDirectory: text.optional(),
    accessPointId: text.optional(),
    accessPoint: fields<EcsEfsAccessPoint>({
      path: input(z.string().regex(/^\//, 'Start the path with "/".')),
      uid: input(z.int().min(0)),
      gid: input(z.int().min(0)).optional(),
      permissions: input(z.string().regex(/^[0-7]{3,4}$/, 'Write an octal mode, such as "750".')).optional(),
    }).optional(),
    securityGroupId: text.optional(),
  }),
  fields<EcsEbsVolume>({
    type: z.literal("ebs"),
    sizeInGiB: integer.optional(),
    snapshotId: text.optional(),
    volumeType: text.optional(),
    iops: integer.optional(),
    throughput: integer.optional(),
    filesystemType: input(word<ecs.TaskFilesystemType>()).optional(),
    kmsKeyId: keyArnShape.optional(),
    roleArn: text.optional(),
  }),
]);

/** The declared volumes of one kind, by name. */
export function volumesOfType<Type extends EcsVolume["type"]>(
  { volumes }: EcsTaskSettings,
  type: Type,
): [string, Extract<EcsVolume, { type: Type }>][] {
  return sortedEntries(volumes).filter(
    (entry): entry is [string, Extract<EcsVolume, { type: Type }>] => entry[1].type === type,
  );
}

function definitionOf(name: string, volume: EcsVolume): VolumeDefinition {
  switch (volume.type) {
    case "ephemeral":
      return { name };
    case "host":
      return volume.sourcePath === undefined ? { name } : { name, host: { sourcePath: volume.sourcePath } };
    case "docker": {
      const { scope = "shared", autoprovision = scope === "shared", driver = "local", driverOpts, labels } = volume;
      // ECS refuses even `false` on a task's own volume.
      const provision = scope === "task" && !autoprovision ? {} : { autoprovision };
      return { name, dockerVolumeConfiguration: { scope, ...provision, driver, driverOpts, labels } };
    }
    case "efs": {
      const { fileSystemId, rootDirectory } = volume;
      const accessPointId = volume.accessPoint ? UNKNOWN : volume.accessPointId;
      const authorizationConfig = { accessPointId, iam: "ENABLED" } as const;
      return {
        name,
        efsVolumeConfiguration: { fileSystemId, rootDirectory, transitEncryption: "ENABLED", authorizationConfig },
      };
    }
    case "ebs":
      return { name, configuredAtLaunch: true };
  }
}

function mountedNames(containers: readonly EcsContainerDefinition[]): Set<string> {
  return new Set(
    containers.flatMap(({ mountPoints = [] }) => mountPoints.map((mount) => mount.sourceVolume as string)),
  );
}

/**
 * The file's volumes, then the declared ones, then an ephemeral one for each other name that the `containers`
 * argument mounts or that is in `further`. A mount that a file leaves undeclared is for the rules to find.
 */
export function volumeDefinitions(
  args: EcsTaskSettings,
  containers: readonly EcsContainerDefinition[],
  further: readonly string[] = [],
): VolumeDefinition[] {
  const inFile = (args.taskDefinition?.volumes ?? []) as readonly VolumeDefinition[];
  const declared = sortedEntries(args.volumes)
    .filter(([name]) => !inFile.some((volume) => volume.name === name))
    .map(([name, volume]) => definitionOf(name, volume));
  const known = new Set([...inFile, ...declared].map((volume) => volume.name));
  const implied = new Set([...(args.taskDefinition ? [] : mountedNames(containers)), ...further]);
  const ephemeral = [...implied].filter((name) => !known.has(name)).sort();
  return [...inFile, ...declared, ...ephemeral.map((name) => ({ name }))];
}

/** Declared volumes that could not take effect. One that nothing mounts is most often a misspelt mount. */
export function volumeProblems(
  args: EcsTaskSettings,
  containers: readonly EcsContainerDefinition[],
  isService: boolean,
): Problem[] {
  const mounted = mountedNames(containers);
  return sortedEntries(args.volumes).flatMap(([name, volume]) => {
    const inFile = args.taskDefinition?.volumes?.find((other) => other.name === name);
    const mounts = mounted.size > 0 ? ` They mount ${[...mounted].map((other) => `"${other}"`).join(", ")}.` : "";
    const faults = [
      !mounted.has(name) && `is mounted by no container.${mounts} Mount it, or remove it.`,
      inFile &&
        !(inFile.configuredAtLaunch && volume.type === "ebs") &&
        "is also in taskDefinition.volumes. Remove one.",
      volume.type === "ebs" &&
        !isService &&
        "is an EBS volume, which only an EcsService can attach. Use EFS, or ephemeralStorage.",
      volume.type === "efs" &&
        volume.accessPoint &&
        volume.accessPointId &&
        "has both accessPoint and accessPointId. Remove one.",
    ];
    return faults.flatMap((message) =>
      typeof message === "string" && message ? { path: pathTo("volumes", name), message } : [],
    );
  });
}
