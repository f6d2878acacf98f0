import assert from "node:assert/strict";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { defineDaemon } from "../../../components/daemon";
import { DockerHost, HostDirectory, HostVolume, ImageTar } from "../../../components/host";
import { deploy, factsOf, refusal, resolved } from "../support/deploy";

const pem = (kind: string) => `-----BEGIN ${kind}-----\nmarker\n-----END ${kind}-----\n`;
const tls = { ca: pem("CERTIFICATE"), cert: pem("CERTIFICATE"), key: pem("PRIVATE KEY") };
const ssh = { privateKey: pem("OPENSSH PRIVATE KEY"), knownHosts: "edge ssh-ed25519 AAAAC3" };
const host = { connection: { address: "ssh://edge" } };
const agent = defineDaemon({ name: "agent", image: "agent:1", pools: { dmz: { skip: "not there" } } });

function refuses(Resource: any, base: object, cases: [object, RegExp][]) {
  for (const [args, message] of cases) {
    it(`refuses ${JSON.stringify(args).slice(0, 100)}`, async () => {
      const text = await refusal(() => new Resource("it", { ...base, ...args }));
      assert.match(text, new RegExp(`^${Resource.name} "it"`));
      assert.match(text, message);
      assert.doesNotMatch(text, /marker/);
    });
  }
}

describe("DockerHost", () => {
  it("pins the URNs and the stub, and makes no Docker provider without daemons", async () => {
    const run = await deploy(() => {
      const edge = new DockerHost("edge", { address: "ssh://ops@edge-1.example.com" });
      new HostVolume("cache", { host: edge, name: "cache", scope: "shared", autoprovision: true });
      new HostDirectory("logs", { host: edge, path: "/logs" }, { parent: edge });
      new ImageTar("app", { host: edge, path: "images/app.tar" });
    });
    assert.deepEqual(run.resources.map(({ urn }) => urn.replace("urn:pulumi:stack::project::", "")).sort(), [
      "longshore:host:DockerHost$pulumi-nodejs:dynamic/longshore:EngineReady::edge-engine",
      "longshore:host:DockerHost$pulumi-nodejs:dynamic/longshore:HostDirectory::logs",
      "longshore:host:DockerHost::edge",
      "pulumi-nodejs:dynamic/longshore:HostVolume::cache",
      "pulumi-nodejs:dynamic/longshore:ImageTar::app",
      "pulumi:providers:pulumi::cache-identity",
    ]);
    assert.equal(
      run.one("ImageTar").inputs.__provider,
      'exports.handler = () => require("node:module").createRequire(process.cwd() + "/")("pulumi-longshore/provider").providerFor("ImageTar");',
    );
    assert.equal(run.one("HostVolume").inputs.owner, "395c4f2500963bf0");
    assert.deepEqual(factsOf(run.one("DockerHost")).engine, { transport: "ssh", tls: false });
    assert.deepEqual(run.warnings, []);
  });

  it("marks keys secret wherever they go, and gives the Docker provider the same way in", async () => {
    const run = await deploy(() => {
      const hosts = [
        new DockerHost("tls", { address: pulumi.output("tcp://edge"), tls, daemons: [agent] }),
        new DockerHost("ssh", { address: "ssh://edge", ssh, daemons: [agent] }),
      ];
      for (const on of hosts) new HostVolume(on.name, { host: on, name: "data" });
      new HostVolume("plain", { host: { connection: { address: "ssh://edge", ssh } }, name: "data" });
    });
    for (const { inputs, secrets, urn } of run.resources) {
      const holders = Object.keys(inputs).filter((key) => /PRIVATE KEY/.test(JSON.stringify(inputs[key]) ?? ""));
      assert.deepEqual(
        holders.filter((key) => !secrets.includes(key)),
        [],
        urn,
      );
    }
    const { inputs } = run.one("providers:docker", "tls-docker");
    assert.deepEqual([inputs.host, inputs.keyMaterial], ["tcp://edge:2376", tls.key]);
    assert.match(run.one("providers:docker", "ssh-docker").inputs.sshOpts, /StrictHostKeyChecking=yes.*IdentityFile=/);
    assert.ok(run.one("SshKeyFile", "ssh-key-for-delete").dependencies.includes(run.one("Container", "ssh-agent").urn));
  });

  it("covers its daemons by its pool", async () => {
    const { result } = await deploy(
      () => new DockerHost("edge", { ...host.connection, pool: "dmz", daemons: [agent] }),
    );
    assert.deepEqual(result.coverage, [
      { daemon: "agent", target: "docker:edge", via: "skipped", reason: "not there" },
    ]);
  });

  it("warns of plain TCP, also once an address is known, unless that is waived", async () => {
    const address = () => pulumi.output("tcp://edge:2375");
    assert.match(
      (await deploy(() => new DockerHost("a", { address: address() }))).warnings.join(),
      /docker-host-plain-tcp/,
    );
    const waivers = [{ rule: "docker-host-plain-tcp", reason: "a tunnel" }];
    assert.deepEqual((await deploy(() => new DockerHost("a", { address: address(), waivers }))).warnings, []);
  });

  refuses(DockerHost, host.connection, [
    [{ address: "edge:2376" }, /address: "edge:2376" is not an address. Write unix:/],
    [{ address: "ssh://-oProxyCommand=x" }, /is not an address/],
    [{ address: "ssh://edge/$(id)" }, /is not an address/],
    [{ address: "tcp://edge:70000" }, /is not an address/],
    [{ address: "ssh://ops:marker@edge" }, /has a password/],
    [{ tls }, /tls: has no effect on a ssh:\/\/ address/],
    [{ address: "tcp://edge", sudo: true, tls }, /sudo: has no effect/],
    [{ address: "unix:///s", ssh: {} }, /ssh: has no effect/],
    [{ ssh: { privateKey: "~/.ssh/marker" } }, /ssh.privateKey: is not the text of a private key/],
    [{ ssh: { privateKey: pem("ENCRYPTED PRIVATE KEY") } }, /has a passphrase/],
    [{ ssh: { knownHosts: "~/.ssh/known_hosts" } }, /ssh.knownHosts: lists no key/],
    [{ root: "/a/../b" }, /root: "\/a\/..\/b" has ".."/],
  ]);
});

describe("HostVolume", () => {
  it("exposes its type, id and bind, and takes autoprovision to mean shared", async () => {
    const outputs = { "pulumi-nodejs:dynamic/longshore:HostVolume": ({ name }: any) => ({ source: `${name}-source` }) };
    const run = await deploy(
      () => [
        new HostVolume("a", { host, name: "aa", autoprovision: true, labels: { a: pulumi.output("open") } }),
        new HostVolume("b", { host, name: "b", efs: { fileSystemId: "fs-1", region: "us-east-1" } }),
        new HostVolume("c", { host, name: "c", ebs: { volumeId: "vol-1", sourceVolumeHostPath: "c" } }),
        new HostVolume("d", { host, name: "d", driverOpts: { o: pulumi.secret("x") } }),
      ],
      { outputs },
    );
    assert.deepEqual(
      run.result.map(({ volumeType }) => volumeType),
      ["docker", "efs", "ebs", "docker"],
    );
    assert.deepEqual(await resolved(run.result.map(({ volumeId }) => volumeId)), [
      "aa-source",
      "fs-1",
      "vol-1",
      "d-source",
    ]);
    assert.equal(await resolved(run.result[0]!.bind("/data", { readOnly: true })), "aa-source:/data:ro");
    assert.throws(() => run.result[0]!.bind(""), /HostVolume "a": containerPath/);
    const [a, d] = ["a", "d"].map((name) => run.one("HostVolume", name).inputs);
    assert.deepEqual([a.scope, a.hasSecrets, d.scope, d.hasSecrets], ["shared", undefined, "task", true]);
  });

  const efs = { fileSystemId: "fs-1", region: "us-east-1" };
  refuses(HostVolume, { host, name: "data" }, [
    [{ host: undefined }, /host: is required/],
    [{ host: "ssh://edge" }, /host: /],
    [{ scope: "Shared" }, /scope: "Shared" is not allowed/],
    [{ scope: "task", autoprovision: true }, /autoprovision: has no effect on a task volume/],
    [{ scope: "shared", labels: { a: "1" } }, /labels: has no effect on a shared volume that is never created/],
    [{ name: "a $(b)" }, /name: "a \$\(b\)" is not a name that Docker takes/],
    [{ name: "a", scope: "shared" }, /It must have 2 to 255/],
    [{ labels: { "longshore.owner": "me" } }, /is set by Longshore/],
    [{ efs, scope: "shared" }, /EFS and EBS volumes have task scope/],
    [{ efs, driver: "local" }, /driver: has no effect on an EFS volume/],
    [{ efs: { ...efs, transitEncryption: true } }, /efs.transitEncryption: cannot take effect without efs.plugin/],
    [{ efs: { ...efs, accessPointId: "fsap-1" } }, /efs.accessPointId: cannot take effect without efs.plugin/],
    [{ efs: { fileSystemId: "fs-1", plugin: true, iam: true } }, /efs.iam: .* without efs.transitEncryption/],
    [{ ebs: { volumeId: "vol-1", sourceVolumeHostPath: "../etc" } }, /ebs.sourceVolumeHostPath: .* has ".."/],
    [{ ebs: { volumeId: "", sourceVolumeHostPath: "" } }, /sourceVolumeHostPath: is empty.*\n.*ebs.volumeId/],
  ]);
});

describe("HostDirectory", () => {
  refuses(HostDirectory, { host, path: "/data" }, [
    [{ host: { connection: { address: "tcp://edge", tls } } }, /needs a shell, and tcp:\/\/edge is only an engine/],
    [{ path: "data" }, /is not an absolute path/],
    [{ path: "/a\nb" }, /has a control character/],
    [{ path: "//." }, /is the root directory/],
    [{ mode: 493 }, /mode: is 493, but must be text/],
    [{ mode: "u+x" }, /Write it in octal/],
    [{ uid: -1 }, /uid: is -1/],
    [{ manage: true }, /manage: has no effect without/],
  ]);
});

describe("ImageTar", () => {
  it("keeps paths of this machine relative to the project, and those of the host as they are", async () => {
    const absolute = path.resolve("images/app.tar");
    const run = await deploy(() => [
      new ImageTar("a", { host, candidates: [{ path: absolute }, { path: pulumi.output(absolute) }] }),
      new ImageTar("b", { host, path: absolute, onHost: true }),
    ]);
    assert.deepEqual(run.one("ImageTar", "a").inputs.candidates, Array(2).fill({ path: "images/app.tar" }));
    assert.equal(run.one("ImageTar", "b").inputs.path, absolute);
  });

  refuses(ImageTar, { host, path: "/app.tar" }, [
    [{ path: undefined }, /path: or candidates is required/],
    [{ candidates: [{ path: "a" }] }, /only one of the two/],
    [{ path: "" }, /path: is empty/],
    [{ tag: "App:1" }, /tag: "App:1" is not an image's name/],
    [{ path: undefined, tag: "a", candidates: [{ path: "a", tag: "b" }] }, /tag: has no effect/],
    [{ platform: "arm64" }, /platform: "arm64" is not valid/],
    [{ onHost: true, path: "app.tar" }, /is not an absolute path/],
    [{ onHost: true, host: { connection: { address: "tcp://edge", tls } } }, /onHost: .* needs a shell/],
  ]);
});
