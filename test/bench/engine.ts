// What the rows on the real engine share: archives, and a timed `pulumi up`.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as path from "node:path";
import { type BuiltImage, type Project, type RunResult, type Sandbox, startSandbox } from "../../sandbox";
import { root } from "../../sandbox/paths";
import { descendantsOf, readProcessFile } from "../../sandbox/processes";
import { remove, run } from "../../sandbox/system";
import { type Sample, timed } from "./measure";
import { FOLDER } from "./processes";
import { peakBytesIn } from "./programs/report";

/** The name of this run's images and volumes, and the owner of its claims. */
export const RUN_ID = randomBytes(8).toString("hex");
export const LARGE_TAG = `bench-${RUN_ID}:large`;

const ARCHIVES = path.join(FOLDER, `archives-${RUN_ID}`);

/** Two images of 1 GB, which differ in their top layer of 5 MB, and one of 1 MB. */
type Archives = Record<"first" | "second" | "small", BuiltImage>;
let written: Promise<Archives> | undefined;

export function archives(): Promise<Archives> {
  const args = ["--require", "tsx/cjs", path.join(__dirname, "programs/archives.ts"), ARCHIVES, `bench-${RUN_ID}`];
  written ??= run(process.execPath, args, { cwd: root }).then(JSON.parse);
  return written;
}

export function removeArchives(): void {
  remove(ARCHIVES);
}

/** Removes these images, with every tag, unless they are gone already. */
export async function removeImages({ docker }: Sandbox, ...images: BuiltImage[]): Promise<void> {
  for (const { id } of images) {
    await docker
      .getImage(id)
      .remove({ force: true })
      .catch((error) => assert.equal(error.statusCode, 404, error.message));
  }
}

/** Flushes what the last sample wrote, which would otherwise slow the next. */
export async function flush(): Promise<void> {
  await run("sync", ["--file-system", FOLDER]);
}

export async function projectOf(program: string, env?: Record<string, string>): Promise<Project> {
  const sandbox = await startSandbox();
  return sandbox.project({ name: "bench", env, program: `import * as longshore from "pulumi-longshore";\n${program}` });
}

/** Times `pulumi up`, and watches the peak memory of its dynamic provider until that ends. */
export async function timedUp(project: Project, expected: RunResult["changes"]): Promise<Sample> {
  let provider: number | undefined;
  let peakBytes = 0;
  const { seconds, result } = await timed(() => {
    const update = project.start("up");
    const finder = setInterval(() => {
      provider ??= descendantsOf(update.process.pid!).find((pid) =>
        readProcessFile(pid, "cmdline").includes("dynamic-provider"),
      );
    }, 500);
    const watcher = setInterval(() => {
      if (provider) peakBytes = Math.max(peakBytes, peakBytesIn(readProcessFile(provider, "status")));
    }, 20);
    return update.result.finally(() => [finder, watcher].map(clearInterval));
  });
  assert.equal(result.code, 0, result.output);
  assert.deepEqual(result.changes, expected);
  return { seconds, peakBytes: peakBytes || undefined };
}
