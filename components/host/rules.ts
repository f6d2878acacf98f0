import { warning } from "../base/rule";
import { type Connection, transportOf } from "../provider/connection";

export const plainTcp = warning<Connection>(
  "docker-host-plain-tcp",
  "A Docker engine on TCP is reached with mutual TLS.",
  "Docker manual: Protect the Docker daemon socket",
  ({ address, tls }, report) => {
    if (transportOf(address) !== "tcp" || tls !== undefined) return;
    report("address", `${address} has no TLS, so whoever reaches it is root on the host. Give tls, or use ssh://.`);
  },
);
