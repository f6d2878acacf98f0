import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import * as tls from "node:tls";
import { gunzipSync } from "node:zlib";
import { type Project, type Sandbox, startSandbox } from "../../sandbox";
import { readKey } from "../../sandbox/servers/keys";

const PROGRAM = `
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";
const config = new pulumi.Config();
const own = new longshore.RegistryTar("own", {
  path: ["missing.tar", "my images/$(app).tar"],
  repository: config.require("repository"),
  repositoryTags: ["live"],
  credentials: { username: config.require("username"), password: process.env.REGISTRY_PASSWORD },
  caCertificate: config.require("ca"),
});
const provider = new aws.Provider("other", {
  region: "eu-west-1",
  assumeRoles: [{ roleArn: "arn:aws:iam::123456789012:role/deploy" }],
});
const repository = new aws.ecr.Repository("app", { forceDelete: true }, { provider });
const ecr = new longshore.RegistryTar("ecr", {
  path: "my images/$(app).tar",
  repository: repository.repositoryUrl,
  ecrRegion: repository.region,
}, { provider });
export const references = { own: own.reference, ecr: ecr.reference };
`;

describe("RegistryTar and a real registry", () => {
  const name = `test/app-${randomBytes(4).toString("hex")}`;
  const base = { "/data": randomBytes(2_000_000) };
  let sandbox: Sandbox;
  let project: Project;
  let front: tls.Server;
  let sent = 0;
  let cutAfter = Number.POSITIVE_INFINITY;

  const build = (version: string) =>
    sandbox.buildImage({
      tag: "app:1",
      layers: [base, { "/version": version }],
      command: ["cat", "/version"],
      path: path.join(project.folder, "my images/$(app).tar"),
    });

  function ask(route: string, method = "GET") {
    const { address, username, password } = sandbox.registry;
    const authorization = `Basic ${btoa(`${username}:${password}`)}`;
    const headers = { authorization, accept: "application/vnd.oci.image.manifest.v1+json" };
    return fetch(`http://${address}/v2/${name}/${route}`, { method, headers });
  }

  /** What the image prints when the engine pulls and runs it. */
  async function pullAndRun(pushed: string) {
    const { docker, registry } = sandbox;
    const reference = pushed.replace(/^[^/]+/, registry.address);
    const progress = await docker.pull(reference, { authconfig: { ...registry, serveraddress: registry.address } });
    await once(progress.resume(), "end");
    try {
      return await sandbox.exec("docker", "run", "--rm", "--network=none", reference);
    } finally {
      await docker.getImage(reference).remove();
    }
  }

  before(async () => {
    sandbox = await startSandbox();
    const { address, username, password } = sandbox.registry;
    // Gives the registry TLS from a private authority, counts what is sent, and can cut a connection.
    front = tls.createServer({ key: readKey("server.key"), cert: readKey("server.crt") }, (client) => {
      const back = net.connect(Number(address.split(":")[1]), "127.0.0.1");
      client.on("data", (chunk) => {
        sent += chunk.length;
        back.write(chunk.toString("latin1").replace(/\r\nHost: /, "\r\nX-Forwarded-Proto: https$&"), "latin1");
        if (sent < cutAfter) return;
        cutAfter = Number.POSITIVE_INFINITY;
        client.destroy();
      });
      back.pipe(client);
      for (const socket of [client, back])
        socket.on("error", () => {}).on("close", () => [client.destroy(), back.destroy()]);
    });
    await once(front.listen(0, "127.0.0.1"), "listening");
    const repository = `127.0.0.1:${(front.address() as net.AddressInfo).port}/${name}`;
    const config = { repository, username, ca: readKey("ca.crt") };
    project = await sandbox.project({
      name: "registry",
      program: PROGRAM,
      config,
      env: { REGISTRY_PASSWORD: password },
    });
  });

  after(async () => {
    await project?.dispose();
    front?.close();
  });

  it("pushes through a cut connection, sends only what changed, repairs drift and removes nothing", async () => {
    await build("one");
    cutAfter = 500_000;
    await project.up();
    assert.equal(cutAfter, Number.POSITIVE_INFINITY);
    const first = (await project.outputs()).references;
    assert.match(first.ecr, /@sha256:[0-9a-f]{64}$/);
    assert.equal(await pullAndRun(first.ecr), "one");

    const manifest: any = await (await ask("manifests/live")).json();
    for (const { digest, size } of manifest.layers) {
      const blob = Buffer.from(await (await ask(`blobs/${digest}`)).arrayBuffer());
      assert.equal(blob.length, size);
      assert.equal(gunzipSync(blob).toString("latin1", 257, 262), "ustar");
    }

    assert.ok(!fs.readFileSync(project.stateFile, "utf8").includes(sandbox.registry.password));
    const { resources } = (await project.exportState({ showSecrets: true })).deployment;
    const { inputs, outputs } = resources.find(({ urn }: any) => urn.endsWith("RegistryTar::ecr"));
    const saved = JSON.stringify({ inputs, outputs });
    assert.ok(
      !saved.includes(sandbox.registry.password) && !saved.includes(project.folder) && saved.length < 4096,
      saved,
    );

    await build("one");
    assert.deepEqual((await project.up({ args: ["--refresh"] })).steps, []);

    await build("two");
    sent = 0;
    assert.deepEqual((await project.up()).changes, { update: 2 });
    assert.ok(sent < 50_000, `${sent} bytes were sent`);
    const second = (await project.outputs()).references;

    assert.equal((await ask(`manifests/${second.own.split("@")[1]}`, "DELETE")).status, 202);
    const { steps } = await project.up({ args: ["--refresh"] });
    assert.deepEqual(
      steps.filter(({ op }) => op !== "delete").map(({ op, name }) => `${op} ${name}`),
      ["create own"],
    );

    await project.destroy();
    assert.deepEqual([await pullAndRun(first.own), await pullAndRun(second.own)], ["one", "two"]);
  });
});
