import { isIP } from "node:net";
import { quote } from "../../base/problem";
import { error, warning } from "../../base/rule";
import { named } from "../field";
import { checkReference, checkUnset } from "../field-checks";
import { ecsApi, observed } from "../sources";
import { eachContainer, type TaskRule } from "./task";

const NOT_WITH_AWSVPC = ["hostname", "extraHosts", "dnsServers", "dnsSearchDomains", "disableNetworking"] as const;

export const NETWORK_RULES: TaskRule[] = [
  error(
    "awsvpc-container-options",
    "With `awsvpc`, a container sets no host name, extra hosts or DNS, and keeps its network.",
    `${ecsApi("ContainerDefinition")}; ${observed("ecs-fargate-dns-servers")}; aws/containers-roadmap#892`,
    eachContainer((container, report, { networkMode }) => {
      if (networkMode !== "awsvpc") return;
      for (const key of NOT_WITH_AWSVPC) {
        checkUnset(
          report,
          container.at(key),
          "networkMode is awsvpc, which does not support it. Remove it, or use bridge on EC2.",
        );
      }
    }),
  ),
  error(
    "links-network-mode",
    "Links need the `bridge` network mode.",
    ecsApi("ContainerDefinition.links"),
    eachContainer((container, report, { networkMode }) => {
      if (networkMode === undefined || networkMode === "bridge") return;
      const fix = networkMode === "none" ? "Use bridge." : "Remove them and connect to localhost.";
      checkUnset(report, container.at("links"), `networkMode is ${networkMode}, which has no links. ${fix}`);
    }),
  ),
  error(
    "ip-address",
    "DNS servers and extra hosts are given as IP addresses.",
    ecsApi("HostEntry.ipAddress, ContainerDefinition.dnsServers"),
    eachContainer((container, report) => {
      const hosts = container.at("extraHosts").items.map((host) => host.at("ipAddress"));
      for (const address of [...container.at("dnsServers").items, ...hosts]) {
        // Docker puts the host's address in place of this word.
        if (address.value && address.value !== "host-gateway" && isIP(address.value) === 0) {
          report(address, `${quote(address.value)} is not an IP address. Give one such as 192.0.2.53.`);
        }
      }
    }),
  ),
  error(
    "proxy-configuration",
    "An App Mesh proxy is a container of an `awsvpc` task, with its ports and its user or group.",
    `${ecsApi("ProxyConfiguration")}; ${observed("ecs-proxy-configuration-awsvpc-required")}`,
    ({ request, networkMode, containersByName }, report) => {
      const proxy = request.at("proxyConfiguration");
      if (!proxy.isSet) return;
      if (networkMode !== undefined && networkMode !== "awsvpc") {
        report(proxy, `needs the awsvpc network mode, not ${networkMode}. Change the mode, or remove the proxy.`);
      }
      checkReference(report, proxy.at("containerName"), containersByName, "a container");
      const properties = named(proxy.at("properties"), "name");
      const missing = ["AppPorts", "ProxyIngressPort", "ProxyEgressPort"].filter((name) => properties.lacks(name));
      if (properties.lacks("IgnoredUID") && properties.lacks("IgnoredGID")) missing.push("IgnoredUID or IgnoredGID");
      if (missing.length > 0) report(proxy.at("properties"), `lacks required properties. Add ${missing.join(", ")}.`);
    },
  ),
  warning(
    "retired-feature",
    "A task does not use App Mesh, which AWS has retired.",
    "aws/containers-roadmap#2838",
    ({ request }, report) =>
      checkUnset(report, request.at("proxyConfiguration"), "AWS has retired App Mesh. Use Service Connect."),
  ),
];
