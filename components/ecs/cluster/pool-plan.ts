// A pool's arguments, checked and looked up, before any of its resources.
import * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { findingOf } from "../../base/rule";
import { isUnknown } from "../../base/unknown";
import { publicParameter } from "../../core/lookups";
import { poolProblems, type WithPoolDefaults, withPoolDefaults } from "../../core/pools/args";
import { hostKindOf, type InstanceHardware, lookUpHardware } from "../../core/pools/hardware";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import { settingsOn } from "../../daemon/placement";
import type { EcsPoolArgs } from "./args";
import { poolTarget } from "./description";
import { imageParameter, SMALLEST_DISK } from "./image";
import { ECS_CLUSTER_RULES as RULES } from "./rules";
import { checkHostConfig, type HostConfig, renderUserData } from "./user-data";

/** A pool that is ready to be made. */
export interface PoolPlan extends WithPoolDefaults<EcsPoolArgs> {
  name: string;
  reservedMemory: number;
  hardware: pulumi.Output<InstanceHardware[]>;
  imageId: pulumi.Input<string>;
  /** Its user data, but for the cluster's name. It may hold `Output`s. */
  config: HostConfig;
}

function configOf(name: string, pool: WithPoolDefaults<EcsPoolArgs>, daemons: readonly Daemon[]): HostConfig {
  const settings = daemons.map((daemon) => settingsOn(daemon, poolTarget("", name)));
  return {
    os: pool.os,
    cluster: "",
    pool: name,
    attributes: pool.attributes ?? {},
    spot: pool.spot,
    reservedMemory: pool.reservedMemory ?? 0,
    containerMetadataAccess: pool.containerMetadataAccess ?? false,
    privilegedDaemon: settings.some(({ privileged, skip }) => privileged && !skip),
    agentSettings: (pool.agentSettings ?? {}) as HostConfig["agentSettings"],
    userData: pool.userData as string | undefined,
  };
}

/** What is wrong with the plain fields of one pool. */
export function checkPool(name: string, args: EcsPoolArgs, daemons: readonly Daemon[]): Diagnostics {
  const path = pathTo("pools", name);
  const pool = withPoolDefaults(args);
  const { os, ami, diskSize, spot, onDemandBase, max } = pool;
  const baseFault = !spot
    ? "has no effect without spot. Remove it, or set spot: true."
    : (onDemandBase ?? 0) > max && `${onDemandBase} is above max, which is ${max}. Change one.`;
  const tooSmall = `${diskSize} GiB cannot hold the ${os} image. Give at least ${SMALLEST_DISK[os]}.`;
  return [
    ...poolProblems(path, args),
    ...checkHostConfig(path, configOf(name, pool, daemons)),
    ...(onDemandBase !== undefined && baseFault ? [{ path: pathTo(path, "onDemandBase"), message: baseFault }] : []),
    ...(ami === undefined && diskSize < SMALLEST_DISK[os]
      ? [findingOf(RULES.poolDiskSize, pathTo(path, "diskSize"), tooSmall)]
      : []),
  ];
}

function recommendedImage(
  scope: Scope,
  path: string,
  { os, hardware }: Pick<PoolPlan, "os" | "hardware">,
): pulumi.Output<string> {
  scope.check<unknown>(hardware, (types) => {
    if (isUnknown(types)) return [];
    const kind = hostKindOf(types as InstanceHardware[]);
    if (imageParameter(os, kind) !== undefined) return [];
    const other = os === "al2023" ? "bottlerocket" : "al2023";
    const message = `Longshore knows no ${os} image of ECS for ${kind.architecture} with ${kind.accelerator}. Set os: "${other}", or give ami.`;
    return [findingOf(RULES.poolImage, pathTo(path, "instanceTypes"), message)];
  });
  return hardware.apply((types) => {
    const kind = hostKindOf(types);
    // With that rule waived, the hosts go without drivers.
    const parameter = imageParameter(os, kind) ?? imageParameter(os, { ...kind, accelerator: "none" });
    return publicParameter(scope, parameter as string);
  });
}

/** Looks up and checks what `poolVerdicts` could not. */
export function planPool(scope: Scope, name: string, args: EcsPoolArgs, daemons: readonly Daemon[]): PoolPlan {
  const path = pathTo("pools", name);
  const pool = withPoolDefaults(args);
  const config = configOf(name, pool, daemons);
  const hardware = lookUpHardware(scope, path, pool.instanceTypes);
  scope.check(config, (settled) => checkHostConfig(path, settled));
  scope.track(pathTo(path, "transform"), pool.transform);
  const imageId = pool.ami ?? recommendedImage(scope, path, { os: pool.os, hardware });
  return { ...pool, name, reservedMemory: config.reservedMemory, hardware, imageId, config };
}

/** The pool's user data in base64, checked once more now that all of it is known. */
export function userDataOf(scope: Scope, pool: PoolPlan, cluster: pulumi.Input<string>): pulumi.Output<string> {
  const path = pathTo("pools", pool.name);
  // No message of this check quotes a value, so it can run on secrets.
  return pulumi.output({ ...pool.config, cluster }).apply((config) => {
    scope.report(checkHostConfig(path, config));
    return Buffer.from(renderUserData(config)).toString("base64");
  });
}
