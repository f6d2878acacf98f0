import type { RuleInfo } from "../base/rule";

/** The zones in which EKS will not place a control plane, by id, since names differ between accounts. */
export const EKS_REFUSED_ZONE_IDS: readonly string[] = ["use1-az3", "usw1-az2", "cac1-az3"];

export const NETWORK_RULES = {
  size: {
    id: "network-size",
    severity: "error",
    summary: "A VPC is no larger than /16, and large enough for public subnets of /28.",
    source: "EC2 API reference: CreateVpc, CreateSubnet",
  },
  reservedRange: {
    id: "network-reserved-range",
    severity: "error",
    summary: "A VPC lies outside 0.0.0.0/8, 127.0.0.0/8, 169.254.0.0/16 and 224.0.0.0/4.",
    source: "VPC user guide: VPC CIDR blocks",
  },
  dockerRange: {
    id: "network-docker-range",
    severity: "warning",
    summary: "A VPC stays clear of 172.17.0.0/16, which Docker's bridge uses on every host.",
    source: "VPC user guide: VPC CIDR blocks",
  },
  endpointWithoutDns: {
    id: "network-endpoint-dns",
    severity: "error",
    summary: "An interface endpoint is for a service that has a private DNS name, which DynamoDB lacks.",
    source: `EC2's error "Private DNS can't be enabled"`,
  },
  unknownZone: {
    id: "network-unknown-zone",
    severity: "error",
    summary: "Each zone that a network names is in the provider's region.",
    source: "EC2 API reference: CreateSubnet",
  },
} as const satisfies Record<string, RuleInfo>;
