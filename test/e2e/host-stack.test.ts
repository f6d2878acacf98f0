import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { keyFolder } from "../../components/provider/engine/ssh-options";
import { eventually, type Project, type RunResult } from "../../sandbox";
import { modelOf, savedEntries, writeArchive } from "../unit/provider/support/archives";
import { captureMessages } from "../unit/provider/support/managed";
import { AWKWARD, unique, useRig } from "./hosts/rig";

const PROGRAM = path.join(__dirname, "hosts/program.ts");
const isOurs = ({ type }: { type: string }) => type.startsWith("pulumi-nodejs:dynamic/longshore:");
const stepsOf = ({ steps }: RunResult) =>
  steps
    .filter(({ op }) => !op.includes("-"))
    .map(({ op, name }) => `${op} ${name}`)
    .sort();

describe("Hosts under the real Pulumi engine", () => {
  const rig = useRig();
  captureMessages();
  const shared = unique("shared");
  const password = unique("marker");
  const projects: Project[] = [];
  after(async () => {
    for (const project of projects) await project.dispose();
    for (const name of [shared, `${shared}-2`]) await rig.docker.getVolume(name).remove({ force: true });
  });

  async function projectWith(settings: object, key: string, config = {}) {
    const project = await rig.sandbox.project({ file: PROGRAM, config: { settings, key, password, ...config } });
    projects.push(project);
    return project;
  }

  function assertSecret(project: Project, runs: RunResult[], key: string) {
    const shown = [fs.readFileSync(project.stateFile, "utf8"), ...runs.map((run) => run.output)].join("\n");
    for (const marker of [password, key.split("\n")[2]!]) assert.ok(!shown.includes(marker), `${marker} in ${shown}`);
  }

  it("takes a stack through its life over SSH, with its secrets hidden and its state small", async function () {
    if (!rig.sandbox.hasPrivateDocker) this.skip();
    const tag = `${unique("app")}:1`;
    const [first, second] = [await modelOf(tag, [tag, "one"]), await modelOf(tag, [tag, "two"])];
    const daemonImage = `${unique("daemon")}:1`;
    await rig
      .manage("ImageTar", { host: rig.socket, path: (await rig.sandbox.buildImage({ tag: daemonImage })).path })
      .up();
    const { ssh, ...connection } = rig.ssh();
    const settings = {
      connection: { ...connection, ssh: { knownHosts: ssh.knownHosts } },
      shared,
      directory: `/var/log/${AWKWARD}`,
      release: "1",
      daemonImage,
    };
    const project = await projectWith(settings, ssh.privateKey);
    const archive = await writeArchive(path.join(project.folder, "images", AWKWARD), savedEntries([first]));
    const change = (changes: object) =>
      project.editConfig((config) => {
        Object.assign(
          Object.values<any>(config).find((value) => value.connection),
          changes,
        );
      });
    change({ archive });

    const created = await project.up();
    const outputs = await project.outputs();
    assert.deepEqual(outputs, {
      bind: `${shared}:/cache:ro`,
      scratchName: outputs.scratchName,
      imageId: await rig.engineId(first.id),
      tag,
      loadedFrom: `images/${AWKWARD}`,
      hostPath: path.join(rig.root, "var/log", AWKWARD),
    });
    assert.match(created.output, /has other labels \(secret\)/);
    const resources = (await project.exportState()).deployment.resources.filter(isOurs);
    for (const resource of resources) {
      const text = JSON.stringify(resource, (key, value) => (key === "ciphertext" || key === "ssh" ? "" : value));
      assert.ok(text.length < 4096, `${resource.urn} has ${text.length} bytes of state`);
      assert.ok(!text.replaceAll(rig.root, "").includes(path.dirname(project.folder)), text);
      assert.equal(resource.outputs.format, 1);
    }

    await writeArchive(archive, savedEntries([second]));
    change({ release: "2" });
    fs.chmodSync(outputs.hostPath, 0o777);
    const updated = await project.up({ args: ["--refresh"] });
    const expected = ["replace app", "replace scratch $(x) 'y'", "update logs"];
    assert.deepEqual([...new Set(stepsOf(updated))], expected);
    assert.deepEqual([await rig.imageId(tag), await rig.imageId(first.id)], [second.id, undefined]);
    assert.equal(await rig.volume(outputs.scratchName), undefined);

    // Pulumi replaces what moves to another provider, and deletes the old resource in another process.
    const kept = path.join((await rig.volume((await project.outputs()).scratchName))!.Mountpoint, "kept");
    fs.writeFileSync(kept, "");
    change({ isExplicit: true });
    assert.deepEqual([...new Set(stepsOf(await project.up()))], ["create hosts", ...expected.slice(0, 2)]);
    assert.deepEqual([fs.existsSync(kept), await rig.imageId(tag)], [true, second.id]);

    // No program runs in these two, and the daemon's provider still has its key.
    const refreshed = await project.refresh();
    assert.deepEqual(refreshed.changes, {});
    assertSecret(project, [created, updated, refreshed], ssh.privateKey);
    await project.destroy();
    assert.deepEqual([await rig.imageId(tag), fs.existsSync(outputs.hostPath)], [undefined, false]);
    assert.deepEqual([fs.existsSync(kept), Boolean(await rig.volume(shared))], [false, true]);
    const { owner } = resources.find(({ type }: any) => type.endsWith("SshKeyFile")).outputs;
    await eventually(() => assert.ok(!fs.existsSync(keyFolder(process.getuid!(), owner))));
  });

  it("fails a preview for a missing archive, and keeps a TLS key secret through a failed update", async () => {
    const { tls, ...connection } = rig.tls();
    const { key, ...certificates } = tls;
    const settings = { connection: { ...connection, tls: certificates }, shared, archive: "app.tar", release: "1" };
    const project = await projectWith(settings, key, { efs: true });
    const preview = await project.preview({ expectFailure: true });
    assert.match(preview.output, /ImageTar.*path.*The archive "app.tar" cannot be used: it does not exist/);

    await writeArchive(path.join(project.folder, "app.tar"), savedEntries([await modelOf(unique("app"), [shared])]));
    // The engine waits for an ECS volume plugin, which the sandbox lacks.
    const failed = await project.up({ expectFailure: true });
    assert.match(failed.output, /efs .*made no progress with POST/);
    assertSecret(project, [preview, failed], key);
  });
});
