import assert from "node:assert/strict";
import { hasRelease, startSandbox } from "../../sandbox";

const PROGRAM = `
  import * as aws from "@pulumi/aws";
  import * as pulumi from "@pulumi/pulumi";
  import * as longshore from "pulumi-longshore";

  const opts = { providers: [new aws.Provider("west", { region: "eu-west-1", accessKey: "dummy", secretKey: "dummy-secret-key" })] };
  const vpc = new aws.ec2.Vpc("main", { cidrBlock: "10.41.0.0/16" }, { provider: opts.providers[0] });
  const subnet = new aws.ec2.Subnet("main", { vpcId: vpc.id, cidrBlock: "10.41.1.0/24" }, { parent: vpc });
  const environment = { LOG_RETENTION_DAYS: new pulumi.Config().require("days") };
  const cluster = new longshore.EcsCluster("apps", {
    network: { vpcId: vpc.id, privateSubnetIds: [subnet.id] },
    pools: { general: { instanceTypes: ["m7i.large"], min: 0 } },
    daemons: [longshore.extendDaemon(longshore.presets.fluentBit, { environment })],
  }, opts);
  new longshore.EcsService("web", { cluster, containers: [{ name: "web", image: "web:1" }] }, opts);
  export const name = cluster.cluster.name;`;

describe("the Fluent Bit preset, deployed with the last release", () => {
  it("takes a changed retention to the groups that its agents made, and keeps them", async function () {
    if (!hasRelease()) this.skip();
    const sandbox = await startSandbox();
    const logs = (action: string, params: object) => sandbox.aws("logs", action, params, "eu-west-1");
    const config = { days: "30", "pulumi:disable-default-providers": ["*"] };
    const project = await sandbox.project({ name: "presets", program: PROGRAM, config });
    try {
      project.install("release");
      await project.up();
      const prefix = `/longshore/${(await project.outputs()).name}/`;
      const groups = ["hosts", "web"].map((name) => ({ logGroupName: prefix + name }));
      for (const group of groups) {
        const stream = { ...group, logStreamName: "old" };
        await logs("CreateLogGroup", group);
        await logs("PutRetentionPolicy", { ...group, retentionInDays: 30 });
        await logs("CreateLogStream", stream);
        await logs("PutLogEvents", { ...stream, logEvents: [{ timestamp: Date.now(), message: "kept" }] });
      }
      const retentions = async () =>
        (await logs("DescribeLogGroups", { logGroupNamePrefix: prefix })).logGroups.map(
          (it: any) => it.retentionInDays,
        );

      project.install("checkout");
      await project.setConfig({ days: "90" });
      const { steps } = await project.up();
      assert.deepEqual(await retentions(), [90, 90]);
      const gone = steps.filter(({ op }) => /replace|delete/.test(op));
      assert.deepEqual([...new Set(gone.map(({ type }) => type))], ["aws:ecs/taskDefinition:TaskDefinition"]);
      assert.deepEqual((await project.preview()).changes, {});
      assert.doesNotMatch(JSON.stringify(await project.exportState()), /dummy-secret-key/);

      await project.setConfig({ days: "7" });
      const { output } = await project.preview();
      for (const { logGroupName } of groups)
        assert.ok(
          output.includes(`${logGroupName} keeps events for 90 days, and will lose those older than 7`),
          output,
        );
      assert.deepEqual(await retentions(), [90, 90]);

      await project.destroy();
      for (const group of groups) {
        const { events } = await logs("GetLogEvents", { ...group, logStreamName: "old" });
        assert.equal(events[0]?.message, "kept");
        await logs("DeleteLogGroup", group);
      }
    } finally {
      await project.dispose();
    }
  });
});
