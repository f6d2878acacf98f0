import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { providerFor } from "../../../components/provider";
import { keyFolder } from "../../../components/provider/engine/ssh-options";
import { localPath, portablePath } from "../../../components/provider/project";
import { progressOf } from "../../../components/provider/report";
import { scratchFolder } from "./support/archives";
import { captureMessages, Managed } from "./support/managed";

describe("the provider's entry", () => {
  const said = captureMessages();
  const ebs = { volumeId: "vol-1", sourceVolumeHostPath: "a" };
  const volume = () => new Managed("HostVolume", { host: { address: "ssh://edge" }, name: "a", scope: "task", ebs });

  it("takes a new stub to state by an update, never a replacement", async () => {
    const old = volume();
    await old.up();
    old.state.__provider = "an earlier stub";
    assert.deepEqual([await old.up(), await old.up()], ["update", "same"]);
  });

  it("refuses state and kinds of a later version", async () => {
    const later = volume();
    await later.up();
    later.state.format = 2;
    await assert.rejects(later.destroy(), /state has format 2.* Upgrade pulumi-longshore/);
    assert.throws(() => providerFor("constructor" as any), /has no constructor/);
  });

  it("resolves paths from the folder with Pulumi.yaml, wherever the program runs", () => {
    const [project, before] = [fs.realpathSync(scratchFolder()), process.cwd()];
    fs.writeFileSync(path.join(project, "Pulumi.yaml"), "");
    fs.mkdirSync(path.join(project, "dist/stacks"), { recursive: true });
    process.chdir(path.join(project, "dist/stacks"));
    try {
      assert.equal(localPath("images/a.tar"), path.join(project, "images/a.tar"));
      assert.equal(portablePath(path.join(project, "../a.tar")), "../a.tar");
    } finally {
      process.chdir(before);
    }
  });

  it("shows progress every few seconds", () => {
    const { now } = Date;
    const sent = progressOf("Loading", 2e9);
    sent(1e6);
    Date.now = () => now() + 6000;
    sent(499e6);
    sent(1);
    Date.now = now;
    assert.equal(said.text, "Loading: 500.0 MB of 2.00 GB (25%)\n");
  });

  it("writes the key of the Docker provider only into a private folder, and prefers the program's key", async () => {
    const key = new Managed("SshKeyFile", { privateKey: "old" });
    const folder = keyFolder(process.getuid!(), key.owner);
    fs.mkdirSync(folder);
    fs.chmodSync(folder, 0o755);
    await assert.rejects(key.up(), /is not a private folder/);
    fs.rmdirSync(folder);
    await key.up();
    const stale = key.state;
    assert.equal(await key.up({ privateKey: "new\r\n" }), "update");
    await key.provider.delete(key.id, stale);
    assert.deepEqual(
      [fs.readFileSync(`${folder}/key`, "utf8"), fs.statSync(`${folder}/key`).mode & 0o777],
      ["new\n", 0o600],
    );
  });
});
