import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import type { Daemon } from "../../../components/daemon";
import { DockerHost, HostDaemon } from "../../../components/host";
import { goDuration } from "../../../components/host/daemon/render";
import { deploy, refusal } from "../support/deploy";

const AGENT = { name: "agent", image: "registry.example.com/agent:1" };
const SSH = { address: "ssh://ops@edge.example.com" };
const outputs = {
  "docker:index/remoteImage:RemoteImage": () => ({ imageId: "sha256:pulled" }),
  "pulumi-nodejs:dynamic/longshore:ImageTar": () => ({ imageId: "sha256:loaded" }),
};

const onHost = (changes: Partial<Daemon>, host: object = {}) =>
  new DockerHost("edge", { ...SSH, daemons: [{ ...AGENT, ...changes }], ...host });
const run = (changes: Partial<Daemon> = {}, host?: object) => deploy(() => onHost(changes, host), { outputs });
const container = async (changes?: Partial<Daemon>, host?: object) =>
  (await run(changes, host)).one("Container").inputs;
const label = (inputs: any, name: string) => inputs.labels.find(({ label }: any) => label === name)?.value;

describe("a daemon on a Docker host", () => {
  it("is one container with both mounts, of the image's id, and needs no shell", async () => {
    const deployment = await run();
    assert.deepEqual(deployment.resources.map(({ urn }) => urn.split("::").slice(2).join(" ")).sort(), [
      "longshore:host:DockerHost edge",
      "longshore:host:DockerHost$longshore:host:HostDaemon edge-agent",
      "longshore:host:DockerHost$longshore:host:HostDaemon$docker:index/container:Container edge-agent",
      "longshore:host:DockerHost$longshore:host:HostDaemon$docker:index/remoteImage:RemoteImage edge-agent-image",
      "longshore:host:DockerHost$longshore:host:HostDaemon$pulumi-nodejs:dynamic/longshore:Fallback edge-agent-fallback",
      "longshore:host:DockerHost$longshore:host:HostDaemon$pulumi-nodejs:dynamic/longshore:Rollout edge-agent-rollout",
      "longshore:host:DockerHost$pulumi-nodejs:dynamic/longshore:EngineReady edge-engine",
      "longshore:host:DockerHost$pulumi:providers:docker edge-docker",
    ]);
    const { inputs, request, provider } = deployment.one("Container");
    const { name, start, mustRun, ...settings } = inputs;
    assert.match(name, /^ecs-managed-agent-next-/);
    assert.deepEqual([start, mustRun, deployment.one("Rollout").inputs.name], [false, false, "ecs-managed-agent"]);
    // A library upgrade that changes any of this replaces every user's containers.
    assert.deepEqual(settings, {
      image: "sha256:pulled",
      restart: "unless-stopped",
      destroyGraceSeconds: 10,
      labels: [{ label: "longshore.settings", value: "c66a4fef076f5397" }],
      volumes: [
        { hostPath: "/var/run/ecs/agent", containerPath: "/longshore/run", readOnly: false },
        { hostPath: "/var/log/ecs/daemons/agent", containerPath: "/longshore/log", readOnly: false },
      ],
    });
    assert.equal(request.getDeletebeforereplace(), false);
    assert.match(provider, /::edge-docker::/);
    assert.deepEqual(deployment.result.coverage, [{ daemon: "agent", target: "docker:edge", via: "container" }]);
  });

  it("works alone, on a host that is only a connection", async () => {
    const daemon = { ...AGENT, image: { tar: ["a.tar", "b.tar"], tag: "agent:1" } };
    const deployment = await deploy(() => new HostDaemon("lone", { daemon, host: { connection: SSH } }), { outputs });
    assert.deepEqual(
      deployment.one("ImageTar").inputs.candidates.map(({ path, tag }: any) => `${path} ${tag}`),
      ["a.tar agent:1", "b.tar agent:1"],
    );
    assert.equal(deployment.one("Container").inputs.image, "sha256:loaded");
    assert.equal(deployment.one("providers:docker").inputs.host, SSH.address);
    assert.equal(deployment.result.coverage[0]?.target, "docker:lone");
    const message = await refusal(
      () => new HostDaemon("lone", { daemon: AGENT, host: { connection: { address: "edge" } } }),
    );
    assert.match(message, /host\.connection\.address: "edge" is not an address/);
  });

  it("makes no container, and waits for no engine, where it is skipped", async () => {
    const { resources, result } = await run({ pools: { lab: { skip: "not monitored" } } }, { pool: "lab" });
    assert.deepEqual(resources.map(({ type, inputs }) => [type.split(":").at(-1), inputs.waits]).sort(), [
      ["DockerHost", undefined],
      ["EngineReady", false],
      ["HostDaemon", undefined],
      ["docker", undefined],
    ]);
    assert.deepEqual(result.coverage, [
      { daemon: "agent", target: "docker:edge", via: "skipped", reason: "not monitored" },
    ]);
  });

  it("gives a user its own directories, makes those that Docker would not, and leaves sockets alone", async () => {
    const binds = ["/:/host:ro,rslave", "/dev:/dev:shared", "/var/run/docker.sock", "/data:/data:z"];
    const deployment = await run({ user: "1000:2000", binds }, { root: "/r" });
    const directories = deployment.all("HostDirectory");
    assert.deepEqual(
      directories.map(({ name, inputs: i }) => [name, i.path, i.uid, i.gid, i.manage, i.recreateAtBoot]).sort(),
      [
        ["edge-agent-bind/dev", "/dev", undefined, undefined, false, false],
        ["edge-agent-communication", "/var/run/ecs/agent", 1000, 2000, true, true],
        ["edge-agent-log", "/var/log/ecs/daemons/agent", 1000, 2000, true, false],
      ],
    );
    const { inputs, dependencies } = deployment.one("Container");
    assert.ok(directories.every(({ urn }) => dependencies.includes(urn)));
    assert.deepEqual(inputs.mounts, [
      { type: "bind", source: "/r", target: "/host", readOnly: true, bindOptions: { propagation: "rslave" } },
      { type: "bind", source: "/r/dev", target: "/dev", readOnly: false, bindOptions: { propagation: "shared" } },
      { type: "bind", source: "/r/var/run/docker.sock", target: "/var/run/docker.sock", readOnly: false },
    ]);
    assert.deepEqual(inputs.volumes[0], {
      hostPath: "/r/data",
      containerPath: "/data",
      readOnly: false,
      selinuxRelabel: "z",
    });
  });

  it("warns that a user cannot be given directories over TCP", async () => {
    const host = { connection: { address: "tcp://edge.example.com:2376" } };
    const deployment = await deploy(() => new HostDaemon("lone", { daemon: { ...AGENT, user: "1000" }, host }), {
      outputs,
    });
    assert.deepEqual(deployment.all("HostDirectory"), []);
    assert.match(deployment.warnings.join(), /no shell to give .* to user 1000/);
  });

  it("publishes only the ports that have a host port, and none on the host's network", async () => {
    const ports = [
      { containerPort: 9, hostPort: 9, protocol: "udp" as const },
      { containerPort: 7, name: "admin" },
      { containerPort: 8, hostPort: 8 },
    ];
    const bridged = await container({ ports });
    assert.deepEqual(bridged.ports, [
      { internal: 8, external: 8, protocol: "tcp" },
      { internal: 9, external: 9, protocol: "udp" },
    ]);
    assert.equal(label(bridged, "longshore.ports"), "9/udp,admin=7/tcp,8/tcp");
    assert.equal((await container({ ports, hostNetwork: true })).ports, undefined);
  });

  it("keeps secrets secret, and out of the digest of its settings", async () => {
    const withSecret = async (value: string) =>
      (await run({ secrets: { KEY: { value } }, environment: { A: pulumi.output("1") } })).one("Container");
    const [one, two] = [await withSecret("one"), await withSecret("two")];
    assert.deepEqual([one.inputs.envs, one.secrets], [["A=1", "KEY=one"], ["envs"]]);
    assert.equal(label(one.inputs, "longshore.settings"), label(two.inputs, "longshore.settings"));
  });

  it("changes that digest when a setting is taken away or only the engine would tell", async () => {
    const logging = (size: pulumi.Input<string>) => ({
      on: { docker: { logging: { driver: "local", options: { "max-size": size } } } },
    });
    const digests = [];
    for (const changes of [
      {},
      { command: ["a"] },
      { user: "app" },
      { environment: { A: "1" } },
      { memory: 64 },
      logging("1m"),
      logging("2m"),
    ]) {
      digests.push(label(await container(changes), "longshore.settings"));
    }
    assert.equal(new Set(digests).size, digests.length);
    assert.equal(label(await container(logging(Promise.resolve("2m"))), "longshore.settings"), digests.at(-1));
  });

  it("waits as long as its health check may take, or as it is told", async () => {
    const healthCheck = { command: "true", interval: 60, startPeriod: 100 };
    const waits = [];
    for (const waitSeconds of [null, 0, 7]) {
      const { inputs } = (await run({ healthCheck, on: { docker: { waitSeconds } } })).one("Rollout");
      waits.push([inputs.awaitsHealth, inputs.waitSeconds]);
    }
    assert.equal((await run()).one("Rollout").inputs.waitSeconds, 30);
    assert.deepEqual(waits, [
      [true, 295],
      [false, 0],
      [true, 7],
    ]);
    assert.deepEqual([0, 59, 60, 90, 3600, 3725].map(goDuration), ["0s", "59s", "1m0s", "1m30s", "1h0m0s", "1h2m5s"]);
  });

  it("takes overrides by daemon, and then heeds what it would otherwise ignore", async () => {
    const daemons = { agent: { container: { args: { memorySwap: -1 } } } };
    const { inputs, ignoreChanges } = (await run({ memory: 64 }, { transform: { daemons } })).one("Container");
    assert.deepEqual([inputs.memorySwap, ignoreChanges], [-1, ["logOpts", "securityOpts", "name"]]);
    assert.match(
      await refusal(() => onHost({}, { transform: { daemons: { agnt: {} } } })),
      /transform.daemons.agnt: is not a daemon.*"agent"/,
    );
    assert.match(
      await refusal(() => onHost({}, { transform: { daemons: { agent: { imageTar: { args: {} } } } } })),
      /imageTar: has nothing to change/,
    );
  });

  it("leaves the container to the Docker provider if an override says how it runs", async () => {
    const daemons = { agent: { container: { args: { start: false } } } };
    const deployment = await run({}, { transform: { daemons } });
    const { inputs, request } = deployment.one("Container");
    assert.deepEqual(
      [inputs.name, request.getDeletebeforereplace(), deployment.all("Rollout")],
      ["ecs-managed-agent", true, []],
    );
  });

  it("mounts volumes by name or by source, and devices", async () => {
    const volumes = {
      "/cache/": { name: "cache" },
      "/again": { name: "cache", readOnly: true },
      "/own": { source: pulumi.output("own") },
      "/unset": null,
    };
    const devices = ["/dev/fuse", "/dev/a:r", "/dev/a:/dev/b", "/dev/c:/dev/d:rw"];
    const program = () => onHost({ on: { docker: { volumes, devices } } }, { root: "/r" });
    const deployment = await deploy(program, {
      outputs: { ...outputs, "pulumi-nodejs:dynamic/longshore:HostVolume": ({ name }) => ({ source: name }) },
    });
    const { inputs, dependencies } = deployment.one("Container");
    const made = deployment.one("HostVolume", "edge-agent-volume-cache");
    assert.deepEqual([made.inputs.scope, dependencies.includes(made.urn)], ["shared", true]);
    assert.deepEqual(inputs.volumes.slice(2), [
      { volumeName: "cache", containerPath: "/again", readOnly: true },
      { volumeName: "cache", containerPath: "/cache", readOnly: false },
      { volumeName: "own", containerPath: "/own", readOnly: false },
    ]);
    assert.deepEqual(
      inputs.devices.map((one: any) => `${one.hostPath} ${one.containerPath} ${one.permissions}`),
      ["/dev/fuse /dev/fuse rwm", "/dev/a /dev/a r", "/dev/a /dev/b rwm", "/dev/c /dev/d rw"],
    );
    assert.match(
      await refusal(() => onHost({ on: { docker: { devices: ["fuse"] } } })),
      /devices\[0\]: "fuse" is not valid/,
    );
    assert.match(await refusal(() => onHost({ binds: ["cache:/data"] })), /binds\[0\]: .*on\.docker\.volumes/);
  });

  const GAPS: [Partial<Daemon>, RegExp][] = [
    [
      { secrets: { KEY: { arn: "arn:aws:ssm:us-east-1:123456789012:parameter/key" } } },
      /secrets\.KEY: .*Give its value/,
    ],
    [{ statements: [{ actions: ["s3:GetObject"], resources: ["*"] }] }, /statements: .*docker: { statements: null }/],
    [{ files: { "/a": "x" }, readOnlyRootFilesystem: true }, /readOnlyRootFilesystem: .*read-only container/],
    [{ files: { "/etc/a/b": "x" }, binds: ["/srv:/etc/a"] }, /written into the host's \/srv/],
    [{ files: { "/longshore/log/b": "x" } }, /written into the host's \/var\/log\/ecs\/daemons\/agent/],
    [{ binds: ["/a:/longshore/run"] }, /binds: .*set communicationPath/],
    [{ on: { docker: { volumes: { "/a": {} } } } }, /volumes\["\/a"\]: .*either name or source/],
    [{ on: { docker: { volumes: { "/a": { name: "a", source: "a" } } } } }, /either name or source/],
    [{ on: { docker: { volumes: { "/longshore/log": { name: "aa" } } } } }, /another mount has that path/],
    [{ files: { "/a/b": "x" }, on: { docker: { volumes: { "/a": { name: "aa" } } } } }, /written into the volume/],
    [{ binds: ["/a:/a:Z,shared"] }, /both Z and shared/],
    [{ on: { docker: { logPath: "/longshore/run/" } } }, /logPath: .*also the communicationPath/],
    [{ on: { docker: { logPath: "/" } } }, /logPath: .*mounted over "\/"/],
    [{ on: { docker: { archiveOnHost: true } } }, /archiveOnHost: .*not an archive/],
    [{ labels: { "longshore.settings": "x" } }, /Longshore's own/],
    [{ entryPoint: [] }, /entryPoint: .*empty list/],
    [{ command: [] }, /command: .*empty list/],
    [{ environment: { A: "{{longshore.cluster}}" } }, /environment\.A: .*has no value/],
  ];
  for (const [changes, expected] of GAPS) {
    it(`refuses ${JSON.stringify(changes).slice(0, 80)}`, async () => {
      const message = await refusal(() => onHost(changes));
      assert.match(message, expected);
      assert.match(message, /DockerHost "edge".*on docker:edge, .*Or skip it/);
    });
  }
});
