/** A task's size. */
export interface FargateSize {
  /** CPU units, 1024 to a vCPU. */
  cpu: number;
  /** MiB. */
  memory: number;
}

/** One CPU size of Fargate and the memory that goes with it. */
export interface FargateCpuTier {
  /** CPU units, 1024 to a vCPU. */
  cpu: number;
  /** Each allowed amount in MiB, ascending. */
  memory: readonly number[];
  /** Whether Windows tasks can have it. */
  windows: boolean;
}

/** What a task needs at the least. An amount that is left out counts as 0. */
export interface FargateNeed extends Partial<FargateSize> {
  /** `linux`, `windows`, or an `operatingSystemFamily` of the ECS API. Default: Linux. */
  os?: string;
}

const steps = (first: number, last: number, step: number): number[] =>
  Array.from({ length: (last - first) / step + 1 }, (_, index) => first + index * step);

/** Every size that Fargate offers, ascending. */
export const FARGATE_SIZES: readonly FargateCpuTier[] = [
  { cpu: 256, memory: [512, 1024, 2048], windows: false },
  { cpu: 512, memory: steps(1024, 4096, 1024), windows: false },
  { cpu: 1024, memory: steps(2048, 8192, 1024), windows: true },
  { cpu: 2048, memory: steps(4096, 16384, 1024), windows: true },
  { cpu: 4096, memory: steps(8192, 30720, 1024), windows: true },
  { cpu: 8192, memory: steps(16384, 61440, 4096), windows: false },
  { cpu: 16384, memory: steps(32768, 122880, 8192), windows: false },
  { cpu: 32768, memory: [61440, 122880, 249856], windows: false },
];

/** The tiers that an operating system can have. */
export function fargateTiers(os = "linux"): readonly FargateCpuTier[] {
  return /^windows/i.test(os) ? FARGATE_SIZES.filter((tier) => tier.windows) : FARGATE_SIZES;
}

/** The smallest Fargate size that holds `need`, or undefined when none does. */
export function smallestFargateSize(need: FargateNeed): FargateSize | undefined {
  for (const tier of fargateTiers(need.os)) {
    const memory = tier.memory.find((amount) => amount >= (need.memory ?? 0));
    if (tier.cpu >= (need.cpu ?? 0) && memory !== undefined) return { cpu: tier.cpu, memory };
  }
  return undefined;
}

const LONGEST_AMOUNT = 32;

function parseAmount(value: unknown, unit: string): number | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) && value >= 0 ? value : undefined;
  if (typeof value !== "string" || value.length > LONGEST_AMOUNT) return undefined;
  const [, number, suffix] = /^(\d+|\d*\.\d+) *([a-z]*)$/i.exec(value.trim()) ?? [];
  if (suffix?.toLowerCase() === unit) return Math.round(Number(number) * 1024);
  return suffix === "" ? parseAmount(Number(number), unit) : undefined;
}

/** A task's `cpu` in CPU units, from `1024`, `"1024"` or `"1 vCPU"`. Anything else gives undefined. */
export function parseCpu(value: unknown): number | undefined {
  return parseAmount(value, "vcpu");
}

/** A task's `memory` in MiB, from `2048`, `"2048"` or `"2 GB"`. Anything else gives undefined. */
export function parseMemory(value: unknown): number | undefined {
  return parseAmount(value, "gb");
}
