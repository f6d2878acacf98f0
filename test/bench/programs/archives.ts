// Writes the benchmark's archives into a folder. It has a process of its own, since it holds them in memory.
import { randomBytes } from "node:crypto";
import * as path from "node:path";
import { SANDBOX_LABEL, sandboxId } from "../../../sandbox/paths";
import { buildImage } from "../../../sandbox/testing/images";
import { modelOf, savedEntries, writeArchive } from "../../unit/provider/support/archives";

const [folder = "", repository] = process.argv.slice(2);

/** A layer of random files, of a megabyte each. */
function layer(name: string, megabytes: number) {
  return Object.fromEntries(Array.from({ length: megabytes }, (_, index) => [`/${name}-${index}`, randomBytes(1e6)]));
}

async function write() {
  const layers = [500, 300, 150, 45].map((megabytes, index) => layer(`base-${index}`, megabytes));
  const built: Record<string, object> = {};
  for (const name of ["first", "second"]) {
    const spec = { tag: `${repository}:large`, layers, files: layer("top", 5) };
    built[name] = await buildImage({ ...spec, path: path.join(folder, `${name}.tar`) });
  }
  const Labels = { [SANDBOX_LABEL]: sandboxId };
  // `buildImage` would add 2 MB of busybox.
  const small = await modelOf(`${repository}:small`, [randomBytes(1e6)], { config: { Labels } });
  built.small = { id: small.id, path: await writeArchive(path.join(folder, "small.tar"), savedEntries([small])) };
  console.log(JSON.stringify(built));
}

write();
