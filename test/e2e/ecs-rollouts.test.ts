import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { type Project, type Sandbox, startSandbox } from "../../sandbox";

const PROGRAM = (name: string) => `
import * as aws from "@pulumi/aws";
import * as longshore from "pulumi-longshore";

const vpc = new aws.ec2.Vpc("main", { cidrBlock: "10.41.0.0/16" });
const subnet = new aws.ec2.Subnet("main", { vpcId: vpc.id, cidrBlock: "10.41.1.0/24" });
const cluster = new longshore.EcsCluster("apps", {
  name: "${name}",
  network: { vpcId: vpc.id, privateSubnetIds: [subnet.id] },
  pools: { general: { instanceTypes: ["m7i.large"], min: 1 } },
  daemons: [{ name: "agent", image: "registry.example.com/agent:1", memory: 64 }],
  daemonDeployment: { timeoutSeconds: Number(process.env.PATIENCE ?? 600) },
});
const web = new longshore.EcsService("web", {
  cluster,
  containers: [{ name: "web", image: "registry.example.com/web:1" }],
  desiredCount: Number(process.env.COUNT ?? 1),
  transform: { service: { opts: { ignoreChanges: ["taskDefinition"] } } },
});
export const ref = cluster.ref;
export const service = web.service.name;
export const revision = web.deployedRevision;
`;

describe("rollouts on ECS", () => {
  const cluster = `rollouts-${randomUUID()}`;
  let sandbox: Sandbox;
  let project: Project;

  /** Deploys a new revision of the service as CI would. */
  async function deployOutside(image: string): Promise<string> {
    const definition = { family: cluster, containerDefinitions: [{ name: "web", image, memory: 64 }] };
    const { taskDefinitionArn } = (await sandbox.aws("ecs", "RegisterTaskDefinition", definition)).taskDefinition;
    const { service } = await project.outputs();
    await sandbox.aws("ecs", "UpdateService", { cluster, service, taskDefinition: taskDefinitionArn });
    return taskDefinitionArn;
  }
  const doom = (image: string) => sandbox.emulator("doom-image", { image, outcome: "rollback" });

  before(async () => {
    sandbox = await startSandbox();
    project = await sandbox.project({ name: "rollouts", program: PROGRAM(cluster) });
  });
  after(() => project?.dispose());

  it("fail while no host of a pool with min > 0 has joined, and pass once one has", async () => {
    await sandbox.emulator("boot-hosts", { cluster, booting: true });
    try {
      const { output } = await project.up({ expectFailure: true, env: { PATIENCE: "1" } });
      assert.match(output, /ManagedDaemon "apps-agent".* timed out .* no host of the pool "general" has joined/);
    } finally {
      await sandbox.emulator("boot-hosts", { cluster, booting: false });
    }
    await project.up();
  });

  it("wait in the same way for a daemon that another stack adds through the cluster's ref", async () => {
    const { ref } = await project.outputs();
    const program = `import * as longshore from "pulumi-longshore";
      const daemon = { name: "other", image: "other:1", memory: 64 };
      new longshore.ManagedDaemon("other", { cluster: ${JSON.stringify(ref)}, daemon, deployment: { timeoutSeconds: 1 } });`;
    const team = await sandbox.project({ name: "rollouts-team", program });
    await sandbox.emulator("boot-hosts", { cluster, booting: true });
    try {
      assert.match((await team.up({ expectFailure: true })).output, /no host of the pool "general" has joined/);
    } finally {
      await sandbox.emulator("boot-hosts", { cluster, booting: false });
      await team.dispose();
    }
  });

  const [good, bad] = [randomUUID(), randomUUID()].map((tag) => `registry.example.com/web:${tag}`) as [string, string];

  it("pass after someone else's rollback, and give the revision that runs", async () => {
    const running = await deployOutside(good);
    await doom(bad);
    await deployOutside(bad);
    const { output, steps } = await project.up();
    assert.deepEqual([steps, (await project.outputs()).revision], [[], running]);
    assert.match(output, /warning: EcsService "web": a deployment that this update did not start failed/);
    assert.doesNotMatch((await project.preview()).output, /revision *:/);
  });

  it("fail if the update's own deployment is rolled back", async () => {
    await doom(good);
    const { output } = await project.up({ expectFailure: true, env: { COUNT: "2" } });
    assert.match(output, new RegExp(`the rollout of ${cluster}:1 failed`));
    assert.doesNotMatch(output, /--task-definition/);
  });
});
