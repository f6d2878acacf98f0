// `npm run policy -- <stack>`: previews a stack under the policy pack, at that stack's levels.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { suggestion } from "../components/base/spelling";
import { startSandbox } from "../sandbox";

const root = join(__dirname, "..");
const USAGE = `Usage: npm run policy -- <stack> [--live]

  Previews the stack under the policy pack, in the sandbox.
  --live  Uses your own Pulumi CLI, state and AWS credentials instead`;

function policyArguments(stack: string): string[] {
  const config = join(root, "stacks/policy", `${stack}.json`);
  // A stack with no file of its own gets the pack's defaults: all mandatory.
  return ["--policy-pack", join(root, "policy"), ...(existsSync(config) ? ["--policy-pack-config", config] : [])];
}

async function main(words: string[]): Promise<number> {
  // Without the `--`, npm keeps the flag for itself. A pass in the sandbox must not be taken for a live one.
  const isLive = words.includes("--live") || process.env.npm_config_live === "true";
  const [stack, ...rest] = words.filter((word) => word !== "--live");
  if (stack === undefined || stack.startsWith("-") || rest.length > 0) throw new Error(USAGE);
  const stacks = readdirSync(join(root, "stacks")).flatMap((file) => /^Pulumi\.(.+)\.yaml$/.exec(file)?.[1] ?? []);
  if (!stacks.includes(stack)) throw new Error(`There is no stacks/Pulumi.${stack}.yaml. ${suggestion(stack, stacks)}`);
  const args = ["--suppress-outputs", ...policyArguments(stack)];
  if (!isLive) {
    const sandboxed = await (await startSandbox()).stack(stack);
    return (await sandboxed.start("preview", { args, interactive: true }).result).code ?? 1;
  }
  const { status, error } = spawnSync("pulumi", ["preview", "--stack", stack, ...args], {
    cwd: root,
    stdio: "inherit",
  });
  if (error) throw new Error("The Pulumi CLI is not on PATH. Install it, or leave out --live.");
  return status ?? 1;
}

main(process.argv.slice(2)).then(
  (code) => {
    process.exitCode = code;
  },
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
