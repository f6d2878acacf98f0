import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { type Project, type RunResult, type Sandbox, startSandbox } from "../../sandbox";

const REGION = "eu-west-1";
const name = `adapters-${randomBytes(4).toString("hex")}`;
const configMapPath = `/api/v1/namespaces/default/configmaps/${name}`;

const PROGRAM = `
import * as aws from "@pulumi/aws";
import * as docker from "@pulumi/docker";
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const broken = config.getBoolean("broken");
const name = config.require("name");
const provider = new aws.Provider("europe", { region: "${REGION}" });

new aws.cloudwatch.LogGroup("logs", { name, retentionInDays: 7, tags: { owner: "program" } }, {
  provider,
  ignoreChanges: ["tags.owner"],
});
new kubernetes.core.v1.ConfigMap("settings", {
  metadata: { name, labels: { tier: broken ? "not a label" : "web" }, annotations: { "pulumi.com/patchForce": "true" } },
  data: { password: pulumi.secret("hunter2-${name}") },
});
new docker.Container("sleeper", {
  name,
  image: config.require("image"),
  networkMode: "host",
  command: broken ? ["/no/such/program"] : undefined,
});
`;

const changed = ({ steps }: RunResult) => steps.map(({ op, name }) => `${op} ${name}`).sort();

describe("the sandbox's providers", () => {
  let sandbox: Sandbox;
  let project: Project;
  const logs = (action: string, params = {}) => sandbox.aws("logs", action, { logGroupName: name, ...params }, REGION);
  const logGroups = async (region = REGION) =>
    (await sandbox.aws("logs", "DescribeLogGroups", { logGroupNamePrefix: name }, region)).logGroups;
  const containers = () => sandbox.docker.listContainers({ all: true, filters: { name: [name] } });

  before(async () => {
    sandbox = await startSandbox();
    await sandbox.exec("docker", "load", "--input", sandbox.imageTar);
    const { Id: image } = await sandbox.docker.getImage("longshore-demo:latest").inspect();
    project = await sandbox.project({ name: "adapters", program: PROGRAM, config: { name, image, broken: true } });
  });

  after(() => project?.dispose());

  it("pass on the refusals of AWS's emulator, the API server and Docker", async () => {
    await logs("CreateLogGroup");
    const { output } = await project.up({ expectFailure: true, args: ["--continue-on-error"] });
    await logs("DeleteLogGroup");

    assert.match(output, /ResourceAlreadyExistsException/);
    assert.match(output, /metadata.labels: Invalid value: "not a label"/);
    assert.match(output, /\/no\/such\/program.*no such file or directory/);
  });

  it("create real things, and replace the container that was made but could not start", async () => {
    project.editConfig((config) => {
      for (const key of Object.keys(config).filter((each) => each.endsWith(":broken"))) delete config[key];
    });
    const { changes } = await project.up();

    assert.deepEqual(changes, { create: 2, replace: 1 });
    assert.equal((await logGroups())[0].retentionInDays, 7);
    assert.deepEqual(await logGroups("us-east-1"), []);
    assert.equal((await sandbox.kubernetes.get(configMapPath)).data.password, `hunter2-${name}`);
    assert.equal((await containers())[0]?.State, "running");
    assert.doesNotMatch(JSON.stringify(await project.exportState()), /hunter2/);
  });

  it("find no drift where there is none", async () => {
    assert.deepEqual((await project.refresh()).changes, {});
  });

  it("see real drift on refresh and repair it, except where the program ignores it", async () => {
    await logs("PutRetentionPolicy", { retentionInDays: 30 });
    await logs("TagLogGroup", { tags: { owner: "someone else" } });
    await sandbox.kubernetes.patch(configMapPath, { metadata: { labels: { tier: "edited" } } });
    await sandbox.docker.getContainer(name).remove({ force: true });

    assert.deepEqual(changed(await project.refresh()), ["delete sleeper", "update logs", "update settings"]);
    assert.deepEqual(changed(await project.up()), ["create sleeper", "update logs", "update settings"]);
    assert.equal((await logGroups())[0].retentionInDays, 7);
    assert.deepEqual((await logs("ListTagsLogGroup")).tags, { owner: "someone else" });
    assert.equal((await sandbox.kubernetes.get(configMapPath)).metadata.labels.tier, "web");
    assert.equal((await containers())[0]?.State, "running");
  });

  it("delete what they made", async () => {
    await project.destroy();

    assert.deepEqual(await logGroups(), []);
    assert.equal(await sandbox.kubernetes.find(configMapPath), undefined);
    assert.deepEqual(await containers(), []);
  });
});
