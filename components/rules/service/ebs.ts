import type { ServiceManagedEBSVolumeConfiguration } from "@aws-sdk/client-ecs";
import { quote } from "../../base/problem";
import { error, type Report, warning } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { type Field, named } from "../field";
import { checkCount, checkEcsTags, checkGiven, checkRange, checkReference, checkUnset } from "../field-checks";
import { ecsApi } from "../sources";
import type { Service, ServiceRule } from "./service";

type Range = readonly [least: number, most: number];
type Setting = "sizeInGiB" | "iops" | "throughput";

/** What EBS itself allows. It is more than the ECS reference says for gp3 and io2. */
const VOLUME_TYPES = new Map<string, Partial<Record<Setting, Range>>>([
  ["gp2", { sizeInGiB: [1, 16384], iops: [0, 16000] }],
  ["gp3", { sizeInGiB: [1, 65536], iops: [3000, 80000], throughput: [125, 2000] }],
  ["io1", { sizeInGiB: [4, 16384], iops: [100, 64000] }],
  ["io2", { sizeInGiB: [4, 65536], iops: [100, 256000] }],
  ["st1", { sizeInGiB: [125, 16384] }],
  ["sc1", { sizeInGiB: [125, 16384] }],
  ["standard", { sizeInGiB: [1, 1024] }],
]);

function eachEbsVolume(
  check: (ebs: Field<ServiceManagedEBSVolumeConfiguration>, report: Report, service: Service) => void,
): ServiceRule["check"] {
  return (service, report) => {
    for (const volume of service.request.at("volumeConfigurations").items) {
      if (volume.at("managedEBSVolume").isSet) check(volume.at("managedEBSVolume"), report, service);
    }
  };
}

export const EBS_RULES: ServiceRule[] = [
  error(
    "ebs-volume-reference",
    "A service configures exactly the one volume that its task leaves to launch time.",
    ecsApi("ServiceVolumeConfiguration.name, Volume.configuredAtLaunch"),
    ({ request, task, controller }, report) => {
      const configurations = request.at("volumeConfigurations");
      const volumes = named(task.request.at("volumes"), "name");
      checkCount(report, configurations, 1, "volumes");
      for (const name of configurations.items.map((configuration) => configuration.at("name"))) {
        checkReference(report, name, volumes, "a volume");
        if (volumes.get(name.value)?.at("configuredAtLaunch").or(false) === false) {
          report(name, `${quote(name.value)} is not configured at launch. Set configuredAtLaunch on that volume.`);
        }
      }
      const waiting = task.request.at("volumes").items.find((volume) => volume.at("configuredAtLaunch").isSet);
      if (waiting && controller === "ECS") {
        checkGiven(
          report,
          configurations,
          `, because volume ${quote(waiting.at("name").value)} is configured at launch. Describe its EBS volume.`,
        );
      }
    },
  ),
  error(
    "ebs-volume-source",
    "An EBS volume has a size or a snapshot, and an initialization rate only with a snapshot.",
    ecsApi("ServiceManagedEBSVolumeConfiguration"),
    eachEbsVolume((ebs, report) => {
      if (!ebs.at("snapshotId").isEmpty) return;
      checkGiven(report, ebs.at("sizeInGiB"), ". Give a size, or a snapshotId.");
      checkUnset(report, ebs.at("volumeInitializationRate"), "there is no snapshotId to read from. Remove it.");
    }),
  ),
  error(
    "ebs-volume-type",
    "An EBS volume's size, IOPS and throughput suit its type.",
    ecsApi("ServiceManagedEBSVolumeConfiguration"),
    eachEbsVolume((ebs, report, { fargateBy }) => {
      const type = ebs.at("volumeType");
      if (!type.value) return checkRange(report, ebs.at("sizeInGiB"), 1, 65536, "GiB");
      const limits = VOLUME_TYPES.get(type.value);
      if (!limits)
        return report(
          type,
          `${quote(type.value)} is not a volume type. ${suggestion(type.value, VOLUME_TYPES.keys())}`,
        );
      if (type.value === "standard" && fargateBy) checkUnset(report, type, "Fargate has no magnetic volumes. Use gp3.");
      if (type.value.startsWith("io"))
        checkGiven(report, ebs.at("iops"), ` for ${type.value}. Give the IOPS to provision.`);
      for (const setting of ["sizeInGiB", "iops", "throughput"] as const) {
        const range = limits[setting];
        if (range) checkRange(report, ebs.at(setting), ...range, `for ${type.value}`);
        else checkUnset(report, ebs.at(setting), `${type.value} volumes do not take it. Remove it, or use gp3.`);
      }
    }),
  ),
  error(
    "ebs-file-system",
    "An EBS volume's file system suits the task's operating system.",
    ecsApi("ServiceManagedEBSVolumeConfiguration.filesystemType"),
    eachEbsVolume((ebs, report, { task }) => {
      const type = ebs.at("filesystemType");
      if (task.isWindows && type.value !== "ntfs") checkUnset(report, type, 'the task runs Windows. Use "ntfs".');
      if (task.isFargateLinux && type.value === "ntfs")
        checkUnset(report, type, "the task runs Linux. Use xfs, ext4 or ext3.");
    }),
  ),
  warning(
    "ebs-volume-large",
    "An EBS volume stays within the size, IOPS and throughput that ECS documents, although EBS allows more.",
    ecsApi("ServiceManagedEBSVolumeConfiguration"),
    eachEbsVolume((ebs, report) => {
      const iops = ebs.at("volumeType").value === "gp3" ? 16000 : Infinity;
      for (const [setting, most] of [
        ["sizeInGiB", 16384],
        ["iops", iops],
        ["throughput", 1000],
      ] as const) {
        if ((ebs.at(setting).value ?? 0) > most)
          checkUnset(report, ebs.at(setting), `ECS documents at most ${most}. Lower it if ECS refuses it.`);
      }
    }),
  ),
  error(
    "ebs-volume-tags",
    "An EBS volume's tags are well-formed and not reserved.",
    ecsApi("EBSTagSpecification.tags"),
    eachEbsVolume((ebs, report) => {
      for (const tags of ebs.at("tagSpecifications").items.map((specification) => specification.at("tags"))) {
        checkEcsTags(report, tags);
        for (const key of tags.items.map((tag) => tag.at("key"))) {
          if (key.value === "AmazonECSCreated" || key.value === "AmazonECSManaged")
            checkUnset(report, key, "ECS sets that tag itself. Remove it.");
        }
      }
    }),
  ),
];
