import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Environment } from "../environment";
import { paths, root } from "../paths";
import { remove, writeFile } from "../system";
import { releasedPackage } from "./release";
import { Stack } from "./stack";

/** TypeScript or JavaScript, as text or as a file. It is compiled without type-checking, with what it imports by path. */
export type Program = { program: string } | { file: string };

export type ProjectSpec = Program & {
  /** The start of the project's name. Default: `test`. */
  name?: string;
  /** Default: `test`. */
  stack?: string;
  /** Stack config. A key without a namespace is the project's. */
  config?: Record<string, unknown>;
  /** More files, by their path in the project. */
  files?: Record<string, string>;
  /** Added to the environment of every run. */
  env?: Environment;
  /** Where to put the project. Outside the checkout, it gets links to the packages that it lacks. */
  folder?: string;
};

/** Brings dist/ up to date, since programs import the package by name. */
export function buildPackage(): void {
  require(path.join(root, "scripts/build.js")).build();
}

function linkPackages(folder: string): void {
  const targets = { "pulumi-longshore": root, "@pulumi": path.join(root, "node_modules/@pulumi") };
  fs.mkdirSync(path.join(folder, "node_modules"), { recursive: true });
  for (const [name, target] of Object.entries(targets)) {
    const link = path.join(folder, "node_modules", name);
    if (!fs.existsSync(link)) fs.symlinkSync(target, link);
  }
}

/** A throw-away project with one stack. */
export class Project extends Stack {
  constructor(spec: ProjectSpec, env: Environment) {
    const projectName = `${spec.name ?? "test"}-${randomBytes(4).toString("hex")}`;
    const folder = spec.folder ?? path.join(paths.projects, projectName);
    super({ folder, projectName, name: spec.stack ?? "test" }, { ...env, ...spec.env });
    const manifest = {
      name: projectName,
      main: "index.js",
      runtime: { name: "nodejs", options: { typescript: false } },
    };
    writeFile(path.join(folder, "Pulumi.yaml"), JSON.stringify(manifest));
    for (const [name, content] of Object.entries(spec.files ?? {})) writeFile(path.join(folder, name), content, 0o644);
    if (!folder.startsWith(root + path.sep)) linkPackages(folder);
    this.setProgram(spec);
    this.editConfig((config) => {
      for (const [key, value] of Object.entries(spec.config ?? {}))
        config[key.includes(":") ? key : `${projectName}:${key}`] = value;
    });
  }

  /** Chooses the Longshore that the next run loads: the last release, or this checkout's. */
  install(version: "release" | "checkout"): void {
    const link = path.join(this.folder, "node_modules/pulumi-longshore");
    // Without a manifest of its own, a project in the checkout would get the checkout's package by its name.
    writeFile(path.join(this.folder, "package.json"), "{}");
    fs.mkdirSync(path.dirname(link), { recursive: true });
    remove(link);
    fs.symlinkSync(version === "release" ? releasedPackage() : root, link);
  }

  /** Replaces the program, for the next run. */
  setProgram(program: Program | string): void {
    const source = typeof program === "string" ? { program } : program;
    const { buildSync } = require("esbuild") as typeof import("esbuild");
    buildSync({
      ...("file" in source
        ? { entryPoints: [source.file] }
        : { stdin: { contents: source.program, loader: "ts", resolveDir: this.folder } }),
      outfile: path.join(this.folder, "index.js"),
      bundle: true,
      packages: "external",
      platform: "node",
      target: "node20",
      logLevel: "silent",
    });
  }
}

/** A stack of a project that is already on disk. Nothing is written to its folder. */
export function stackInFolder(folder: string, name: string, env: Environment): Stack {
  const yaml = require("yaml") as typeof import("yaml");
  const manifest = yaml.parse(fs.readFileSync(path.join(folder, "Pulumi.yaml"), "utf8"));
  const configSource = path.join(folder, manifest.stackConfigDir ?? "", `Pulumi.${name}.yaml`);
  return new Stack({ folder, projectName: manifest.name, name, configSource }, env);
}
