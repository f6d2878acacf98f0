// What a rollout makes of the ways in which a container can start, with the provider called directly.
import assert from "node:assert/strict";
import { captureMessages } from "../unit/provider/support/managed";
import { IDLE } from "./daemons/hosts";
import { unique, useRig } from "./hosts/rig";

const SECOND = 1e9;

describe("The start of a daemon's container", () => {
  const rig = useRig();
  const said = captureMessages();
  let name: string;
  let Image: string;

  beforeEach(async function () {
    if (!rig.sandbox.hasPrivateDocker) this.skip();
    name = unique("daemon");
    Image = await rig.smallImage();
  });

  async function made(script: string, { HostConfig, ...more }: any = {}): Promise<string> {
    const { id } = await rig.docker.createContainer({
      ...{ name: unique(name), Image, Cmd: ["sh", "-c", script], Labels: { "longshore.settings": "" }, ...more },
      HostConfig: { NetworkMode: "none", RestartPolicy: { Name: "unless-stopped" }, ...HostConfig },
    });
    return id;
  }

  /** The containers go before the rig removes their image. */
  function test(title: string, work: () => Promise<void>) {
    it(title, () =>
      work().finally(async () => {
        for (const { Id } of await rig.docker.listContainers({ all: true, filters: { name: [name] } })) {
          await rig.docker.getContainer(Id).remove({ force: true });
        }
      }),
    );
  }

  const rollout = (containerId: string, more: object = {}) =>
    rig.manage("Rollout", {
      host: rig.ssh(),
      containerId,
      name,
      waitSeconds: 4,
      awaitsHealth: true,
      secretVariables: [],
      ...more,
    });
  const inspect = (id = name) => rig.docker.getContainer(id).inspect();

  test("may take a restart, or a time of bad health", async () => {
    const Healthcheck = { Test: ["CMD-SHELL", "[ -e /probed ] || ! touch /probed"], Interval: SECOND / 2, Retries: 1 };
    await rollout(await made(`[ -e /ran ] || { touch /ran; exit 1; }; ${IDLE}`, { Healthcheck }), {
      waitSeconds: 30,
    }).up();
    const { RestartCount, State } = await inspect();
    assert.deepEqual([RestartCount, State.Health?.Status], [1, "healthy"]);
  });

  test("is not enough if it passes its health check and then exits", async () => {
    const Healthcheck = { Test: ["CMD", "true"], Interval: SECOND / 2 };
    const id = await made("echo on a terminal; sleep 1; exit 3", { Healthcheck, Tty: true });
    await assert.rejects(rollout(id).up(), /exited with code 3[\s\S]*ends with:\n {2}on a terminal\n/);
  });

  test("may be a job that ends well, which is not run again", async () => {
    const job = rollout(await made("true", { HostConfig: { RestartPolicy: { Name: "no" } } }));
    assert.deepEqual([await job.up(), await job.up()], ["create", "same"]);
    assert.match(said.text, /has exited with code 0, and is not restarted/);
  });

  test("is reported even if there is no log to read", async () => {
    const id = await made("exit 5", { HostConfig: { RestartPolicy: { Name: "no" }, LogConfig: { Type: "none" } } });
    await assert.rejects(
      rollout(id).up(),
      /exited with code 5\.\nIts log cannot be read: .*\nThere is no previous container/,
    );
  });

  test("still goes back after a rollout was killed half way", async () => {
    const [first, bad] = [await made(IDLE), await made("exit 5")];
    const daemon = rollout(first, { waitSeconds: 0 });
    await daemon.up();
    await rig.docker.getContainer(first).stop();
    await rig.docker.getContainer(first).rename({ name: `${name}-before-${bad.slice(0, 12)}` });
    await rig.docker.getContainer(bad).rename({ name });
    await rig.docker.getContainer(bad).start();
    await assert.rejects(daemon.up({ containerId: bad, waitSeconds: 2 }), /The previous container runs again/);
    const { Id, State } = await inspect();
    assert.deepEqual([Id, State.Running, (await inspect(bad)).State.Running], [first, true, false]);
  });

  test("never stops a container that Longshore did not make, and says when its own is gone", async () => {
    const foreign = await made(IDLE, { name, Labels: {} });
    await rig.docker.getContainer(foreign).start();
    await assert.rejects(rollout(await made(IDLE)).up(), /is taken by a container of something else/);
    assert.equal((await inspect(foreign)).State.Running, true);
    await assert.rejects(rollout("f".repeat(64)).up(), /is not on .* Run `pulumi up --refresh`/);
  });
});
