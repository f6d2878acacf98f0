import assert from "node:assert/strict";
import { startSandbox } from "../../sandbox";

const SECRET_VALUE = "hunter2-in-the-clear";

const PLATFORM = (imageTar: string) => `
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";

const ami = new pulumi.Config().get("ami");
const vpc = new aws.ec2.Vpc("main", { cidrBlock: "10.40.0.0/16" });
const subnet = new aws.ec2.Subnet("main", { vpcId: vpc.id, cidrBlock: "10.40.1.0/24" });
const key = new aws.ssm.Parameter("key", { type: "String", value: "k" });

const agent = longshore.defineDaemon({
  name: "agent",
  image: { tar: ${JSON.stringify(imageTar)} },
  environment: { CLUSTER: longshore.references.cluster, HOST: "yes" },
  secrets: { KEY: { arn: key.arn, value: "${SECRET_VALUE}" } },
  files: { "/etc/agent/agent.conf": "region = {{longshore.region}}" },
  binds: ["/proc:/host/proc:ro"],
  memory: 128,
  on: { ecsFargate: { environment: { HOST: null } } },
  pools: { gpu: { environment: { GPU: "1" } }, batch: { skip: "licensed per host" } },
});
const logs = longshore.defineDaemon({
  name: "logs",
  image: "registry.example.com/fluent-bit:3",
  collects: "logs",
  on: {
    ecsEc2: { skip: "hosts use awslogs" },
    ecsFargate: { firelens: { options: { Name: "http" }, secretOptions: { URI: key.arn } } },
  },
});

const apps = new longshore.EcsCluster("apps", {
  network: { vpcId: vpc.id, privateSubnetIds: [subnet.id] },
  pools: {
    general: { instanceTypes: ["m7i.large", "m6i.large"], ami, max: 4, rollHosts: true, ingress: [{ port: 9100, self: true }] },
    gpu: { instanceTypes: ["g5.xlarge"], ami, os: "bottlerocket", sessionManager: true },
    batch: { instanceTypes: ["m7g.large"], min: 0, spot: true, userData: "echo 'hello'" },
  },
  daemons: [agent, logs],
  serviceConnect: true,
  exec: true,
  tags: { team: "platform" },
});
const containers = [{ name: "web", image: "registry.example.com/web:1" }];
export const task = new longshore.EcsTask("web", { cluster: apps, containers }).arn;
export const cluster = apps.ref;
export const group = apps.pools.general.autoScalingGroup.name;
export const gpuGroup = apps.pools.gpu.autoScalingGroup.name;
`;

const TEAM = (platform: string) => `
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";

export = async () => {
  const cluster = await new pulumi.StackReference(${JSON.stringify(platform)}).requireOutputValue("cluster");
  const containers = [{ name: "web", image: "registry.example.com/web:1" }];
  return { task: new longshore.EcsTask("web", { cluster, containers }).arn };
};
`;

describe("daemons on an ECS cluster", () => {
  let sandbox: Awaited<ReturnType<typeof startSandbox>>;
  let platform: Awaited<ReturnType<typeof sandbox.project>>;
  let team: typeof platform;
  let outputs: any;

  const containersOf = async (taskDefinition: string) =>
    (await sandbox.aws("ecs", "DescribeTaskDefinition", { taskDefinition })).taskDefinition.containerDefinitions;
  const variablesOf = ({ environment }: any) => Object.fromEntries(environment.map((v: any) => [v.name, v.value]));

  const desiredCapacity = async () =>
    (await sandbox.aws("autoscaling", "DescribeAutoScalingGroups", { AutoScalingGroupNames: [outputs.group] }))
      .AutoScalingGroups[0].DesiredCapacity;

  before(async () => {
    sandbox = await startSandbox();
    platform = await sandbox.project({ name: "ecs-platform", program: PLATFORM(sandbox.imageTar) });
    await platform.up();
    outputs = await platform.outputs();
  });

  after(async () => {
    await team?.dispose();
    await platform?.dispose();
  });

  it("places one DAEMON service for the pool that differs and one for the rest", async () => {
    const cluster = outputs.cluster.arn;
    const { serviceArns } = await sandbox.aws("ecs", "ListServices", { cluster });
    const { services } = await sandbox.aws("ecs", "DescribeServices", { cluster, services: serviceArns });
    const placed: Record<string, unknown> = {};
    for (const service of services) {
      assert.deepEqual([service.schedulingStrategy, service.launchType], ["DAEMON", "EC2"]);
      const agent = (await containersOf(service.taskDefinition)).find(({ name }: any) => name === "agent");
      assert.match(agent.image, /@sha256:[0-9a-f]{64}$/);
      placed[service.placementConstraints[0].expression] = variablesOf(agent);
    }
    const base = { CLUSTER: outputs.cluster.name, HOST: "yes" };
    assert.deepEqual(placed, {
      "attribute:longshore.pool !exists or attribute:longshore.pool !in [batch, gpu]": base,
      "attribute:longshore.pool == gpu": { ...base, GPU: "1" },
    });
  });

  it("gives a Fargate task in another stack the same sidecars, from a ref with no secret", async () => {
    assert.ok(!JSON.stringify(outputs.cluster).includes(SECRET_VALUE));
    team = await sandbox.project({ name: "ecs-team", program: TEAM(platform.fullName) });
    await team.up();
    const withoutLogGroup = async (arn: string) =>
      JSON.parse(
        JSON.stringify(await containersOf(arn), (key, value) => (key === "awslogs-group" ? undefined : value)),
      );
    const containers = await withoutLogGroup(outputs.task);
    assert.deepEqual(await withoutLogGroup((await team.outputs()).task), containers);

    const named = Object.fromEntries(containers.map((container: any) => [container.name, container]));
    assert.deepEqual(Object.keys(named).sort(), ["agent", "agent-files", "logs", "web"]);
    assert.deepEqual(variablesOf(named.agent), { CLUSTER: outputs.cluster.name });
    assert.deepEqual(variablesOf(named["agent-files"]), { FILE_0: "region = us-east-1" });
    assert.equal(named.web.logConfiguration.logDriver, "awsfirelens");
    assert.equal(named.logs.firelensConfiguration.type, "fluentbit");
  });

  it("changes nothing after the scaler has added hosts", async () => {
    await sandbox.aws("autoscaling", "SetDesiredCapacity", { AutoScalingGroupName: outputs.group, DesiredCapacity: 3 });
    await platform.refresh();
    assert.deepEqual(
      (await platform.up()).steps.filter(({ op }) => op !== "same"),
      [],
    );
    assert.equal(await desiredCapacity(), 3);
  });

  it("rolls hosts on a new AMI only in the pool that asks for it, at the size that the scaler chose", async () => {
    const Name = "/aws/service/ecs/optimized-ami/amazon-linux-2023/neuron/recommended/image_id";
    await platform.setConfig({ ami: (await sandbox.aws("ssm", "GetParameter", { Name })).Parameter.Value });
    const { steps } = await platform.up();
    const changed = steps.filter(({ op }) => op !== "same").map(({ op, name }) => `${op} ${name}`);
    assert.deepEqual([...new Set(changed)].sort(), ["update apps-general", "update apps-gpu"]);
    const refreshes = async (AutoScalingGroupName: string) =>
      (await sandbox.aws("autoscaling", "DescribeInstanceRefreshes", { AutoScalingGroupName })).InstanceRefreshes
        .length;
    assert.deepEqual([await refreshes(outputs.group), await refreshes(outputs.gpuGroup)], [1, 0]);
    assert.equal(await desiredCapacity(), 3);
  });

  it("is destroyed in one go: services, capacity, hosts, cluster", async () => {
    const { steps } = await platform.destroy();
    const order = ["Service", "ClusterCapacityProviders", "CapacityProvider", "Group", "Cluster"];
    const ranks = steps
      .filter(({ name }) => /^apps(-general|-agent.*)?$/.test(name))
      .map(({ type }) => order.indexOf(type.split(":").pop() ?? ""))
      .filter((rank) => rank >= 0);
    assert.deepEqual(ranks, [0, 0, 1, 2, 3, 4]);
    const { clusters } = await sandbox.aws("ecs", "DescribeClusters", { clusters: [outputs.cluster.arn] });
    assert.deepEqual(
      clusters.filter(({ status }: any) => status === "ACTIVE"),
      [],
    );
  });
});
