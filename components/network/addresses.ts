// A zone's ranges depend only on its place, never on the number of zones, so adding one moves nothing.
// The VPC is cut in eighths: six for private subnets, one spare, and the last cut in eighths again for public ones.
import { Address4 } from "ip-address";
import type { Problem } from "../base/problem";

/** The most zones that any region has. */
export const MAX_ZONES = 6;

/** The bits that a prefix grows by when a range is cut in eighths. */
export const EIGHTH_BITS = 3;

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

/** A problem if `cidr` has bits set after its prefix. */
export function misalignment(cidr: string): Problem[] {
  const range = new Address4(cidr);
  const start = `${range.startAddress().correctForm()}/${range.subnetMask}`;
  return start === cidr
    ? []
    : [{ path: "cidr", message: `"${cidr}" starts in the middle of its range. Write "${start}".` }];
}
