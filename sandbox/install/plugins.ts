// Pulumi finds a plugin by its folder's name, and a provider's version must equal its SDK's.
import { createRequire } from "node:module";
import * as path from "node:path";
import { bundle, paths } from "../paths";
import { quote, readIfThere, writeScript } from "../system";
import { CONDA } from "./versions";

function writePlugin(kind: string, name: string, version: string, ...lines: string[]): void {
  writeScript(path.join(paths.pulumiHome, `plugins/${kind}-${name}-v${version}/pulumi-${kind}-${name}`), ...lines);
}

const node = (...args: string[]): string => `exec ${[process.execPath, ...args].map(quote).join(" ")} "$@"`;

export function installEnginePlugins(): void {
  const version = CONDA["pulumi-core"];
  writePlugin("language", "nodejs", version, node(bundle("language-host")));
  writePlugin("resource", "pulumi-nodejs", version, node(bundle("sdk-plugin"), "dynamic-provider"));
  writePlugin("analyzer", "policy", version, node(bundle("sdk-plugin"), "run-policy-pack"));
}

/** Offers the adapters under the versions of the SDKs that the project in `folder` has installed. */
export function installProviderPlugins(folder: string): void {
  const searched = createRequire(path.join(folder, "index.js")).resolve.paths("@pulumi/pulumi") ?? [];
  for (const name of ["aws", "docker", "kubernetes"]) {
    const manifest = searched
      .map((each) => readIfThere(path.join(each, "@pulumi", name, "package.json")))
      .find(Boolean);
    const version: string | undefined = manifest && JSON.parse(manifest).version.replace(/^v/, "");
    if (version) writePlugin("resource", name, version, "unset NODE_V8_COVERAGE", node(bundle(name), version));
  }
}
