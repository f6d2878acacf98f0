import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as path from "node:path";
import { type Sandbox, startSandbox } from "../../sandbox";
import { EngineGuard } from "../../sandbox/servers/engine-guard";

const name = `guard-${randomBytes(4).toString("hex")}`;

// The sandbox's private engine plays the machine's own.
describe("the sandbox on a Docker engine that it shares", () => {
  let sandbox: Sandbox;
  let guard: EngineGuard;
  let server: http.Server | undefined;
  const guarded = (...args: string[]) => sandbox.exec("docker", "--host", `unix://${server?.address()}`, ...args);
  const names = async (...list: string[]) =>
    (await sandbox.exec("docker", ...list, "--filter", `name=${name}`)).trim().split("\n").sort();

  before(async function () {
    sandbox = await startSandbox();
    if (!sandbox.hasPrivateDocker) this.skip();
    guard = new EngineGuard(sandbox.dockerHost.replace("unix://", ""), name);
    server = guard.attach(http.createServer()).listen(path.join(sandbox.env.TMPDIR!, `${name}.sock`));
    await once(server, "listening");
    await guarded("load", "--input", sandbox.imageTar);
    await sandbox.exec("docker", "volume", "create", `${name}-theirs`);
    await sandbox.exec("docker", "create", "--name", `${name}-theirs`, "longshore-demo");
  });

  after(async () => {
    if (!server) return;
    server.close();
    await sandbox.exec("docker", "rm", `${name}-theirs`);
    await sandbox.exec("docker", "volume", "rm", `${name}-theirs`);
  });

  it("runs containers and makes volumes as usual, with no label to be seen", async () => {
    await guarded("volume", "create", "--label", "team=web", `${name}-ours`);

    assert.equal(
      await guarded(
        "run",
        "--name",
        `${name}-ours`,
        "--network=none",
        `--volume=${name}-implied:/data`,
        "longshore-demo",
        "echo",
        "hi",
      ),
      "hi\n",
    );
    assert.deepEqual(JSON.parse(await guarded("volume", "inspect", `${name}-ours`))[0].Labels, { team: "web" });
  });

  it("refuses to change what it did not create", async () => {
    await assert.rejects(guarded("rm", `${name}-theirs`), /changes only what it created/);
    await assert.rejects(guarded("start", `${name}-theirs`), /changes only what it created/);
    await assert.rejects(guarded("volume", "rm", `${name}-theirs`), /changes only what it created/);
    await assert.rejects(
      guarded("volume", "prune", "--force", "--filter", `label=${name}`),
      /changes only what it created/,
    );
  });

  it("removes its own at the end, and only those", async () => {
    await guard.sweep();

    assert.deepEqual(await names("ps", "--all", "--format={{.Names}}"), [`${name}-theirs`]);
    assert.deepEqual(await names("volume", "ls", "--quiet"), [`${name}-theirs`]);
    assert.ok(await sandbox.docker.getImage("longshore-demo:latest").inspect());
  });
});
