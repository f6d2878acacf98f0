// fixtures/state-1.json is a stack's state in format 1, and what that version had put on the host. Never rewrite it:
// add a fixture beside it when the format changes. Only what belongs to one machine was made a <PLACEHOLDER>.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Step } from "../../sandbox";
import { modelOf, savedEntries, writeArchive } from "../unit/provider/support/archives";
import { useRig } from "./hosts/rig";

const fixture = (name: string) => path.join(__dirname, "hosts/fixtures", name);

describe("State that an earlier version saved", () => {
  const rig = useRig();

  it("opens with nothing replaced, and is destroyed as that version would have", async function () {
    if (!rig.sandbox.hasPrivateDocker) this.skip();
    const { docker, sandbox, root } = rig;
    const project = await sandbox.project({ file: fixture("state-1-program.ts"), config: rig.socket });
    const info = await docker.info();
    const values: Record<string, string> = {
      ADDRESS: sandbox.dockerHost,
      ROOT: root,
      PROJECT: project.fullName.split("/")[1]!,
      ENGINE: info.ID,
      DATA: info.DockerRootDir,
      KEY: createHash("sha256")
        .update(JSON.stringify([`${root}/logs`]))
        .digest("hex")
        .slice(0, 16),
    };
    const text = fs.readFileSync(fixture("state-1.json"), "utf8");
    const { host, resources } = JSON.parse(text.replace(/<([A-Z]+)>/g, (_, name) => values[name]!));

    const model = await modelOf("state-1:1", ["state-1"]);
    await writeArchive(path.join(project.folder, "app.tar"), savedEntries([model]));
    await sandbox.exec(
      "docker",
      "load",
      "-i",
      await writeArchive(`${root}/app.tar`, savedEntries([{ ...model, tags: host.tags }])),
    );
    for (const volume of host.volumes) await docker.createVolume({ ...volume });
    for (const [name, content] of Object.entries<string>(host.files)) {
      fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      fs.writeFileSync(path.join(root, name), content);
    }
    fs.mkdirSync(`${root}/logs`, 0o750);
    const empty = await project.exportState();
    await project.importState({ ...empty, deployment: { ...empty.deployment, resources } });

    const { steps } = await project.preview({ args: ["--refresh"] });
    // A volume gets its identity, and a component its facts in their current form.
    // Who owns the directory depends on who runs the test.
    const isExpected = ({ name, op, type }: Step) =>
      op === "create"
        ? /:providers:pulumi$|:EngineReady$/.test(type)
        : op === "update" && (/:(HostVolume|DockerHost)$/.test(type) || (name === "logs" && process.getuid!() !== 0));
    assert.deepEqual(
      steps.filter((step) => !isExpected(step)),
      [],
    );
    await project.destroy();
    const left = await Promise.all(host.volumes.map(({ Name }: any) => rig.volume(Name)));
    assert.deepEqual(
      left.flatMap((volume) => volume?.Name ?? []),
      ["state-1-shared"],
    );
    assert.deepEqual([await rig.imageId(model.id), fs.existsSync(`${root}/logs`)], [undefined, false]);
    await docker.getVolume("state-1-shared").remove();
  });
});
