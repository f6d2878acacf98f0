import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { newRoot, ownerAndMode, reboot } from "./support/daemon-host";

const PROGRAM = `
import * as longshore from "pulumi-longshore";
const host = new longshore.DockerHost("edge", { address: process.env.ADDRESS, root: process.env.ROOT });
const relay = new longshore.ServiceConnectRelay("relay", { host, region: "eu-west-1", interfaceVersions: ["v1", "v10", "v2"] });
export const { interfaceVersion, capabilities, adminSocket } = relay;
export const proxy = longshore.serviceConnectProxy({
  taskId: "task-1",
  containerInstanceArn: "arn:aws:ecs:eu-west-1:123456789012:container-instance/apps/1",
  networkMode: "host",
  root: process.env.ROOT,
});
proxy.directories.forEach((directory, index) => new longshore.HostDirectory("proxy-" + index, { host, ...directory }));
`;

// Stands in for Envoy: it leaves files where the real relay would listen and log.
const RELAY = `#!/bin/sh
set -e
echo "relay of $AWS_REGION" > "$APPNET_RELAY_LISTENER_UDS_PATH"
id -u > "$APPNET_AGENT_ADMIN_UDS_PATH"
echo "$APPMESH_XDS_ENDPOINT" > "$APPNET_ENVOY_LOG_DESTINATION/relay.log"
trap 'exit 143' TERM
sleep 9999 & wait
`;
const PROXY = 'cat "$(echo $APPMESH_XDS_ENDPOINT | cut -c8-)"; id -u > $APPNET_AGENT_ADMIN_UDS_PATH; touch /var/log/p';

describe("Service Connect on a Docker host", () => {
  let sandbox: Sandbox;
  let project: Project;
  let root: string;
  const inspect = () => sandbox.docker.getContainer("instance-service-connect-relay").inspect();
  const read = (file: string) => fs.readFileSync(file, "utf8").trim();

  before(async function () {
    sandbox = await startSandbox();
    // Giving directories away and restarting the engine both take root.
    if (!sandbox.hasPrivateDocker) this.skip();
    root = newRoot(sandbox);
    const env = { ADDRESS: sandbox.dockerHost, ROOT: root };
    project = await sandbox.project({ name: "service-connect", program: PROGRAM, env });
  });

  after(async () => {
    await project?.dispose();
    if (root) fs.rmSync(root, { recursive: true });
  });

  it("runs the relay from the highest archive that loads, and a proxy finds it", async () => {
    const [status, logs] = ["run", "log"].map((kind) => `${root}/var/${kind}/ecs/service_connect/relay`) as [
      string,
      string,
    ];
    fs.mkdirSync(logs, { recursive: true });
    const { output } = await project.up({ expectFailure: true });
    assert.match(output, /interface-v10\.tar[\s\S]*interface-v2\.tar[\s\S]*interface-v1\.tar/);

    const archive = (version: string) =>
      path.join(root, `var/lib/ecs/deps/serviceconnect/ecs-service-connect-agent.interface-${version}.tar`);
    await sandbox.buildImage({
      tag: "ecs-service-connect-agent:interface-v1",
      files: { "/relay": RELAY, "/health_check.sh": '#!/bin/sh\ntest -e "$APPNET_AGENT_ADMIN_UDS_PATH"\n' },
      command: ["/relay"],
      path: archive("v1"),
    });
    fs.writeFileSync(archive("v2"), "not an archive");
    await project.up();

    const { interfaceVersion, capabilities, adminSocket, proxy } = await project.outputs();
    assert.deepEqual([interfaceVersion, capabilities], ["v1", ["ecs.capability.service-connect-v1"]]);
    assert.equal((await inspect()).State.Health?.Status, "healthy");
    assert.equal(read(adminSocket), "20000");
    assert.equal(read(`${logs}/relay.log`), "https://ecs-sc.eu-west-1.api.aws");
    assert.deepEqual([status, logs].map(ownerAndMode), ["20000 700", "20000 700"]);

    const flags = [
      ...proxy.binds.map((bind: string) => `--volume=${bind}`),
      ...Object.entries(proxy.environment).map(([name, value]) => `--env=${name}=${value}`),
    ];
    const run = ["run", "--rm", "--network=none", `--user=${proxy.user}`, ...flags, proxy.image, "sh", "-ec", PROXY];
    assert.equal((await sandbox.exec("docker", ...run)).trim(), "relay of eu-west-1");
    assert.equal(read(proxy.adminSocket), "20000");

    await reboot(sandbox, root);
    await eventually(() => assert.equal(read(adminSocket), "20000"));
    assert.equal(ownerAndMode(status), "20000 700");
    assert.deepEqual((await project.preview()).steps, []);

    await project.destroy();
    await assert.rejects(inspect(), /no such container/i);
  });
});
