import { type Problem, pathTo } from "../../base/problem";
import { UNKNOWN } from "../../base/unknown";
import type { EcsTaskSettings } from "./args";
import type { EcsContainerDefinition } from "./container";
import type { VolumeDefinition } from "./request";
import { sortedEntries } from "./values";
import type { EcsVolume } from "./volume";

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
      message ? [{ path: pathTo("volumes", name), message: message as string }] : [],
    );
  });
}
