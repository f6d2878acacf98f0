import { error, warning } from "../../base/rule";
import type { Field } from "../field";
import { checkFormat, checkUnset, type Format } from "../field-checks";
import { ecsApi } from "../sources";
import type { Container, Task, TaskRule } from "./task";

/** On Linux or Windows. */
const ABSOLUTE: Format = { pattern: /^([/\\]|[a-z]:)/i, description: "an absolute path" };
/** Docker takes such a word in place of a host path as the name of a volume. */
const VOLUME_NAME = /^[a-z0-9][\w.-]+$/i;

const mountPathsOf = (container: Container): Field<string>[] =>
  container.at("mountPoints").items.map((mount) => mount.at("containerPath"));
const pathsOf = (container: Container): Field<string>[] => [
  ...mountPathsOf(container),
  container.at("workingDirectory"),
];

const isOnContainerd = ({ isFargate, runsOn }: Task): boolean => isFargate || runsOn.has("MANAGED_INSTANCES");

/** An `awsvpc` task that lists no compatibility may be meant for Fargate. */
const isOnDocker = (task: Task): boolean =>
  !task.mayBeFargate &&
  !isOnContainerd(task) &&
  (task.runsOn.size > 0 || (task.networkMode !== undefined && task.networkMode !== "awsvpc"));

export const PATH_RULES: TaskRule[] = [
  error(
    "docker-path",
    "Where Docker runs the task, host paths, mount paths and the working directory are absolute, and nothing is mounted at `/`.",
    "aws/amazon-ecs-cli#181; docker/cli#2204; Docker's checks of mounts",
    (task, report) => {
      if (!isOnDocker(task)) return;
      for (const path of task.containers.flatMap(pathsOf)) checkFormat(report, path, ABSOLUTE);
      for (const path of task.containers.flatMap(mountPathsOf)) {
        if (path.value === "/") checkUnset(report, path, "Docker mounts nothing there. Use a folder such as /host.");
      }
      for (const volume of task.request.at("volumes").items) {
        const source = volume.at("host").at("sourcePath");
        if (!VOLUME_NAME.test(source.value ?? "")) checkFormat(report, source, ABSOLUTE);
      }
    },
  ),
  warning(
    "relative-path",
    "Mount paths and the working directory are absolute on Fargate and Managed Instances too.",
    ecsApi("MountPoint.containerPath, ContainerDefinition.workingDirectory"),
    (task, report) => {
      if (!isOnContainerd(task)) return;
      for (const path of task.containers.flatMap(pathsOf)) checkFormat(report, path, ABSOLUTE);
    },
  ),
];
