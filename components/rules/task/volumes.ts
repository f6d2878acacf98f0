import type { Volume } from "@aws-sdk/client-ecs";
import { error, type Report } from "../../base/rule";
import { type Field, Named, named } from "../field";
import { checkGiven, checkId, checkNames, checkRange, checkReference, checkUnique, checkUnset } from "../field-checks";
import { ecsApi, observed } from "../sources";
import type { TaskRule } from "./task";

const KINDS = [
  "dockerVolumeConfiguration",
  "efsVolumeConfiguration",
  "s3filesVolumeConfiguration",
  "fsxWindowsFileServerVolumeConfiguration",
  "configuredAtLaunch",
] as const;

function eachVolume(check: (volume: Field<Volume>, report: Report) => void): TaskRule["check"] {
  return ({ request }, report) => {
    for (const volume of request.at("volumes").items) check(volume, report);
  };
}

export const VOLUME_RULES: TaskRule[] = [
  error("volume-name", "Each volume has a valid name of its own.", ecsApi("Volume.name"), ({ request }, report) => {
    const names = request.at("volumes").items.map((volume) => volume.at("name"));
    checkNames(report, names, "volume");
  }),
  error(
    "volume-kind",
    "A volume is of one kind.",
    "cloudposse/terraform-aws-ecs-alb-service-task#185",
    eachVolume((volume, report) => {
      // An empty `host` is what ECS itself adds, so only a path makes it a kind.
      const host = volume.at("host").at("sourcePath").isSet ? ["host" as const] : [];
      const [first, second] = [...host, ...KINDS.filter((kind) => volume.at(kind).isSet)];
      if (second) report(volume.at(second), `is set beside ${first}, but a volume is of one kind. Keep one of them.`);
    }),
  ),
  error(
    "mount-point",
    "A mount point puts a volume of the task at a path of its own.",
    ecsApi("MountPoint"),
    ({ request, containers }, report) => {
      const volumes = named(request.at("volumes"), "name");
      for (const container of containers) {
        const mounts = container.at("mountPoints").items;
        for (const mount of mounts) {
          checkGiven(report, mount.at("sourceVolume"), ". Name the volume to mount.");
          checkGiven(report, mount.at("containerPath"), ". Say where to mount the volume.");
          checkReference(report, mount.at("sourceVolume"), volumes, "a volume");
        }
        const paths = mounts.map((mount) => mount.at("containerPath"));
        checkUnique(report, paths, "Mount one volume at each path.");
      }
    },
  ),
  error(
    "efs-ids",
    "An EFS file system and its access point are given by id.",
    ecsApi("EFSVolumeConfiguration.fileSystemId, EFSAuthorizationConfig.accessPointId"),
    eachVolume((volume, report) => {
      const efs = volume.at("efsVolumeConfiguration");
      checkId(report, efs.at("fileSystemId"), "fs");
      checkId(report, efs.at("authorizationConfig").at("accessPointId"), "fsap");
    }),
  ),
  error(
    "docker-volume-autoprovision",
    "Only a shared Docker volume sets `autoprovision`.",
    "aws/aws-cdk#26697; hashicorp/terraform-provider-aws#5907",
    eachVolume((volume, report) => {
      const docker = volume.at("dockerVolumeConfiguration");
      const autoprovision = docker.at("autoprovision");
      if (docker.at("scope").or("task") === "task" && autoprovision.value !== undefined) {
        report(
          autoprovision,
          `is ${autoprovision.value}, but a task-scoped volume takes neither value. Remove it, or use the scope "shared".`,
        );
      }
    }),
  ),
  error(
    "efs-transit-encryption",
    "An EFS access point, IAM authorization or encryption port needs transit encryption.",
    `${ecsApi("EFSAuthorizationConfig")}; ${observed("ecs-efs-transit-encryption-port-without-encryption")}`,
    eachVolume((volume, report) => {
      const efs = volume.at("efsVolumeConfiguration");
      checkRange(report, efs.at("transitEncryptionPort"), 0, 65535);
      checkRange(report, volume.at("s3filesVolumeConfiguration").at("transitEncryptionPort"), 0, 65535);
      const need =
        (efs.at("authorizationConfig").at("accessPointId").isSet && "an access point") ||
        (efs.at("authorizationConfig").at("iam").value === "ENABLED" && "IAM authorization") ||
        (efs.at("transitEncryptionPort").value && "a transitEncryptionPort");
      if (need && efs.at("transitEncryption").or("DISABLED") === "DISABLED") {
        report(efs.at("transitEncryption"), `is off, but ${need} needs it. Set it to "ENABLED".`);
      }
    }),
  ),
  error(
    "access-point-root",
    "A volume with an access point has no root directory of its own.",
    ecsApi("EFSVolumeConfiguration.rootDirectory, S3FilesVolumeConfiguration.rootDirectory"),
    eachVolume((volume, report) => {
      const [efs, s3] = [volume.at("efsVolumeConfiguration"), volume.at("s3filesVolumeConfiguration")];
      for (const [accessPoint, root] of [
        [efs.at("authorizationConfig").at("accessPointId"), efs.at("rootDirectory")],
        [s3.at("accessPointArn"), s3.at("rootDirectory")],
      ] as const) {
        if (accessPoint.isSet && root.value !== "/")
          checkUnset(report, root, "the access point sets the root. Remove it.");
      }
    }),
  ),
  error(
    "launch-volume-unmounted",
    "A volume that is configured at launch is mounted by a container.",
    observed("ecs-volume-not-referenced"),
    ({ request, containers }, report) => {
      const lists = containers.map((container) => container.at("mountPoints"));
      const isPartial = request.at("containerDefinitions").isHidden || lists.some((list) => list.isHidden);
      const mounts = new Named(
        lists.flatMap((list) => list.items),
        "sourceVolume",
        isPartial,
      );
      for (const volume of request.at("volumes").items) {
        const name = volume.at("name");
        if (volume.at("configuredAtLaunch").isSet && name.value && mounts.lacks(name.value))
          checkUnset(report, name, "no container mounts this EBS volume. Add it to mountPoints, or remove it.");
      }
    },
  ),
  error(
    "launch-volume-count",
    "At most one volume is configured at launch.",
    ecsApi("Volume.configuredAtLaunch"),
    ({ request }, report) => {
      const flags = request.at("volumes").items.map((volume) => volume.at("configuredAtLaunch"));
      for (const extra of flags.filter((flag) => flag.isSet).slice(1)) {
        report(extra, "is true on a second volume, but a task can have one EBS volume. Keep one.");
      }
    },
  ),
];
