// What a HostVolume asks for, and what follows from it. Programs load this too.
import { type Problem, pathTo } from "../../base/problem";
import { isUnknown } from "../../base/unknown";
import { hostPathProblems, underRoot } from "../connection";
import { shortDigest } from "../digest";
import type { OnHost } from "../on-host";
import { formatProblems, problemIf } from "../problems";
import { type Efs, efsDriver, efsProblems } from "./efs";

/** Marks a task volume as made by one resource. */
export const OWNER_LABEL = "longshore.owner";
const EBS_MOUNTS = "/mnt/ecs/ebs";
const NAME = /^[a-zA-Z0-9][\w.-]*$/;
const LONGEST_NAME = 255;
/** The hex digits that end a task volume's name. */
export const SUFFIX_LENGTH = 20;

/** `HostVolumeArgs`, with its values resolved. */
export interface VolumeInputs extends OnHost {
  name: string;
  scope: "task" | "shared";
  autoprovision?: boolean;
  matchFullConfig?: boolean;
  driver?: string;
  driverOpts?: Record<string, string>;
  labels?: Record<string, string>;
  task?: { family: string; revision: number };
  efs?: Efs;
  ebs?: { volumeId: string; sourceVolumeHostPath: string };
  timeoutSeconds?: number;
  /** Whether an option or a label is a secret, so that none may be shown or go into the name. */
  hasSecrets?: boolean;
  /** An id that survives renames and replacements. Older state has none until its next update. */
  identity?: string;
  /** A hash of the resource's current URN. */
  resource?: string;
  /** The `identity`, or else the `owner`, of the resource that this one replaces. */
  formerly?: string;
}

/** What Docker is asked to create. */
export interface VolumeSpec {
  driver: string;
  options: Record<string, string>;
  labels: Record<string, string>;
}

export function typeOfVolume({ efs, ebs }: { efs?: object; ebs?: object }): "docker" | "efs" | "ebs" {
  if (ebs) return "ebs";
  return efs ? "efs" : "docker";
}

/** Where the ECS agent mounts an EBS volume. */
export function ebsSource({ host, ebs }: VolumeInputs): string {
  return underRoot(host.root, `${EBS_MOUNTS}/${ebs?.sourceVolumeHostPath}`);
}

export function specOf({ host, efs, driver = "local", driverOpts = {}, labels = {} }: VolumeInputs): VolumeSpec {
  if (efs) return { ...efsDriver(efs), labels: {} };
  const { o = "", device = "" } = driverOpts;
  const bindsHostPath = driver === "local" && /(^|,)r?bind(,|$)/.test(o) && device.startsWith("/");
  const options = bindsHostPath && host.root ? { ...driverOpts, device: underRoot(host.root, device) } : driverOpts;
  return { driver, options, labels };
}

/** All of a task volume's Docker name but its suffix. */
export function taskNamePrefix({ name, task }: VolumeInputs): string {
  return `ecs-${task?.family ?? "longshore"}-${task?.revision ?? 1}-${name}-`;
}

/**
 * The Docker name of a new task volume. The suffix is a hash of the resource's identity and settings, so a repeated
 * `create` finds the same volume and other settings give another. `attempt` counts the names that were taken.
 */
export function taskVolumeName(inputs: VolumeInputs, attempt = 0): string {
  const { driver, options, labels } = specOf(inputs);
  const settings = inputs.hasSecrets ? [] : [options, labels].map((map) => Object.entries(map).sort());
  return `${taskNamePrefix(inputs)}${shortDigest(SUFFIX_LENGTH, inputs.identity, driver, settings, attempt)}`;
}

/** Whether `name` has the form of those that `taskVolumeName` gives. */
export function isTaskVolumeName(name: string): boolean {
  return /^ecs-.+-[0-9a-f]{20}$/.test(name);
}

function nameProblems(inputs: VolumeInputs): Problem[] {
  const { name, scope, task } = inputs;
  const advice = 'is not a name that Docker takes. Use letters, digits, "_", "." and "-", from a letter or digit on.';
  const problems = [
    ...formatProblems("name", name, NAME, advice),
    ...formatProblems("task.family", task?.family, NAME, advice),
  ];
  if (isUnknown(name) || isUnknown(task?.family) || isUnknown(task?.revision)) return problems;
  const length = scope === "shared" ? name.length : taskNamePrefix(inputs).length + SUFFIX_LENGTH;
  if (problems.length > 0 || (length >= 2 && length <= LONGEST_NAME)) return problems;
  return [{ path: "name", message: `makes a Docker name of ${length} characters. It must have 2 to ${LONGEST_NAME}.` }];
}

/** The settings that cannot take effect on this kind of volume, each with the reason. */
function ineffectiveSettings({ scope, autoprovision, efs, ebs }: VolumeInputs): [string, (keyof VolumeInputs)[]][] {
  const docker: (keyof VolumeInputs)[] = ["driver", "driverOpts", "labels", "matchFullConfig"];
  if (ebs) {
    const ineffective: (keyof VolumeInputs)[] = [...docker, "autoprovision", "task", "efs", "timeoutSeconds"];
    return [["on an EBS volume, for which no Docker volume is made. Remove it.", ineffective]];
  }
  if (efs) return [["on an EFS volume, whose settings are all in efs. Remove it.", [...docker, "autoprovision"]]];
  if (scope === "task") {
    return [
      [
        'on a task volume, which is always created. Remove it, or set scope: "shared".',
        ["autoprovision", "matchFullConfig"],
      ],
    ];
  }
  return [
    ["on a shared volume, whose name is used as it is. Remove it.", ["task"]],
    ["on a shared volume that is never created. Remove it, or set autoprovision.", autoprovision ? [] : docker],
  ];
}

function ebsProblems({ volumeId, sourceVolumeHostPath: path }: NonNullable<VolumeInputs["ebs"]>): Problem[] {
  const field = "ebs.sourceVolumeHostPath";
  const problems = isUnknown(path) ? [] : hostPathProblems(field, path.replace(/^\/?/, "/"));
  const isEmpty = /^[/.]*$/.test(path) && problems.length === 0;
  const noId = "is not valid. Give one such as vol-0123456789abcdef0.";
  return [
    ...problems,
    ...problemIf(isEmpty, field, `is empty. Give the volume's folder in ${EBS_MOUNTS}.`),
    ...formatProblems("ebs.volumeId", volumeId, /^vol-[0-9a-f]+$/, noId),
  ];
}

/** The faults among a volume's settings. Any value may be unknown. */
export function volumeProblems(inputs: VolumeInputs): Problem[] {
  const { scope, driver, labels, efs, ebs } = inputs;
  const problems = [...nameProblems(inputs), ...(efs ? efsProblems(efs) : []), ...(ebs ? ebsProblems(ebs) : [])];
  for (const [why, fields] of ineffectiveSettings(inputs)) {
    const set = fields.filter((field) => inputs[field] !== undefined && inputs[field] !== false);
    problems.push(...set.map((path) => ({ path, message: `has no effect ${why}` })));
  }
  if (scope === "shared" && (efs ?? ebs)) {
    problems.push({ path: "scope", message: 'is "shared", but EFS and EBS volumes have task scope. Remove it.' });
  }
  if (driver === "") problems.push({ path: "driver", message: 'is empty. Name a driver, or remove it for "local".' });
  if (labels?.[OWNER_LABEL] !== undefined) {
    problems.push({ path: pathTo("labels", OWNER_LABEL), message: "is set by Longshore. Use another key." });
  }
  return problems;
}
