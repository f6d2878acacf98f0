// `@pulumi/docker`, served by terraform-provider-docker.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnvironment, type Environment } from "../environment";
import { request } from "../http";
import { CONDA } from "../install/versions";
import { currentSettings } from "../settings";
import { confineDocker } from "./confine";
import { serveProvider } from "./provider";
import { TerraformAdapter } from "./terraform/adapter";
import type { Properties } from "./values";

// `confineDocker` answers for DOCKER_CONTEXT. A half of the provider that the official plugin leaves out would fail on it.
const ambient = Object.entries(process.env).filter(([name]) => /^DOCKER_(?!CONTEXT$)/.test(name));

/** The official plugin pings an engine once, unless it is behind SSH, whatever `disableDockerDaemonCheck` says. */
async function ping({
  host,
  caMaterial: ca,
  certMaterial: cert,
  keyMaterial: key,
  certPath,
}: Properties): Promise<void> {
  const { protocol, host: address, pathname } = new URL(String(host));
  if (protocol === "ssh:") return;
  const tls = certPath ? pemsIn(String(certPath)) : cert && { ca: String(ca), cert: String(cert), key: String(key) };
  const url = protocol === "unix:" ? "http://docker/_ping" : `${tls ? "https" : "http"}://${address}/_ping`;
  const options = protocol === "unix:" ? { socketPath: decodeURIComponent(pathname) } : { ...(tls || {}) };
  await request(url, options).catch(() => {
    throw new Error(
      "docker native provider returned an unexpected error from Configure: failed to connect to any docker daemon",
    );
  });
}

function pemsIn(folder: string): object {
  return Object.fromEntries(["ca", "cert", "key"].map((name) => [name, readFileSync(join(folder, `${name}.pem`))]));
}

serveProvider(
  new TerraformAdapter({
    name: "docker",
    version: CONDA["terraform-provider-docker"],
    protocol: 6,
    names: {
      types: { "index:RemoteImage": "docker_image", "index:getRemoteImage": "docker_image" },
      fields: {
        "docker_container.command": { pulumiName: "command" },
        "docker_container.network_data": { pulumiName: "networkDatas" },
        "docker_container.networks_advanced": { pulumiName: "networksAdvanced" },
        "provider.registry_auth": { pulumiName: "registryAuth" },
      },
      autoNames: { docker_image: null, docker_registry_image: null },
    },
    // The provider reads these, so a program has to hold its own against them.
    environment: () => ({ ...cleanEnvironment(currentSettings()), ...(Object.fromEntries(ambient) as Environment) }),
    confine: confineDocker,
    beforeConfigure: ping,
  }),
);
