// How a new host learns its cluster and pool.

import { sortedByKey } from "../../base/maps";
import { merge } from "../../base/merge";
import { type Problem, pathTo } from "../../base/problem";
import { type Finding, run } from "../../base/rule";
import { isPlainObject, isUnknown } from "../../base/unknown";
import type { PoolOs } from "../../core/pools/args";
import { userDataSize } from "../../core/pools/rules";
import { multipart, shellWord, toml, userPart } from "../../core/pools/user-data";
import { POOL_ATTRIBUTE } from "../placement/compute";
import { bottlerocketSetting } from "./rules";

type Setting = string | number | boolean | readonly string[];

/** All that goes into a host's user data, with its `Output`s resolved. */
export interface HostConfig {
  os: PoolOs;
  cluster: string;
  pool: string;
  attributes: Readonly<Record<string, string>>;
  spot: boolean;
  reservedMemory: number;
  containerMetadataAccess: boolean;
  /** Whether a daemon of the pool is privileged, which Bottlerocket forbids unless told. */
  privilegedDaemon: boolean;
  agentSettings: Readonly<Record<string, Setting>>;
  userData?: string;
}

/** The agent's settings that an argument decides, with what to do instead. */
const DECIDED = new Map([
  ["ECS_CLUSTER", "Remove it."],
  ["cluster", "Remove it."],
  ["ECS_INSTANCE_ATTRIBUTES", "Use the pool's attributes."],
  ["instance-attributes", "Use the pool's attributes."],
  ["ECS_RESERVED_MEMORY", "Use the pool's reservedMemory."],
  ["reserved-memory", "Use the pool's reservedMemory."],
]);

const attributesOf = ({ attributes, pool }: HostConfig): Record<string, string> =>
  sortedByKey({ ...attributes, [POOL_ATTRIBUTE]: pool });

function al2023(config: HostConfig): string {
  const settings: Record<string, Setting> = sortedByKey({
    ECS_CLUSTER: config.cluster,
    ECS_INSTANCE_ATTRIBUTES: JSON.stringify(attributesOf(config)),
    ...(!config.containerMetadataAccess && { ECS_AWSVPC_BLOCK_IMDS: true }),
    ...(config.spot && { ECS_ENABLE_SPOT_INSTANCE_DRAINING: true }),
    ...(config.reservedMemory > 0 && { ECS_RESERVED_MEMORY: config.reservedMemory }),
    ...config.agentSettings,
  });
  const lines = Object.entries(settings).map(([name, value]) =>
    shellWord(`${name}=${typeof value === "string" ? value : JSON.stringify(value)}`),
  );
  const own = `#!/bin/bash\nprintf '%s\\n' \\\n  ${lines.join(" \\\n  ")} \\\n  >>/etc/ecs/ecs.config\n`;
  return multipart([own, ...(config.userData ? [config.userData] : [])].map(userPart));
}

/** Keeps `1` and `1.0` apart, as TOML does. */
const parseToml = (text = ""): Record<string, unknown> => toml().parse(text, { integersAsBigInt: true });

function bottlerocket(config: HostConfig): string {
  const defaults = {
    // The launch template's hop limit keeps only `bridge` tasks from instance metadata, and not `awsvpc` ones.
    "awsvpc-block-imds": !config.containerMetadataAccess,
    ...(config.spot && { "enable-spot-instance-draining": true }),
    ...(config.privilegedDaemon && { "allow-privileged-containers": true }),
  };
  const decided = {
    ...sortedByKey(config.agentSettings),
    cluster: config.cluster,
    ...(config.reservedMemory > 0 && { "reserved-memory": config.reservedMemory }),
    "instance-attributes": attributesOf(config),
  };
  const ecs = Object.entries({ ...defaults, ...decided }).map(([key, value]) => [
    key,
    Number.isInteger(value) ? BigInt(value as number) : value,
  ]);
  const document = merge(parseToml(config.userData), { settings: { ecs: Object.fromEntries(ecs) } });
  return toml().stringify(document, { numbersAsFloat: true });
}

/** The user data of a config that `checkHostConfig` has passed, before base64. */
export function renderUserData(config: HostConfig): string {
  return config.os === "al2023" ? al2023(config) : bottlerocket(config);
}

function settingFault({ os, privilegedDaemon }: HostConfig, name: string, value: Setting): string | undefined {
  if (DECIDED.has(name)) return `is set by Longshore. ${DECIDED.get(name)}`;
  if (
    privilegedDaemon &&
    ((name === "allow-privileged-containers" && value === false) ||
      (name === "ECS_DISABLE_PRIVILEGED" && String(value) === "true"))
  ) {
    return "keeps a privileged daemon of this pool from starting. Remove it, or skip the daemon in this pool.";
  }
  if (os === "bottlerocket") {
    return /^[a-z][a-z0-9-]*$/.test(name)
      ? undefined
      : 'is not a key of Bottlerocket\'s settings.ecs, such as "container-stop-timeout".';
  }
  if (!/^[A-Z][A-Z0-9_]*$/.test(name)) return "is not a variable of the ECS agent, such as ECS_CONTAINER_STOP_TIMEOUT.";
  return typeof value === "string" && /\p{Cc}/u.test(value)
    ? "must be one line. Remove the control character."
    : undefined;
}

function userDataFault({ os, userData }: HostConfig): string | undefined {
  if (userData === undefined || isUnknown(userData)) return undefined;
  if (os === "al2023") {
    if (/^\[settings\b/m.test(userData) && !userData.startsWith("#!"))
      return 'is TOML for Bottlerocket. Set os: "bottlerocket".';
    return /^(MIME-Version|Content-Type):/i.test(userData)
      ? "is a MIME document. Give one script or #cloud-config."
      : undefined;
  }
  try {
    const { settings = {}, ...rest } = parseToml(userData);
    if (!isPlainObject(settings) || Object.keys(rest).length > 0)
      return "has keys outside [settings]. Move them there.";
    return "ecs" in settings ? "has [settings.ecs]. Give those keys as the pool's agentSettings." : undefined;
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    return `is not valid TOML at line ${(error as { line?: number }).line}. Bottlerocket takes settings, not scripts.`;
  }
}

/** What is wrong with the user data of the pool at `path`. Values that are not known yet count as empty. */
export function checkHostConfig(path: string, config: HostConfig): (Problem | Finding)[] {
  const fault = userDataFault(config);
  const problems: Problem[] = [
    ...Object.entries(config.agentSettings).flatMap(([name, value]) => {
      const message = settingFault(config, name, isUnknown(value) ? "" : value);
      return message ? [{ path: pathTo(path, "agentSettings", name), message }] : [];
    }),
    ...Object.keys(config.attributes)
      .filter((name) => name === POOL_ATTRIBUTE || name.startsWith("ecs."))
      .map((name) => ({ path: pathTo(path, "attributes", name), message: "is a reserved name. Choose another." })),
    ...(fault ? [{ path: pathTo(path, "userData"), message: fault }] : []),
  ];
  if (problems.length > 0) return problems;
  const known = <T>(value: T): T | "" => (isUnknown(value) ? "" : value);
  const rendered = renderUserData({
    ...config,
    cluster: known(config.cluster),
    userData: known(config.userData),
    agentSettings: Object.fromEntries(
      Object.entries(config.agentSettings).map(([name, value]) => [name, known(value)]),
    ),
  });
  return [
    ...run([bottlerocketSetting], { ...config, path }),
    ...run([userDataSize], { path: pathTo(path, "userData"), userData: rendered }),
  ];
}
