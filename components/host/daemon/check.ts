import type { Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { DaemonForm } from "../../daemon/form";
import { cannotExpress, gapProblem, type Placement, placeDaemon } from "../../daemon/placement";
import { hostMounts } from "../../daemon/targets/host-mounts";
import { isTarImage } from "../../registry/image";
import { type Problem, pathTo } from "../../rules/problem";
import { isWithin } from "./mounts";
import { LABEL_PREFIX } from "./render";
import { volumesOf } from "./volumes";

type Form = DaemonForm<"docker">;
type Fault = [field: string, why: string];

function mountFaults(daemon: Daemon, form: Form): Fault[] {
  const { communication, log } = hostMounts(daemon.name, form);
  const faults: Fault[] = [];
  if (communication.containerPath === log.containerPath) {
    faults.push(["logPath", `${log.containerPath} is also the communicationPath. Move one of the two.`]);
  }
  for (const [field, { containerPath }] of Object.entries({ communicationPath: communication, logPath: log })) {
    if (containerPath === "/") faults.push([field, 'nothing can be mounted over "/". Choose a directory.']);
    if (form.binds.some((bind) => bind.containerPath === containerPath)) {
      faults.push(["binds", `${containerPath} is taken by the daemon's own mount. Move the bind, or set ${field}.`]);
    }
  }
  for (const { containerPath, relabel, propagation } of form.binds) {
    if (relabel && propagation) {
      faults.push(["binds", `${containerPath} cannot have both ${relabel} and ${propagation}. Keep one of the modes.`]);
    }
  }
  for (const file of Object.keys(form.files)) {
    const mount = [...form.binds, communication, log].find(({ containerPath }) => isWithin(file, containerPath));
    if (mount) faults.push([pathTo("files", file), `it would be written into the host's ${mount.hostPath}. Move it.`]);
  }
  return faults;
}

function volumeFaults(daemon: Daemon, form: Form): Fault[] {
  const taken = [...form.binds, ...Object.values(hostMounts(daemon.name, form))].map((bind) => bind.containerPath);
  return volumesOf(form).flatMap(([path, { name, source }], index, all): Fault[] => {
    const file = Object.keys(form.files).find((one) => isWithin(one, path));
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

function settingFaults(form: Form): Fault[] {
  const faults: Fault[] = [];
  for (const [name, { value }] of Object.entries(form.secrets)) {
    if (value === undefined)
      faults.push([pathTo("secrets", name), "Docker reads no secret store. Give its value too."]);
  }
  for (const label of Object.keys(form.labels).filter((key) => key.startsWith(LABEL_PREFIX))) {
    faults.push([pathTo("labels", label), `labels that start with "${LABEL_PREFIX}" are Longshore's own. Rename it.`]);
  }
  if (form.archiveOnHost && !isTarImage(form.image)) {
    faults.push(["archiveOnHost", "the image is not an archive. Give image: { tar }, or unset this with null."]);
  }
  for (const field of ["entryPoint", "command"] as const) {
    if (form[field]?.length === 0 && (field === "entryPoint" || form.entryPoint === undefined)) {
      faults.push([field, "an empty list would leave the image's own in place. Give entryPoint the whole command."]);
    }
  }
  return faults;
}

function formProblems(daemon: Daemon, target: Target, form: Form): Problem[] {
  const faults = [...mountFaults(daemon, form), ...volumeFaults(daemon, form), ...settingFaults(form)];
  const problems = faults.map(([field, why]) => gapProblem(daemon, target, field, why));
  if (form.statements.length > 0) {
    const why = "there is no role to grant them to. Give the host or the daemon its own AWS credentials.";
    problems.push(cannotExpress(daemon, target, "statements", why));
  }
  if (form.readOnlyRootFilesystem && Object.keys(form.files).length > 0) {
    const why = "Docker cannot copy the daemon's files into a read-only container.";
    problems.push(cannotExpress(daemon, target, "readOnlyRootFilesystem", why));
  }
  return problems;
}

/** What becomes of `daemon` on a Docker host. What Docker cannot express is a gap. */
export function placeOnHost(daemon: Daemon, target: Target<"docker">): Placement<"docker"> {
  const placement = placeDaemon(daemon, target);
  const problems = placement.outcome === "run" ? formProblems(daemon, target, placement.form) : [];
  return problems.length > 0 ? { outcome: "gap", problems } : placement;
}
