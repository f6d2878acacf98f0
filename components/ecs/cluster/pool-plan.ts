// A pool's arguments, checked and looked up, before any of its resources.
import * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../../base/problem";
import { type Diagnostics, run } from "../../base/rule";
import { publicParameter } from "../../core/lookups";
import { poolProblems, type WithPoolDefaults, withPoolDefaults } from "../../core/pools/args";
import { hostKindOf, type InstanceHardware, lookUpHardware } from "../../core/pools/hardware";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import { settingsOn } from "../../daemon/placement";
import { poolTarget } from "../placement/compute";
import type { EcsPoolArgs } from "./args";
import { imageParameter } from "./image";
import { poolDiskSize, poolImage } from "./rules";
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
  const { spot, onDemandBase, max } = pool;
  const baseFault = !spot
    ? "has no effect without spot. Remove it, or set spot: true."
    : (onDemandBase ?? 0) > max && `${onDemandBase} is above max, which is ${max}. Change one.`;
  return [
    ...poolProblems(path, args),
    ...checkHostConfig(path, configOf(name, pool, daemons)),
    ...(onDemandBase !== undefined && baseFault ? [{ path: pathTo(path, "onDemandBase"), message: baseFault }] : []),
    ...run([poolDiskSize], { ...pool, path }),
  ];
}

function recommendedImage(
  scope: Scope,
  path: string,
  { os, hardware }: Pick<PoolPlan, "os" | "hardware">,
): pulumi.Output<string> {
  scope.check<unknown>(hardware, (types) =>
    Array.isArray(types) ? run([poolImage], { path, os, kind: hostKindOf(types) }) : [],
  );
  return hardware.apply((types) => {
    const kind = hostKindOf(types);
    // With that rule waived, the hosts go without drivers.
    const parameter = imageParameter(os, kind) ?? imageParameter(os, { ...kind, accelerator: "none" });
    return publicParameter(scope, parameter as string);
  });
}

/** Looks up the hardware and the image of a pool that `checkPool` has passed, and checks what depends on them. */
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
