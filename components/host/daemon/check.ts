import { type Problem, pathTo } from "../../base/problem";
import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { cannotExpress, gapProblem, type Placement, placeDaemon } from "../../daemon/placement";
import { hostMounts } from "../../daemon/targets/host-mounts";
import { isTarImage } from "../../registry/image";
import { isWithin } from "./mounts";
import { LABEL_PREFIX } from "./render";
import { volumesOf } from "./volumes";

type Effective = EffectiveSettings<"docker">;
type Fault = [field: string, why: string];

function mountFaults(daemon: Daemon, settings: Effective): Fault[] {
  const { communication, log } = hostMounts(daemon.name, settings);
  const faults: Fault[] = [];
  if (communication.containerPath === log.containerPath) {
    faults.push(["logPath", `${log.containerPath} is also the communicationPath. Move one of the two.`]);
  }
  for (const [field, { containerPath }] of Object.entries({ communicationPath: communication, logPath: log })) {
    if (containerPath === "/") faults.push([field, 'nothing can be mounted over "/". Choose a directory.']);
    if (settings.binds.some((bind) => bind.containerPath === containerPath)) {
      faults.push(["binds", `${containerPath} is taken by the daemon's own mount. Move the bind, or set ${field}.`]);
    }
  }
  for (const { containerPath, relabel, propagation } of settings.binds) {
    if (relabel && propagation) {
      faults.push(["binds", `${containerPath} cannot have both ${relabel} and ${propagation}. Keep one of the modes.`]);
    }
  }
  for (const file of Object.keys(settings.files)) {
    const mount = [...settings.binds, communication, log].find(({ containerPath }) => isWithin(file, containerPath));
    if (mount) faults.push([pathTo("files", file), `it would be written into the host's ${mount.hostPath}. Move it.`]);
  }
  return faults;
}

function volumeFaults(daemon: Daemon, settings: Effective): Fault[] {
  const taken = [...settings.binds, ...Object.values(hostMounts(daemon.name, settings))].map(
    (bind) => bind.containerPath,
  );
  return volumesOf(settings).flatMap(([path, { name, source }], index, all): Fault[] => {
    const file = Object.keys(settings.files).find((one) => isWithin(one, path));
    const isTaken = taken.includes(path) || all.findIndex(([other]) => other === path) < index;
    const faults = [
      !name === !source && "give either name or source, and unset the other with null.",
      path === "/" && 'nothing can be mounted over "/". Choose a directory.',
      isTaken && "another mount has that path. Move one of the two.",
      file !== undefined && `the file ${file} would be written into the volume. Move it.`,
    ];
    return faults.flatMap((why) => (why ? [[pathTo("volumes", path), why]] : []));
  });
}

function settingFaults(settings: Effective): Fault[] {
  const faults: Fault[] = [];
  for (const [name, { value }] of Object.entries(settings.secrets)) {
    if (value === undefined)
      faults.push([pathTo("secrets", name), "Docker reads no secret store. Give its value too."]);
  }
  for (const label of Object.keys(settings.labels).filter((key) => key.startsWith(LABEL_PREFIX))) {
    faults.push([pathTo("labels", label), `labels that start with "${LABEL_PREFIX}" are Longshore's own. Rename it.`]);
  }
  if (settings.archiveOnHost && !isTarImage(settings.image)) {
    faults.push(["archiveOnHost", "the image is not an archive. Give image: { tar }, or unset this with null."]);
  }
  for (const field of ["entryPoint", "command"] as const) {
    if (settings[field]?.length === 0 && (field === "entryPoint" || settings.entryPoint === undefined)) {
      faults.push([field, "an empty list would leave the image's own in place. Give entryPoint the whole command."]);
    }
  }
  return faults;
}

function settingsProblems(daemon: Daemon, target: Target, settings: Effective): Problem[] {
  const faults = [...mountFaults(daemon, settings), ...volumeFaults(daemon, settings), ...settingFaults(settings)];
  const problems = faults.map(([field, why]) => gapProblem(daemon, target, field, why));
  if (settings.statements.length > 0) {
    const why = "there is no role to grant them to. Give the host or the daemon its own AWS credentials.";
    problems.push(cannotExpress(daemon, target, "statements", why));
  }
  if (settings.readOnlyRootFilesystem && Object.keys(settings.files).length > 0) {
    const why = "Docker cannot copy the daemon's files into a read-only container.";
    problems.push(cannotExpress(daemon, target, "readOnlyRootFilesystem", why));
  }
  return problems;
}

/** What becomes of `daemon` on a Docker host. What Docker cannot express is a gap. */
export function placeOnHost(daemon: Daemon, target: Target<"docker">): Placement<"docker"> {
  const placement = placeDaemon(daemon, target);
  const problems = placement.outcome === "run" ? settingsProblems(daemon, target, placement.settings) : [];
  return problems.length > 0 ? { outcome: "gap", problems } : placement;
}
