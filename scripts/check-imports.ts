// The part of the linter that enforces the import direction of docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { transformSync } from "esbuild";

/** Each imports only from itself and those before it. */
const LAYERS = [
  ...["rules", "daemon", "core", "provider", "network", "registry", "logs", "host", "ecs", "kubernetes", "eks"].map(
    (folder) => `components/${folder}/`,
  ),
  "components/container-cluster",
  "components/",
  "stacks/",
];

/** Modules that load nothing from Pulumi, and are therefore all that the policy pack may import. */
const PURE = ["components/rules/", "components/daemon/", "components/core/facts"];

const isPure = (file: string): boolean => PURE.some((prefix) => `${file}/`.startsWith(prefix));
const layerOf = (file: string): number => LAYERS.findIndex((prefix) => `${file}/`.startsWith(prefix));

function specifiersIn(code: string): string[] {
  const imports = /^(?:import|export)\b[^;]*?\bfrom "([^"]+)"|^import "([^"]+)"|\b(?:require|import)\("([^"]+)"\)/gm;
  return [...code.matchAll(imports)].map((match) => match[1] ?? match[2] ?? match[3] ?? "");
}

function faultOf(file: string, specifier: string, isLoaded: boolean): string | undefined {
  if (!specifier.startsWith(".")) {
    return isLoaded && isPure(file) && specifier.startsWith("@pulumi/") ? "a pure module loads no Pulumi" : undefined;
  }
  const target = posix.join(posix.dirname(file), specifier);
  if (file.startsWith("policy/")) {
    return target.startsWith("policy") || isPure(target) ? undefined : "the policy pack imports only pure modules";
  }
  if (layerOf(target) === -1) return "nothing that ships imports from there";
  if (layerOf(target) > layerOf(file)) return "a folder imports only from the folders above it";
  return isLoaded && isPure(file) && !isPure(target) ? "a pure module loads only pure modules" : undefined;
}

/** The imports of one source file that break the direction, as lines to print. */
export function importFaults(file: string, source: string): string[] {
  // Compiling drops the imports of types, which cost nothing at run time.
  const loaded = new Set(specifiersIn(transformSync(source, { loader: "ts" }).code));
  return specifiersIn(source).flatMap((specifier) => {
    const fault = faultOf(file, specifier, loaded.has(specifier));
    return fault ? [`${file} imports "${specifier}", but ${fault}.`] : [];
  });
}

if (require.main === module) {
  const root = dirname(__dirname);
  const faults = ["components", "policy", "stacks"]
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((file) => posix.join(folder, file)),
    )
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => importFaults(file, readFileSync(join(root, file), "utf8")));
  for (const fault of faults) console.error(fault);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
