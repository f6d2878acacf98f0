import assert from "node:assert/strict";
import { captureMessages } from "../unit/provider/support/managed";
import { AWKWARD, unique, useRig } from "./hosts/rig";

describe("HostVolume on the real engine", () => {
  const rig = useRig();
  const said = captureMessages();
  const volume = (args: object) => rig.manage("HostVolume", { host: rig.socket, name: "data", scope: "task", ...args });
  const made: string[] = [];
  const sharedName = () => made[made.push(unique("shared")) - 1]!;
  after(() => Promise.all(made.map((name) => rig.docker.getVolume(name).remove({ force: true }))));

  it("makes a task volume that lives and dies with the resource", async () => {
    const labels = { [AWKWARD]: AWKWARD };
    const task = volume({ labels, task: { family: "web", revision: 7 } });
    const { dockerVolumeName: previewed } = await task.check();
    await task.up();
    const { dockerVolumeName: name, mountpoint } = task.state;
    assert.match(name, /^ecs-web-7-data-[0-9a-f]{20}$/);
    assert.equal(name, previewed);
    const found = (await rig.volume(name))!;
    assert.deepEqual([found.Mountpoint, found.Labels[AWKWARD]], [mountpoint, AWKWARD]);
    assert.deepEqual(
      [await task.refresh(), await task.up(), await task.up({ driver: "local" })],
      ["same", "same", "same"],
    );
    assert.equal(await task.up({ host: rig.tls(), timeoutSeconds: 30 }), "update");

    assert.equal(await task.up({ labels: { other: "" } }), "replace");
    assert.equal(await rig.volume(name), undefined);
    const { dockerVolumeName: second } = task.state;
    await task.destroy();
    assert.equal(await rig.volume(second), undefined);
  });

  it("adopts its own volume after a crash, and keeps it through a forced replacement", async () => {
    const task = volume({});
    await task.up();
    const { dockerVolumeName: name } = task.state;
    task.forget();
    await task.up();
    await task.up({}, { replace: true });
    assert.deepEqual([task.state.dockerVolumeName, await task.refresh()], [name, "same"]);
    await rig.docker.getVolume(name).remove();
    await task.destroy();
  });

  it("keeps the data of a task volume that becomes a shared one", async () => {
    const task = volume({});
    await task.up();
    const { dockerVolumeName: name } = task.state;
    made.push(name);
    assert.equal(await task.up({ scope: "shared", name }), "update");
    await task.destroy();
    assert.ok(await rig.volume(name));
  });

  it("never removes a volume that something else made under its name", async () => {
    const task = volume({});
    await task.up();
    const { dockerVolumeName: Name } = task.state;
    made.push(Name);
    await rig.docker.getVolume(Name).remove();
    await rig.docker.createVolume({ Name });
    await task.provider.delete(task.id, task.state);
    assert.match(said.text, /was made by something else/);
    assert.deepEqual([await task.refresh(), await task.up()], ["gone", "create"]);
    assert.notEqual(task.state.dockerVolumeName, Name);
    await task.destroy();
    assert.ok(await rig.volume(Name));
  });

  it("never forces a volume in use, and names the containers", async () => {
    const task = volume({});
    await task.up();
    await rig.withContainer(await rig.smallImage(), [`${task.state.source}:/data`], (name) =>
      assert.rejects(task.destroy(), new RegExp(`is in use by ${name} \\(created\\)\\. Remove`)),
    );
    assert.equal(await task.refresh(), "same");
  });

  it("never removes or re-creates a shared volume, whatever changes", async () => {
    const name = sharedName();
    const shared = volume({ scope: "shared", name });
    await assert.rejects(shared.up(), /does not exist. Create it, or set autoprovision/);
    await shared.up({ autoprovision: true, labels: { a: "1" } });

    assert.equal(await shared.up({ labels: { a: "2" } }), "update");
    assert.match(said.text, /has labels {"a":"1"} instead of {"a":"2"}.* used as it is/);
    await assert.rejects(
      shared.up({ matchFullConfig: true }),
      /labels {"a":"1"} instead of {"a":"2"}.* never re-created/,
    );
    await assert.rejects(shared.up({ driver: "other" }), /driver local instead of other/);
    await shared.up({ autoprovision: undefined, labels: undefined });
    await shared.up({}, { replace: true });
    await shared.up({ name: sharedName(), autoprovision: true });
    await shared.destroy();
    assert.deepEqual((await rig.volume(name))?.Labels, { a: "1" });
    assert.ok(await rig.volume(shared.args.name));
  });

  it("sees a shared volume deleted or changed", async () => {
    const Name = sharedName();
    const shared = volume({ scope: "shared", name: Name, autoprovision: true, matchFullConfig: true, labels: {} });
    await shared.up();
    await rig.docker.getVolume(Name).remove();
    assert.deepEqual([await shared.refresh(), await shared.up()], ["gone", "create"]);
    await rig.docker.getVolume(Name).remove();
    await rig.docker.createVolume({ Name, Labels: { by: "hand" } });
    assert.equal(await shared.refresh(), "changed");
    await assert.rejects(shared.up(), /has labels {"by":"hand"} instead of {}/);
  });

  it("makes an EFS volume over NFS, unlabelled, and moves a bound path under the root prefix", async () => {
    const efs = volume({ efs: { fileSystemId: "fs-12ab", region: "eu-west-1" } });
    const bound = volume({ driverOpts: { type: "none", o: "bind", device: "/srv/a b" } });
    await Promise.all([efs.up(), bound.up()]);
    const { dockerVolumeName: name } = efs.state;
    const { Options, Labels } = (await rig.volume(name))!;
    assert.deepEqual([Options?.type, Options?.device, { ...Labels }], ["nfs", ":/", {}]);
    assert.equal((await rig.volume(bound.state.source))?.Options?.device, `${rig.root}/srv/a b`);
    assert.equal(await efs.up({ efs: { ...efs.args.efs, rootDirectory: "/" } }), "same");
    await efs.destroy();
    assert.equal(await rig.volume(name), undefined);
  });

  it("replaces a task volume whose secret option changes, and reports a refusal by the driver", async () => {
    const optionsWith = (password: string) => ({ type: "cifs", device: "//127.0.0.1/a", o: `password=${password}` });
    const task = volume({ driverOpts: optionsWith("one"), hasSecrets: true });
    await task.up();
    const { dockerVolumeName: first } = task.state;
    assert.equal(await task.up({ driverOpts: optionsWith("two") }), "replace");
    assert.deepEqual([await rig.volume(first), await task.refresh()], [undefined, "same"]);
    await assert.rejects(
      volume({ driverOpts: { sise: "1" } }).up(),
      /did not create the volume .*invalid option.*sise/,
    );
  });
});
