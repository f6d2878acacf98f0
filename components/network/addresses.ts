// A zone's ranges depend only on its place, never on the number of zones, so adding one moves nothing.
// The VPC is cut in eighths: six for private subnets, one spare, and the last cut in eighths again for public ones.
import { Address4 } from "ip-address";
import type { Problem } from "../base/problem";
import { type Finding, findingOf } from "../base/rule";
import { NETWORK_RULES } from "./rules";

/** The most zones that any region has. */
export const MAX_ZONES = 6;

const EIGHTH_BITS = 3;
const LARGEST_VPC = 16;
const SMALLEST_VPC = 28 - 2 * EIGHTH_BITS;
const RESERVED_RANGES = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"];
const DOCKER_RANGE = "172.17.0.0/16";

function eighth(cidr: string, index: number): string {
  const range = new Address4(cidr);
  const prefix = range.subnetMask + EIGHTH_BITS;
  const start = range.startAddress().bigInt() + (BigInt(index) << BigInt(32 - prefix));
  return `${Address4.fromBigInt(start).correctForm()}/${prefix}`;
}

/** The ranges of the subnets in the zone at `index`. */
export function subnetRanges(cidr: string, index: number): { private: string; public: string } {
  return { private: eighth(cidr, index), public: eighth(eighth(cidr, 7), index) };
}

/** What is wrong with `cidr` as the range of a VPC. */
export function checkRange(cidr: string): (Finding | Problem)[] {
  const range = new Address4(cidr);
  const start = `${range.startAddress().correctForm()}/${range.subnetMask}`;
  if (start !== cidr)
    return [{ path: "cidr", message: `"${cidr}" starts in the middle of its range. Write "${start}".` }];
  const isIn = (other: string): boolean => range.isInSubnet(new Address4(other));
  const reserved = RESERVED_RANGES.find(isIn);
  const findings: Finding[] = [];
  if (range.subnetMask < LARGEST_VPC || range.subnetMask > SMALLEST_VPC) {
    const message = `"${cidr}" is a /${range.subnetMask}. Use /${LARGEST_VPC} to /${SMALLEST_VPC}.`;
    findings.push(findingOf(NETWORK_RULES.size, "cidr", message));
  }
  if (reserved) {
    const message = `"${cidr}" is in ${reserved}, which is reserved. Use a private range, such as 10.0.0.0/16.`;
    findings.push(findingOf(NETWORK_RULES.reservedRange, "cidr", message));
  }
  if (isIn(DOCKER_RANGE)) {
    const message = `"${cidr}" overlaps Docker's bridge, so hosts may not reach it. Use another range.`;
    findings.push(findingOf(NETWORK_RULES.dockerRange, "cidr", message));
  }
  return findings;
}
