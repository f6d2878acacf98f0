import type { RuleInfo } from "../base/rule";

export const HOST_RULES = {
  plainTcp: {
    id: "docker-host-plain-tcp",
    severity: "warning",
    summary: "A Docker engine on TCP is reached with mutual TLS.",
    source: "Docker manual: Protect the Docker daemon socket",
  },
} as const satisfies Record<string, RuleInfo>;
