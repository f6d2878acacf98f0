// The `local` stack through its whole life. Each step is checked by asking moto, the API server and Docker.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually, type Sandbox, type Stack, startSandbox } from "../../sandbox";

const ROOT = path.join(__dirname, "../..");
const NGINX = "../shared/cases/task-definitions/aws-nginx-fargate.json";
const CONTAINER = "ecs-managed-agent";
const JOBS = "/api/v1/namespaces/jobs";
const LOCAL = [{ Name: "tag:environment", Values: ["local"] }];

describe("the local stack", () => {
  let sandbox: Sandbox;
  let stack: Stack;

  const vpcs = async () => (await sandbox.aws("ec2", "DescribeVpcs", { Filters: LOCAL })).Vpcs;
  const volumes = async () =>
    (await sandbox.docker.listVolumes()).Volumes.filter(({ Name }) => /^ecs-longshore-1-cache-/.test(Name));
  const containers = () => sandbox.docker.listContainers({ all: true, filters: { name: [`^/${CONTAINER}$`] } });
  const daemonSets = async () =>
    (await sandbox.kubernetes.list("/apis/apps/v1/namespaces/default/daemonsets")).filter(({ metadata }) =>
      metadata.name.startsWith("node-container-agent-"),
    );
  const log = () => fs.readFileSync(path.join(sandbox.hostRoot, "var/log/ecs/daemons/agent/agent.log"), "utf8");
  const greetingOf = (variables: any[]) => variables.find(({ name }) => name === "GREETING").value;

  async function tagged(service: "ecs" | "eks") {
    const found =
      service === "ecs"
        ? (
            await sandbox.aws("ecs", "DescribeClusters", {
              clusters: (await sandbox.aws("ecs", "ListClusters")).clusterArns,
              include: ["TAGS"],
            })
          ).clusters
        : await Promise.all(
            (await sandbox.aws("eks", "ListClusters")).clusters.map(
              async (name: string) => (await sandbox.aws("eks", "DescribeCluster", { name })).cluster,
            ),
          );
    return found.filter(
      ({ status, tags }: any) => status === "ACTIVE" && JSON.stringify(tags ?? {}).includes('"local"'),
    );
  }

  /** The cluster's services with their task definitions, by scheduling strategy. */
  async function ecsServices() {
    const [{ clusterArn: cluster }] = await tagged("ecs");
    const { serviceArns } = await sandbox.aws("ecs", "ListServices", { cluster });
    const { services } = await sandbox.aws("ecs", "DescribeServices", { cluster, services: serviceArns });
    assert.equal(services.length, 2);
    const withTask = async (service: any) => {
      const { taskDefinition: task } = await sandbox.aws("ecs", "DescribeTaskDefinition", {
        taskDefinition: service.taskDefinition,
      });
      return [
        service.schedulingStrategy,
        {
          ...service,
          task,
          container: (name: string) => task.containerDefinitions.find((c: any) => c.name.endsWith(name)),
        },
      ];
    };
    return Object.fromEntries(await Promise.all(services.map(withTask)));
  }

  async function everything() {
    const { REPLICA, DAEMON } = await ecsServices();
    return {
      vpc: (await vpcs())[0].VpcId,
      revisions: [REPLICA.taskDefinition, DAEMON.taskDefinition],
      daemonSets: (await daemonSets()).map(({ metadata }) => `${metadata.uid} ${metadata.generation}`),
      volumes: (await volumes()).map(({ Name }) => Name),
      container: (await containers())[0]!.Id,
    };
  }

  async function assertNothingExists() {
    const left = await Promise.all([vpcs(), tagged("ecs"), tagged("eks"), daemonSets(), volumes(), containers()]);
    assert.deepEqual(left.flat(), []);
    await assert.rejects(sandbox.docker.getImage("longshore-demo:latest").inspect(), /no such image/i);
  }

  before(async () => {
    sandbox = await startSandbox();
    stack = await sandbox.stack("local");
    // `npm start` may have left the stack up, on servers that have restarted since.
    await stack.refresh();
    await stack.dispose();
    // Other tests load the same archive by hand, and Longshore never removes a tag that it found there.
    await sandbox.exec("docker", "image", "rm", "--force", "longshore-demo:latest");
  });

  after(async () => {
    await sandbox.kubernetes.delete(JOBS);
    await stack.dispose();
  });

  it("previews every resource, under its policies, and makes none", async () => {
    const policyConfig = JSON.parse(fs.readFileSync(path.join(ROOT, "stacks/policy/local.json"), "utf8"));
    const preview = await stack.preview({ policyPack: path.join(ROOT, "policy"), policyConfig });
    assert.deepEqual(
      preview.violations.filter(({ message }) => !message.includes("not evaluated")),
      [],
    );
    await assertNothingExists();
    assert.deepEqual((await stack.up()).changes, preview.changes);
  });

  it("has its network and EKS cluster in moto", async () => {
    const { Subnets } = await sandbox.aws("ec2", "DescribeSubnets", {
      Filters: [{ Name: "vpc-id", Values: [(await vpcs())[0].VpcId] }],
    });
    assert.equal(Subnets.length, 4);
    const [{ name: clusterName }] = await tagged("eks");
    assert.equal((await sandbox.aws("eks", "ListNodegroups", { clusterName })).nodegroups.length, 2);
    assert.equal((await sandbox.aws("eks", "ListFargateProfiles", { clusterName })).fargateProfileNames.length, 1);
  });

  it("runs the daemon as a DAEMON service and as a Fargate sidecar, from the pushed archive", async () => {
    const { REPLICA, DAEMON } = await ecsServices();
    assert.deepEqual([DAEMON.launchType, REPLICA.task.requiresCompatibilities], ["EC2", ["FARGATE"]]);
    assert.ok(DAEMON.task.volumes.some(({ host }: any) => host?.sourcePath === "/srv/agent"));
    assert.deepEqual(
      REPLICA.container("web").dependsOn.map(({ containerName }: any) => containerName),
      ["agent"],
    );
    assert.match(DAEMON.container("agent").image, new RegExp(`^${sandbox.registry.address}/.+@sha256:`));
    assert.equal(REPLICA.container("agent").image, DAEMON.container("agent").image);
  });

  it("has one pod of the daemon on each node of a pool, in that pool's form", async () => {
    await eventually(async () => {
      const pods = await sandbox.kubernetes.list("/api/v1/namespaces/default/pods");
      const bound = pods
        .filter(({ metadata }) => metadata.name.startsWith("node-container-agent-"))
        .map(({ spec }) => `${spec.nodeName}: ${greetingOf(spec.containers[0].env)}`);
      assert.deepEqual(bound.sort(), ["batch-1: hello from batch", "general-1: hello", "general-2: hello"]);
    });
  });

  it("adds the sidecar to the pods of the Fargate profile, and to no others", async () => {
    await sandbox.kubernetes.create("/api/v1/namespaces", { metadata: { name: "jobs" } });
    const sidecarsIn = async (namespace: string) => {
      const pod = { metadata: { name: "job" }, spec: { containers: [{ name: "job", image: "job:1" }] } };
      const { spec } = await sandbox.kubernetes.create(`/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod);
      return (spec.initContainers ?? []).map(({ name, restartPolicy }: any) => `${name} ${restartPolicy}`);
    };
    await eventually(async () => assert.deepEqual(await sidecarsIn("jobs"), ["agent Always"]));
    assert.deepEqual(await sidecarsIn("default"), []);
  });

  it("runs a healthy container from the archive, which writes into its log mount", async () => {
    const { Image, State } = await sandbox.docker.getContainer(CONTAINER).inspect();
    assert.equal(Image, (await sandbox.docker.getImage("longshore-demo:latest").inspect()).Id);
    assert.equal(State.Health?.Status, "healthy");
    assert.match(log(), /^hello$/m);
    assert.equal((await volumes()).length, 1);
  });

  it("changes nothing on a second up or a refresh", async () => {
    const before = await everything();
    assert.deepEqual((await stack.up()).steps, []);
    assert.deepEqual(
      (await stack.refresh()).steps.filter(({ op }) => op !== "update"),
      [],
    );
    assert.deepEqual(await everything(), before);
  });

  it("takes one changed field of the daemon to every target, and touches nothing else", async () => {
    const before = await everything();
    stack.editConfig((config) => Object.assign(config["longshore:daemons"].agent.environment, { GREETING: "goodbye" }));
    const { steps } = await stack.up();
    const changed = new Set(
      steps.filter(({ type }) => !type.startsWith("longshore:")).map(({ type }) => type.split(":")[2]),
    );
    assert.deepEqual([...changed].sort(), [
      "Container",
      "DaemonSet",
      "Fallback",
      "MutatingAdmissionPolicy",
      "Rollout",
      "Service",
      "TaskDefinition",
    ]);
    const { REPLICA, DAEMON } = await ecsServices();
    assert.deepEqual(
      [REPLICA, DAEMON].map((service) => greetingOf(service.container("agent").environment)),
      ["goodbye", "goodbye"],
    );
    assert.deepEqual(
      (await daemonSets()).map(({ spec }) => greetingOf(spec.template.spec.containers[0].env)),
      ["goodbye", "hello from batch"],
    );
    await eventually(async () => assert.match(log(), /^goodbye$/m));
    const { vpc, volumes: kept } = await everything();
    assert.deepEqual([vpc, kept], [before.vpc, before.volumes]);
  });

  it("deploys AWS's own nginx task definition, unedited, when the config points at it", async function () {
    if (!fs.existsSync(path.join(ROOT, NGINX))) this.skip();
    await stack.setConfig({ "services.web.taskDefinition": NGINX });
    await stack.up();
    const { REPLICA } = await ecsServices();
    const { image, portMappings, logConfiguration } = REPLICA.container("nginx");
    assert.deepEqual([REPLICA.task.family, image, portMappings[0].containerPort], ["nginx", "nginx:latest", 80]);
    assert.equal(logConfiguration.options["awslogs-group"], "awslogs-nginx-ecs");
  });

  it("leaves nothing after destroy", async () => {
    await stack.destroy();
    await assertNothingExists();
  });
});
