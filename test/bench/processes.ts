// Compiles the programs in programs/, and runs each in a fresh process.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { buildSync } from "esbuild";
import { paths } from "../../sandbox/paths";
import { finished, run } from "../../sandbox/system";
import { type Sample, timed } from "./measure";

export const FOLDER = path.join(paths.folder, "bench");
const CDK_FOLDER = path.join(FOLDER, "cdk");
export const CDK_VERSIONS = { "aws-cdk-lib": "2.278.0", constructs: "10.8.1" };

const OFFLINE = { AWS_EC2_METADATA_DISABLED: "true" };

export type Program = (args: string[], env?: NodeJS.ProcessEnv) => Promise<Sample & { result: any }>;

/** Packages stay external, so `pulumi-longshore` is dist/. A run is timed from the spawn to the exit. */
export function program(name: string, folder = FOLDER): Program {
  const outfile = path.join(folder, `${name}.js`);
  const entryPoints = [path.join(__dirname, "programs", `${name}.ts`)];
  buildSync({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", target: "node20" });
  return async (args, variables) => {
    const env = { ...variables, ...OFFLINE };
    const report = `${outfile}.${process.pid}.report`;
    const stdout = fs.openSync(report, "w");
    const { seconds, result } = await timed(() =>
      finished(spawn(process.execPath, [outfile, ...args], { cwd: folder, env, stdio: ["ignore", stdout, "pipe"] })),
    );
    fs.closeSync(stdout);
    const text = fs.readFileSync(report, "utf8");
    fs.rmSync(report);
    if (result.code !== 0) throw new Error(`The program ${name} failed.\n${result.output}`);
    return { seconds, ...JSON.parse(text) };
  };
}

function isInstalled([name, version]: [string, string]): boolean {
  const manifest = path.join(CDK_FOLDER, "node_modules", name, "package.json");
  return fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, "utf8")).version === version;
}

/** The CDK's program, beside a private install of the CDK. */
export async function cdkProgram(): Promise<Program> {
  if (!Object.entries(CDK_VERSIONS).every(isInstalled)) {
    console.error("Installing the CDK, for the benchmark only…");
    fs.mkdirSync(CDK_FOLDER, { recursive: true });
    fs.writeFileSync(path.join(CDK_FOLDER, "package.json"), JSON.stringify({ dependencies: CDK_VERSIONS }));
    await run("npm", ["install", "--prefix", CDK_FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  return program("cdk", CDK_FOLDER);
}
