// What a task takes of a host, as the ECS scheduler counts it.
import { isPlainObject } from "../../base/unknown";
import { parseCpu, parseMemory } from "../../rules/fargate-sizes";

/** The parts of a `RegisterTaskDefinition` input that placement depends on. Any may be unknown. */
export interface PlacedTask {
  cpu?: unknown;
  memory?: unknown;
  networkMode?: unknown;
  runtimePlatform?: unknown;
  containerDefinitions?: unknown;
}

/** Ports from `first` to `last`. */
export interface PortClaim {
  first: number;
  last: number;
  protocol: string;
}

/** The least that a task takes. What is unknown counts as nothing. */
export interface TaskNeed {
  cpu: number;
  memory: number;
  gpus: number;
  architecture?: "x86_64" | "arm64";
  hostPorts: PortClaim[];
}

/** The entries of a list that are known. */
export const objectsIn = (list: unknown): Record<string, unknown>[] =>
  Array.isArray(list) ? list.filter(isPlainObject) : [];
const sum = (amounts: readonly (number | undefined)[]): number => amounts.reduce<number>((a, b) => a + (b ?? 0), 0);

/** The ports in `field` of a container's mappings, with its ranges where `field` is the container's own side. */
export function portClaims(container: { portMappings?: unknown }, field: "containerPort" | "hostPort"): PortClaim[] {
  return objectsIn(container.portMappings).flatMap(({ protocol = "tcp", containerPortRange: range, [field]: port }) => {
    if (protocol !== "tcp" && protocol !== "udp") return [];
    if (typeof port === "number" && port > 0) return [{ first: port, last: port, protocol }];
    const bounds = field === "containerPort" && typeof range === "string" ? /^(\d+)-(\d+)$/.exec(range) : null;
    return bounds ? [{ first: Number(bounds[1]), last: Number(bounds[2]), protocol }] : [];
  });
}

/** A port that both lists claim, as `8126/tcp`. */
export function sharedPort(ours: readonly PortClaim[], theirs: readonly PortClaim[]): string | undefined {
  for (const { first, last, protocol } of ours) {
    const other = theirs.find((claim) => claim.protocol === protocol && claim.first <= last && first <= claim.last);
    if (other) return `${Math.max(first, other.first)}/${protocol}`;
  }
  return undefined;
}

/** What `task` takes of a host. */
export function needOf(task: PlacedTask): TaskNeed {
  const containers = objectsIn(task.containerDefinitions);
  const total = (
    own: unknown,
    parse: typeof parseCpu,
    amount: (container: Record<string, unknown>) => unknown,
  ): number => parse(own) ?? sum(containers.map((container) => parse(amount(container))));
  const stated = isPlainObject(task.runtimePlatform) ? task.runtimePlatform.cpuArchitecture : undefined;
  const side = ({ host: "containerPort", bridge: "hostPort" } as const)[
    typeof task.networkMode === "object" ? "" : String(task.networkMode ?? "bridge")
  ];
  return {
    cpu: total(task.cpu, parseCpu, ({ cpu }) => cpu),
    memory: total(task.memory, parseMemory, ({ memory, memoryReservation }) => memoryReservation || memory),
    gpus: sum(
      containers
        .flatMap((container) => objectsIn(container.resourceRequirements))
        .map(({ type, value }) => (type === "GPU" ? (value === "ALL" ? 1 : parseCpu(value)) : 0)),
    ),
    architecture: stated === "ARM64" ? "arm64" : stated === "X86_64" ? "x86_64" : undefined,
    hostPorts: side ? containers.flatMap((container) => portClaims(container, side)) : [],
  };
}
