// Will it fit? ECS accepts a task that no host can hold, and leaves it pending for ever.

import { pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import type { InstanceHardware } from "../../core/pools/hardware";
import type { Scope } from "../../core/scope";
import type { Daemon } from "../../daemon/define";
import { daemonPath, placeDaemon } from "../../daemon/placement";
import { hostTask } from "../daemon/host-task";
import { type ClusterDescription, type PoolDescription, poolTarget } from "./description";
import { bypassedLogFindings } from "./host-logs";
import { needOf, type PlacedTask, sharedPort, type TaskNeed } from "./needs";
import { ECS_CLUSTER_RULES as RULES } from "./rules";

// A host registers less than its nominal memory, by an amount that AWS does not publish. These are its bounds.
const LEAST_KEPT = 0.02;
const MOST_KEPT = 0.08;

/** What fit depends on in a cluster. */
export type Capacity = Pick<ClusterDescription, "label" | "daemons"> & {
  pools: Readonly<Record<string, Pick<PoolDescription, "hardware" | "reservedMemory">>>;
};

interface Pool {
  name: string;
  hardware: readonly InstanceHardware[];
  reservedMemory: number;
  daemons: (TaskNeed & { daemon: Daemon })[];
}

function poolsOf({ label, daemons, pools }: Capacity, only?: string): Pool[] {
  return Object.entries(pools)
    .filter(([name]) => only === undefined || name === only)
    .map(([name, { hardware, reservedMemory }]) => ({
      name,
      hardware: Array.isArray(hardware) ? hardware : [],
      reservedMemory,
      daemons: daemons.flatMap((daemon) => {
        const placement = placeDaemon(daemon, poolTarget(label, name));
        return placement.outcome === "run" ? [{ ...needOf(hostTask(daemon, placement.settings)), daemon }] : [];
      }),
    }));
}

const taken = (pool: Pool, what: "cpu" | "memory"): number => pool.daemons.reduce((sum, need) => sum + need[what], 0);

/** Why `type` cannot hold `need` beside the pool's daemons, if the system keeps the share `kept` of its memory. */
function shortfall(need: TaskNeed, type: InstanceHardware, pool: Pool, kept: number): string | undefined {
  const system = Math.ceil(type.memory * kept) + pool.reservedMemory;
  const cpu = type.cpu - taken(pool, "cpu");
  const memory = type.memory - system - taken(pool, "memory");
  const reasons = [
    need.architecture && need.architecture !== type.architecture && `is ${type.architecture}`,
    need.gpus > type.gpus && `has ${type.gpus} GPUs`,
    need.cpu > cpu && `has ${cpu} CPU units free (${type.cpu}, less ${taken(pool, "cpu")} for daemons)`,
    need.memory > memory &&
      `has ${memory} MiB free (${type.memory}, less ${system} for the system and ${taken(pool, "memory")} for daemons)`,
  ].filter(Boolean);
  return reasons.length > 0 ? `${type.instanceType} ${reasons.join(" and ")}` : undefined;
}

function describeNeed({ cpu, memory, gpus, architecture }: TaskNeed): string {
  return [`${cpu} CPU units`, `${memory} MiB`, gpus > 0 && `${gpus} GPUs`, architecture].filter(Boolean).join(", ");
}

function sizeFindings(need: TaskNeed, pools: readonly Pool[], where: string): Finding[] {
  if (pools.some((pool) => pool.hardware.length === 0)) return [];
  const hosts = pools.flatMap((pool) => pool.hardware.map((type) => ({ type, pool })));
  const shortfalls = (kept: number): string[] =>
    hosts.flatMap(({ type, pool }) => shortfall(need, type, pool, kept) ?? []);
  const needs = `the task needs ${describeNeed(need)}`;
  const certain = shortfalls(LEAST_KEPT);
  if (certain.length === hosts.length) {
    const message = `${needs}, which no host of ${where} can hold: ${certain.join("; ")}. Change the task, or run it on other instance types.`;
    return [findingOf(RULES.taskFitsPool, "runOn", message)];
  }
  const likely = shortfalls(MOST_KEPT);
  // Across pools, ECS simply picks a host that fits.
  if (likely.length === 0 || (pools.length > 1 && likely.length < hosts.length)) return [];
  const message = `${needs}, and ${where} may not scale out for it: ${likely.join("; ")}. Shrink the task, or use only larger types.`;
  return [findingOf(RULES.taskFitsEveryType, "runOn", message)];
}

function portHolder(need: TaskNeed, daemons: Pool["daemons"]): string | undefined {
  for (const { daemon, hostPorts } of daemons) {
    const port = sharedPort(need.hostPorts, hostPorts);
    if (port) return `the host port ${port} is held by the daemon "${daemon.name}"`;
  }
  return undefined;
}

/** Finds a task that `pool`, or with none given any pool, cannot hold, or that would not get on with its daemons. */
export function fitFindings(cluster: Capacity, pool: string | undefined, task: PlacedTask): Finding[] {
  const pools = poolsOf(cluster, pool);
  if (pools.length === 0) return [];
  const need = needOf(task);
  const where = pool === undefined ? `the cluster "${cluster.label}"` : `the pool "${pool}"`;
  const holders = pools.map(({ daemons }) => portHolder(need, daemons));
  const message = `${holders[0]} on every host of ${where}. Use another port, or the network mode "awsvpc".`;
  return [
    ...sizeFindings(need, pools, where),
    ...bypassedLogFindings(
      cluster.daemons,
      pools.map(({ name }) => name),
      task,
    ),
    ...(holders.every(Boolean) ? [findingOf(RULES.daemonHostPort, "containers", message)] : []),
  ];
}

/** Finds daemons that cannot all run on each host of a pool. */
export function daemonFitFindings(cluster: Capacity): Finding[] {
  return poolsOf(cluster).flatMap((pool) => {
    const need: TaskNeed = { cpu: taken(pool, "cpu"), memory: taken(pool, "memory"), gpus: 0, hostPorts: [] };
    const lacking = pool.hardware.flatMap((type) => shortfall(need, type, { ...pool, daemons: [] }, LEAST_KEPT) ?? []);
    const names = pool.daemons.map(({ daemon }) => daemon.name).join(", ");
    const tooBig = `its daemons (${names}) need ${describeNeed(need)}, but ${lacking.join("; ")}. Shrink them in this pool, or use larger types.`;
    return [
      ...(lacking.length > 0 ? [findingOf(RULES.daemonsFitPool, pathTo("pools", pool.name), tooBig)] : []),
      ...pool.daemons.flatMap((own, index) => {
        const holder = portHolder(own, pool.daemons.slice(0, index));
        const message = `in the pool "${pool.name}", ${holder}. Give one of the two another port.`;
        return holder ? [findingOf(RULES.daemonHostPort, daemonPath(own.daemon, "ports"), message)] : [];
      }),
    ];
  });
}

const sizesOf = ({ pools }: Capacity): Capacity["pools"] =>
  Object.fromEntries(
    Object.entries(pools).map(([name, { hardware, reservedMemory }]) => [name, { hardware, reservedMemory }]),
  );

/** Checks that `task` fits `pool`, or with none given some pool, before any later child is made. */
export function checkFit(scope: Scope, cluster: Capacity, pool: string | undefined, task: PlacedTask): void {
  scope.check({ pools: sizesOf(cluster), task }, ({ pools, task }) => fitFindings({ ...cluster, pools }, pool, task));
}

/** Checks that the cluster's daemons fit its hosts, before any later child is made. */
export function checkDaemonFit(scope: Scope, cluster: Capacity): void {
  scope.check(sizesOf(cluster), (pools) => daemonFitFindings({ ...cluster, pools }));
}
