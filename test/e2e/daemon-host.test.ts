import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { newRoot, ownerAndMode, reboot } from "./support/daemon-host";

const PROGRAM = `
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";
const { id, root, ssh, tls, registry } = JSON.parse(process.env.SETTINGS);
const changed = new pulumi.Config().getBoolean("changed");

const agent = longshore.defineDaemon({
  name: "agent-" + id,
  image: { tar: "agent.tar" },
  entryPoint: ["sh", "-c"],
  command: ['cat /version /etc/agent/*.conf > /longshore/log/out; echo " $KEY $NODE" >> /longshore/log/out; ' +
    "touch /longshore/run/up; trap 'touch /longshore/log/stopped; exit 0' TERM; sleep 9999 & wait"],
  user: "1234:5678",
  workingDirectory: "/tmp",
  environment: { NODE: longshore.references.node },
  secrets: { KEY: { value: process.env.KEY } },
  files: { "/etc/agent/a.conf": " '$(conf)' ", "/etc/agent/empty.conf": "" },
  binds: ["/srv/data:/data:ro", "/mnt/shared:/shared:rshared"],
  ports: [{ containerPort: 9100 }],
  hostNetwork: true,
  hostPid: true,
  capabilities: { add: ["net_admin"], drop: ["MKNOD"] },
  healthCheck: { command: "test -e /longshore/run/up", interval: 1, startPeriod: 90, retries: 0 },
  cpu: 64,
  memory: 64,
  stopTimeout: 5,
  labels: { team: "platform" },
  on: { docker: { securityOptions: ["no-new-privileges"], logging: { driver: "json-file", options: { "max-size": "1m" } } } },
});
new longshore.DockerHost("edge", { ...ssh, root, daemons: [agent] });

const pushed = new longshore.RegistryTar("plain", {
  path: "plain.tar",
  repository: registry.address + "/plain-" + id,
  credentials: { username: registry.username, password: registry.password },
});
new longshore.HostDaemon("plain", {
  host: { connection: { ...tls, root } },
  daemon: {
    name: "plain-" + id,
    image: pushed.reference,
    ...(changed ? {} : { user: "0", memory: 32, command: ["sleep", "9999"], stopTimeout: 0, on: { docker: { logging: { driver: "local", options: { compress: "true" } } } } }),
  },
  transform: { provider: { args: { registryAuth: [{ ...registry, address: "http://" + registry.address }] } } },
});
`;

describe("daemons on a Docker host", () => {
  const id = randomBytes(4).toString("hex");
  const key = `it's $(secret) ${id}`;
  let sandbox: Sandbox;
  let project: Project;
  let root: string;

  const inspect = (name: string) => sandbox.docker.getContainer(`ecs-managed-${name}-${id}`).inspect();
  const logFile = (name: string) => path.join(root, `var/log/ecs/daemons/agent-${id}`, name);
  const sockets = (name: string) => path.join(root, `var/run/ecs/${name}-${id}`);
  const buildAgent = (version: string) =>
    sandbox.buildImage({ tag: `agent:${id}`, files: { "/version": version }, path: `${project.folder}/agent.tar` });

  before(async function () {
    sandbox = await startSandbox();
    // Giving directories away and restarting the engine both take root.
    if (!sandbox.hasPrivateDocker) this.skip();
    root = newRoot(sandbox);
    const { address, privateKey, knownHosts } = sandbox.ssh;
    const { ca, cert, key: tlsKey, address: tlsAddress } = sandbox.dockerTls;
    const ssh = { address, ssh: { privateKey, knownHosts } };
    const tls = { address: tlsAddress, tls: { ca, cert, key: tlsKey } };
    const SETTINGS = JSON.stringify({ id, root, ssh, tls, registry: sandbox.registry });
    project = await sandbox.project({ name: "daemon-host", program: PROGRAM, env: { SETTINGS, KEY: key } });
    const config = { WorkingDir: "/tmp", StopSignal: "SIGKILL", Healthcheck: { Test: ["CMD", "true"] } };
    await sandbox.buildImage({ tag: "plain:1", user: "nobody", config, path: `${project.folder}/plain.tar` });
  });

  after(async () => {
    await project?.dispose();
    if (!root) return;
    fs.rmSync(root, { recursive: true });
    const pulled = await sandbox.docker.listImages({ filters: { reference: [`*/plain-${id}`] } });
    for (const image of pulled) await sandbox.docker.getImage(image.Id).remove({ force: true });
  });

  it("run as described, show no change, follow a new archive, survive a reboot and leave their logs", async () => {
    await buildAgent("one");
    await project.up();
    const agent = await inspect("agent");
    assert.equal(agent.State.Health?.Status, "healthy");
    assert.equal(fs.readFileSync(logFile("out"), "utf8"), `one '$(conf)'  ${key} edge\n`);
    assert.ok(!fs.readFileSync(project.stateFile, "utf8").includes("$(secret)"));
    const { CapAdd, CapDrop, PidMode, Memory, CpuShares, LogConfig } = agent.HostConfig;
    assert.deepEqual(
      [CapAdd, CapDrop, PidMode, Memory, CpuShares, LogConfig?.Config],
      [["CAP_NET_ADMIN"], ["CAP_MKNOD"], "host", 64 * 2 ** 20, 64, { "max-size": "1m" }],
    );
    assert.deepEqual(
      agent.Mounts.map(
        (m) => `${m.Type} ${m.Source.replace(root, "")} ${m.Destination} ${m.RW} ${m.Propagation}`,
      ).sort(),
      [
        "bind /mnt/shared /shared true rshared",
        "bind /srv/data /data false rprivate",
        `bind /var/log/ecs/daemons/agent-${id} /longshore/log true rprivate`,
        `bind /var/run/ecs/agent-${id} /longshore/run true rprivate`,
      ],
    );
    const directories = () => [sockets("agent"), logFile(""), sockets("plain"), `${root}/srv/data`].map(ownerAndMode);
    const expected = ["1234 755", "1234 755", "0 755", "0 755"];
    assert.deepEqual(directories(), expected);

    await reboot(sandbox, root);
    await eventually(async () => assert.equal((await inspect("agent")).State.Health?.Status, "healthy"));
    assert.ok(fs.existsSync(`${sockets("agent")}/up`));
    assert.equal((await inspect("plain")).State.Running, true);
    assert.deepEqual(directories(), expected);
    assert.deepEqual((await project.up({ args: ["--refresh"] })).steps, []);

    await buildAgent("two");
    fs.rmSync(logFile("stopped"));
    await project.setConfig({ changed: true });
    await project.up();
    assert.equal((await inspect("agent")).Image, (await sandbox.docker.getImage(`agent:${id}`).inspect()).Id);
    assert.match(fs.readFileSync(logFile("out"), "utf8"), /^two /);
    assert.ok(fs.existsSync(logFile("stopped")), "the old container was killed, not stopped");
    const { Config, HostConfig } = await inspect("plain");
    assert.deepEqual(
      [Config.User, Config.Cmd[0], HostConfig.Memory, HostConfig.LogConfig],
      ["nobody", "sh", 0, { Type: "json-file", Config: {} }],
    );
    assert.deepEqual((await project.preview()).steps, []);

    await project.destroy();
    for (const name of ["agent", "plain"]) await assert.rejects(inspect(name), /no such container/i);
    assert.ok(fs.existsSync(logFile("out")));
  });
});
