import assert from "node:assert/strict";
import { UNKNOWN } from "../../../components/base/unknown";
import { efsDriver } from "../../../components/provider/volume/efs";
import { captureMessages, Managed } from "./support/managed";

const host = { address: "unix:///nonexistent/docker.sock", connectTimeoutSeconds: 0 };
const volume = (args: object, owner?: string) =>
  new Managed("HostVolume", { host, name: "data", scope: "task", ...args }, owner);

describe("HostVolume's provider", () => {
  const said = captureMessages();

  it("gives the ECS volume plugin its options, in order", () => {
    const efs = { fileSystemId: "fs-1", plugin: true };
    assert.deepEqual(efsDriver(efs), {
      driver: "amazon-ecs-volume-plugin",
      options: { type: "efs", device: "fs-1", o: "" },
    });
    const all = {
      ...efs,
      rootDirectory: "/app",
      transitEncryption: true,
      transitEncryptionPort: 2999,
      iam: true,
      credentialsRelativeUri: "/v2/credentials/x",
      accessPointId: "fsap-2",
      networkNamespacePid: 42,
    };
    const o = "tls,tlsport=2999,iam,awscredsuri=/v2/credentials/x,accesspoint=fsap-2,netns=/proc/42/ns/net";
    assert.deepEqual(efsDriver(Object.freeze(all)).options, { type: "efs", device: "fs-1:/app", o });
    assert.equal(efsDriver({ ...efs, transitEncryption: true, transitEncryptionPort: 0 }).options.o, "tls");
  });

  it("names the NFS server of each partition", () => {
    for (const [region, suffix] of Object.entries({
      "us-east-1": "amazonaws.com",
      "us-gov-west-1": "amazonaws.com",
      "cn-north-1": "amazonaws.com.cn",
      "us-iso-east-1": "c2s.ic.gov",
      "us-isob-east-1": "sc2s.sgov.gov",
      "eu-isoe-west-1": "cloud.adc-e.uk",
      "us-isof-south-1": "csp.hci.ic.gov",
      "eusc-de-east-1": "amazonaws.eu",
    })) {
      const o = `addr=fs-1.efs.${region}.${suffix},nfsvers=4.1,rsize=1048576,wsize=1048576,hard,timeo=600,retrans=2,noresvport`;
      const options = { type: "nfs", device: ":/", o };
      assert.deepEqual(efsDriver({ fileSystemId: "fs-1", region, rootDirectory: "" }), { driver: "local", options });
    }
  });

  it("gives the mount source of an EBS volume without contacting the host", async () => {
    const ebs = volume({ host: { ...host, root: "/r" }, ebs: { volumeId: "vol-1", sourceVolumeHostPath: "task/vol" } });
    await ebs.up();
    assert.deepEqual(
      [ebs.state.source, await ebs.refresh(), await ebs.up()],
      ["/r/mnt/ecs/ebs/task/vol", "same", "same"],
    );
    assert.equal(await ebs.up({ ebs: { volumeId: "vol-1", sourceVolumeHostPath: "/other" } }), "update");
    assert.deepEqual([ebs.state.source, await ebs.preview({ ebs: undefined })], ["/r/mnt/ecs/ebs/other", "replace"]);
    await ebs.destroy();
  });

  it("names a task volume the same in every preview and every version, and never after a secret", async () => {
    const nameOf = async (args: object, owner = "0123456789abcdef") =>
      (await volume(args, owner).check()).dockerVolumeName;
    assert.equal(await nameOf({ labels: { a: "1", b: "2" } }), "ecs-longshore-1-data-f173bf055920892f2c5e");
    assert.equal(await nameOf({ labels: { b: "2", a: "1" } }), "ecs-longshore-1-data-f173bf055920892f2c5e");
    assert.equal(new Set([await nameOf({}), await nameOf({ driver: "x" }), await nameOf({}, "other")]).size, 3);
    assert.equal(await nameOf({ labels: { a: UNKNOWN } }), undefined);
    assert.equal(await nameOf({ labels: { a: "1" }, hasSecrets: true }), undefined);
  });

  it("shows each change that would discard a task volume's data as a replacement, by its field", async () => {
    const task = volume({});
    const state = { ...(await task.check()), format: 1 };
    const efs = { fileSystemId: "fs-1", region: "us-east-1" };
    for (const change of [
      { name: "other" },
      { name: UNKNOWN },
      { task: { family: "web", revision: 1 } },
      { driver: "other" },
      { driverOpts: { a: UNKNOWN } },
      { labels: { a: "" } },
      { efs },
      { scope: "shared" },
      { host: { address: UNKNOWN } },
      { host: { ...host, address: "unix:///nonexistent/other.sock" } },
    ]) {
      assert.deepEqual((await task.provider.diff("id", state, await task.check(change))).replaces, Object.keys(change));
    }
    assert.match(
      said.text,
      new RegExp(`^warning: The volume ${state.source} on .* loses its data, as a change of name`),
    );
    for (const change of [{ labels: {} }, { owner: "renamed" }, { host: { ...host, sudo: true } }]) {
      assert.deepEqual((await task.provider.diff("id", state, await task.check(change, state))).replaces, []);
    }
  });

  it("checks values that only the provider sees, field by field", async () => {
    await assert.rejects(
      volume({ name: "a b", efs: { fileSystemId: "x,y" } }).check(),
      /^Error: name: .*\nefs.fileSystemId: .*\nefs.region: /,
    );
    await assert.rejects(volume({ host: { address: "edge" } }).check(), /host.address: "edge" is not an address/);
  });
});
