// From a path in the request that the rules read, back to the argument that the user wrote.

import { pathTo } from "../../base/problem";
import { isPlainObject } from "../../base/unknown";
import type { EcsTaskSettings, EcsTaskTransform } from "./args";
import { containersPath, type EcsTaskRequest, givenContainers } from "./request";

/** What a path is traced through. */
export interface Origins {
  args: EcsTaskSettings & { transform?: EcsTaskTransform };
  request: EcsTaskRequest;
  /** Daemons by container name. */
  sidecars: Readonly<Record<string, string>>;
}

const RENAMED: Record<string, string> = {
  taskRoleArn: "taskRole.arn",
  executionRoleArn: "executionRole.arn",
  requiresCompatibilities: "runOn",
};

/** The fields that the API and `aws.ecs.TaskDefinition` spell alike, so that the rules can read an override of them. */
const OVERRIDABLE = ["family", "cpu", "memory", "networkMode", "pidMode", "ipcMode", "runtimePlatform"];

/** What `transform.taskDefinition` changes among those. */
export function overriddenFields({ transform }: Origins["args"]): Record<string, unknown> {
  const changes = transform?.taskDefinition?.args;
  return Object.fromEntries(
    Object.entries(isPlainObject(changes) ? changes : {}).filter(([field]) => OVERRIDABLE.includes(field)),
  );
}

const LISTED_ENTRY = /^\.(environment|secrets|logConfiguration\.secretOptions)\[(\d+)\]/;
const VOLUME_SETTINGS =
  /^\.(host|dockerVolumeConfiguration|efsVolumeConfiguration(\.authorizationConfig)?|configuredAtLaunch)/;

function fieldAt(container: unknown, field: string): unknown {
  return field.split(".").reduce((value, key) => (isPlainObject(value) ? value[key] : undefined), container);
}

function containerPath({ args, request, sidecars }: Origins, index: number, rest: string): string {
  const container = request.containerDefinitions[index];
  const name = container?.name ?? "";
  const patch = args.transform?.containers?.[name];
  if (patch && (/\w+/.exec(rest)?.[0] ?? "") in patch) return `${pathTo("transform.containers", name)}${rest}`;
  const given = givenContainers(args)[index];
  if (given === undefined) return `${pathTo("daemons", sidecars[name] ?? name)}${rest}`;

  const base = pathTo(containersPath(args), index);
  const [, field, position] = LISTED_ENTRY.exec(rest) ?? [];
  if (field === undefined || Array.isArray(fieldAt(given, field))) return `${base}${rest}`;
  const entries = fieldAt(container, field);
  const key: unknown = Array.isArray(entries) ? entries[Number(position)]?.name : undefined;
  return typeof key === "string" ? pathTo(`${base}.${field}`, key) : `${base}.${field}`;
}

function volumePath({ args, request }: Origins, index: number, rest: string): string {
  if (index < (args.taskDefinition?.volumes?.length ?? 0)) return `taskDefinition.volumes[${index}]${rest}`;
  const base = pathTo("volumes", request.volumes[index]?.name ?? "");
  return rest === ".name" ? base : `${base}${rest.replace(VOLUME_SETTINGS, "")}`;
}

/** The user's own path for `path` in the task's request. */
export function taskPath(origins: Origins, path: string): string {
  const [, field = "", index, rest = ""] = /^(\w*)(?:\[(\d+)\])?(.*)$/s.exec(path) ?? [];
  const file: Record<string, unknown> | undefined = origins.args.taskDefinition;
  if (field === "containerDefinitions") {
    return index === undefined ? containersPath(origins.args) : containerPath(origins, Number(index), rest);
  }
  if (field === "volumes" && index !== undefined) return volumePath(origins, Number(index), rest);
  if (field in overriddenFields(origins.args)) return `transform.taskDefinition.args.${path}`;
  if (file?.[field] !== undefined) return `taskDefinition.${path}`;
  return Object.hasOwn(RENAMED, field) ? (RENAMED[field] as string) : path;
}
