import assert from "node:assert/strict";
import * as fs from "node:fs";
import { eventually } from "../../sandbox";
import { IDLE, stepsOf, useHosts } from "./daemons/hosts";
import { useRig } from "./hosts/rig";

describe("The way to a daemon's host", () => {
  const rig = useRig();
  const newHosts = useHosts(rig);
  const QUICK = { docker: { waitSeconds: 0 } };

  it("survives a new host key and client key that come with a new image, or with a removal", async () => {
    const hosts = await newHosts();
    await hosts.build("one", "loose.tar");
    const host = rig.ssh();
    const daemons = [hosts.daemon(IDLE, QUICK)];
    await hosts.up({ host, daemons, image: "loose.tar", volume: "own" });
    const [oldImage, { ownVolume }] = [(await hosts.inspect()).Image, await hosts.project.outputs()];

    /** The sandbox's sshd keeps its keys, so state is given ones that it does not have. */
    async function expireKeysInState() {
      const [, , hostKey] = host.ssh.knownHosts.trim().split(" ");
      const [, otherKey] = fs.readFileSync(`${rig.sandbox.ssh.privateKeyFile}.pub`, "utf8").split(" ");
      const encoded = (text: string) => Buffer.from(`${text}\n`).toString("base64");
      const state = JSON.stringify(await hosts.project.exportState({ showSecrets: true }))
        .replaceAll(hostKey!, otherKey!.trim())
        .replaceAll(encoded(host.ssh.knownHosts), encoded(host.ssh.knownHosts.replace(hostKey!, otherKey!.trim())))
        .replaceAll(host.ssh.privateKey.split("\n")[1]!, "A".repeat(70));
      await hosts.project.importState(JSON.parse(state));
    }
    await expireKeysInState();
    const { output } = await hosts.project.refresh({ expectFailure: true });
    assert.match(output, /Host key verification failed.*run `pulumi up` with the new one, without --refresh/);

    await Promise.all([hosts.build("two"), hosts.build("two", "loose.tar")]);
    await hosts.up({ host, daemons, image: "loose.tar", volume: "own" });
    assert.deepEqual([await hosts.containers(), await rig.imageId(oldImage)], [["d running"], undefined]);

    await expireKeysInState();
    await hosts.up({ host, daemons: [] });
    assert.deepEqual([await hosts.containers(), await rig.volume(ownVolume)], [[], undefined]);
  });

  it("is not redirected by DOCKER_* variables, and needs no default provider", async () => {
    const env = {
      DOCKER_CONTEXT: "elsewhere",
      DOCKER_HOST: "tcp://127.0.0.1:1",
      DOCKER_CERT_PATH: "/nonexistent",
      DOCKER_CA_MATERIAL: "x",
      DOCKER_CERT_MATERIAL: "x",
      DOCKER_KEY_MATERIAL: "x",
      DOCKER_TLS_VERIFY: "1",
    };
    const hosts = await newHosts({ env, config: { "pulumi:disable-default-providers": ["*"] } });
    const image = `${hosts.id}:1`;
    const { path } = await rig.sandbox.buildImage({ tag: image, files: { "/id": hosts.id } });
    await rig.manage("ImageTar", { host: rig.socket, path }).up();
    await hosts.up({ host: rig.socket, daemons: [hosts.daemon(IDLE, { ...QUICK, image })] });
    assert.deepEqual(await hosts.containers(), ["d running"]);
    await hosts.project.destroy();
    assert.deepEqual(await hosts.containers(), []);
  });

  it("waits for an engine that is booting, in the first update and in a later one", async () => {
    const hosts = await newHosts();
    const { relay, host } = await rig.relayed("tls");
    for (const script of [IDLE, `: ; ${IDLE}`]) {
      relay.isDown = true;
      const project = hosts.plan({ host, daemons: [hosts.daemon(script, QUICK)] });
      if (script === IDLE) assert.ok(stepsOf(await project.preview()).includes(`create edge-${hosts.id}`));
      const run = project.start("up");
      await eventually(() => assert.match(JSON.stringify(run.events()), /Waiting up to 120 s for tcp:/), 120_000);
      relay.mend();
      const { code, output } = await run.result;
      assert.equal(code, 0, output);
      assert.equal((await hosts.inspect()).Config.Cmd[2], script);
    }
    await hosts.project.destroy();
  });
});
