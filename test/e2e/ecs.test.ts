import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { startSandbox } from "../../sandbox";

const TOKEN = "s3cr3t-t0ken-value";
const NGINX = path.resolve(__dirname, "../../../shared/cases/task-definitions/aws-nginx-fargate.json");
const GOOD_IMAGE = "registry.example.com/shop:1";

describe("ECS on the emulator", function () {
  this.bail(true);
  let sandbox: Awaited<ReturnType<typeof startSandbox>>;
  let platform: Awaited<ReturnType<typeof sandbox.project>>;
  let team: typeof platform;
  let made: any;
  let shop: any;

  const serviceNamed = async (name: string) =>
    (await sandbox.aws("ecs", "DescribeServices", { cluster: made.cluster.arn, services: [name] })).services[0];
  const definition = async (taskDefinition: string) =>
    (await sandbox.aws("ecs", "DescribeTaskDefinition", { taskDefinition })).taskDefinition;
  const definitionOf = async (name: string) => definition((await serviceNamed(name)).taskDefinition);
  const admittedTo = async (groupId: string) => {
    const { SecurityGroups } = await sandbox.aws("ec2", "DescribeSecurityGroups", { GroupIds: [groupId] });
    return SecurityGroups[0].IpPermissions.flatMap((rule) =>
      rule.UserIdGroupPairs.map((pair) => `${pair.GroupId}:${rule.FromPort}`),
    );
  };
  const useImage = (image: string) =>
    team.editConfig((config) => {
      config[Object.keys(config).find((key) => key.endsWith(":image"))!] = image;
    });

  before(async () => {
    sandbox = await startSandbox();
    platform = await sandbox.project({
      name: "ecs",
      file: path.join(__dirname, "ecs/platform.ts"),
      config: { release: 1 },
    });
    const config = { platform: platform.fullName, image: GOOD_IMAGE, ...(fs.existsSync(NGINX) && { file: NGINX }) };
    team = await sandbox.project({ name: "ecs-team", file: path.join(__dirname, "ecs/team.ts"), config });
    await Promise.all([platform, team].map((stack) => stack.setConfig({ token: TOKEN }, { secret: true })));
  });

  after(async () => {
    await team?.dispose();
    await platform?.dispose();
  });

  it("deploys three pools, every kind of volume, load balancers, Service Connect and a schedule", async () => {
    const { output } = await platform.up();
    made = await platform.outputs();
    assert.deepEqual(Object.keys(made.cluster.pools), ["general", "gpu", "sealed"]);
    assert.match(made.url, /^https:\/\/web-public/);
    assert.ok(!`${output}${fs.readFileSync(platform.stateFile, "utf8")}`.includes(TOKEN));

    const api = await serviceNamed(made.services.api);
    const apiTask = await definition(api.taskDefinition);
    assert.deepEqual(apiTask.containerDefinitions.map(({ name }) => name).sort(), ["agent", "api"]);
    const volumes = Object.fromEntries(apiTask.volumes.map((volume) => [volume.name, volume]));
    assert.deepEqual(Object.keys(volumes).sort(), ["data", "files", "scratch"]);
    assert.match(volumes.files.efsVolumeConfiguration.authorizationConfig.accessPointId, /^fsap-/);
    assert.equal(api.deployments[0].volumeConfigurations[0].managedEBSVolume.sizeInGiB, 20);
    assert.deepEqual(api.deployments[0].serviceConnectConfiguration.services[0].clientAliases, [
      { dnsName: "api", port: 8080 },
    ]);
    assert.deepEqual(await admittedTo(made.filesGroupId), [`${made.apiRef.securityGroupId}:2049`]);

    const web = await serviceNamed(made.services.web);
    const [webGroup] = web.networkConfiguration.awsvpcConfiguration.securityGroups;
    assert.deepEqual(await admittedTo(webGroup), [`${made.listener.groupId}:3000`]);
    assert.deepEqual(await admittedTo(made.apiRef.securityGroupId), [`${webGroup}:8080`]);

    const cache = Object.fromEntries((await definitionOf(made.services.cache)).volumes.map((v) => [v.name, v]));
    assert.equal(cache.host.host.sourcePath, "/srv/cache");
    assert.deepEqual(
      [cache.shared, cache.own].map((volume) => volume.dockerVolumeConfiguration.scope),
      ["shared", "task"],
    );

    const schedule = await sandbox.aws("scheduler", "GetSchedule", { Name: made.schedule });
    assert.equal(schedule.ScheduleExpressionTimezone, "Europe/Berlin");
    assert.equal(
      schedule.Target.EcsParameters.CapacityProviderStrategy[0].capacityProvider,
      made.cluster.pools.gpu.capacityProvider,
    );
  });

  it("changes nothing after a refresh, with its maps reordered and a service scaled out", async () => {
    await platform.setConfig({ reversed: true });
    assert.deepEqual((await platform.up()).changes, {});
    await sandbox.aws("ecs", "UpdateService", {
      cluster: made.cluster.arn,
      service: made.services.web,
      desiredCount: 4,
    });
    await platform.refresh();
    assert.deepEqual((await platform.up()).steps, []);
  });

  it("updates services in place, keeps the old revision and leaves the scaled count alone", async () => {
    const before = await definitionOf(made.services.web);
    await platform.setConfig({ release: 2 });
    const { steps } = await platform.up();
    const replaced = steps.filter(({ op }) => op !== "update" && op !== "same").map(({ type }) => type);
    assert.deepEqual([...new Set(replaced)], ["aws:ecs/taskDefinition:TaskDefinition"]);
    const after = await definitionOf(made.services.web);
    assert.deepEqual([after.family, after.revision], [before.family, before.revision + 1]);
    assert.equal((await definition(before.taskDefinitionArn)).status, "ACTIVE");
    assert.equal((await serviceNamed(made.services.web)).desiredCount, 4);
  });

  it("previews a move from Spot back to the launch type", async () => {
    await platform.setConfig({ onDemand: true });
    const { steps } = await platform.preview();
    await platform.setConfig({ onDemand: false });
    assert.ok(steps.some(({ op, type }) => op === "replace" && type === "aws:ecs/service:Service"));
  });

  it("gives a service in another stack the cluster's daemons, a listener rule and a way to the server", async () => {
    await team.up();
    shop = await team.outputs();
    assert.deepEqual(shop.coverage, [{ daemon: "agent", target: "ecsFargate:shop", via: "sidecar" }]);
    assert.deepEqual((await definitionOf(shop.service)).containerDefinitions.map(({ name }) => name).sort(), [
      "agent",
      "shop",
    ]);
    assert.deepEqual(await admittedTo(shop.groupId), [`${made.listener.groupId}:9000`]);
    assert.ok((await admittedTo(made.apiRef.securityGroupId)).includes(`${shop.groupId}:8080`));
  });

  it("deploys AWS's own nginx file unedited", async function () {
    if (!fs.existsSync(NGINX)) this.skip();
    const { family, containerDefinitions } = await definition(shop.fileRevision);
    const { options } = containerDefinitions.find(({ name }) => name === "nginx").logConfiguration;
    assert.deepEqual(
      [family, options["awslogs-group"], options["awslogs-create-group"]],
      ["nginx", "awslogs-nginx-ecs", "true"],
    );
  });

  it("fails an up that ECS rolls back, and says why", async () => {
    const image = `registry.example.com/shop:${randomUUID()}`;
    await sandbox.emulator("doom-image", { image, outcome: "rollback", stopped: 130, exitCode: 3 });
    useImage(image);
    const { output } = await team.up({ expectFailure: true });
    assert.match(output, /error: EcsService "shop": the rollout of \S+:2 failed: ECS rolled the service back to \S+:1/);
    assert.match(output, /\(and 129 like it\) stopped: Essential container in task exited/);
    assert.match(output, /Container "shop" exited with code 3/);
    assert.doesNotMatch(output, /\n\s+at .*:\d+:\d+/);
  });

  it("fails an up that times out, and the next one that changes nothing, but never a preview", async () => {
    const image = `registry.example.com/shop:${randomUUID()}`;
    await sandbox.emulator("doom-image", { image, outcome: "stuck", stopped: 1, exitCode: 1 });
    useImage(image);
    const first = await team.up({ expectFailure: true });
    assert.match(first.output, /timed out after 2 s: 0 of 1 tasks are running/);

    const stream = {
      logGroupName: shop.logGroup,
      logStreamName: `shop/shop/${/Task (\w+) stopped/.exec(first.output)![1]}`,
    };
    const messages = [...Array.from({ length: 30 }, (_, index) => `line ${index}.`), `bad token ${TOKEN}`];
    const logEvents = messages.map((message, index) => ({ message, timestamp: Date.now() - 1000 + index }));
    await sandbox.aws("logs", "CreateLogStream", stream);
    await sandbox.aws("logs", "PutLogEvents", { ...stream, logEvents });
    await sandbox.emulator("roll-back", { serviceArn: (await serviceNamed(shop.service)).serviceArn });

    await team.preview();
    const second = await team.up({ expectFailure: true });
    assert.deepEqual(second.steps, []);
    assert.match(second.output, /the rollout of \S+:3 failed: ECS rolled the service back to \S+:1/);
    assert.match(second.output, /\| line 29\.\s+\| bad token \[secret\]/);
    assert.doesNotMatch(second.output, /line 10\./);
  });

  it("passes again once the fix is deployed", async () => {
    useImage(GOOD_IMAGE);
    await team.up();
    assert.equal((await definitionOf(shop.service)).revision, 4);
  });

  it("destroys both stacks, each at one go", async () => {
    await team.destroy();
    await platform.destroy();
    assert.deepEqual((await platform.exportState()).deployment.resources ?? [], []);
    const { clusterArns } = await sandbox.aws("ecs", "ListClusters");
    const { clusters } = await sandbox.aws("ecs", "DescribeClusters", {
      clusters: clusterArns.filter((arn) => arn === made.cluster.arn),
    });
    assert.ok(!clusters.some(({ clusterArn, status }) => clusterArn === made.cluster.arn && status === "ACTIVE"));
  });
});
