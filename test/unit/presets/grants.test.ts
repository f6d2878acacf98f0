import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { type Daemon, EcsCluster, EcsService, extendDaemon, presets } from "../../../components";
import { matches } from "../../../policy/policy";
import { taskOf } from "../daemon-targets/targets";
import { deploy, resolved } from "../support/deploy";

const { fluentBit, openTelemetryCollector: collector, cloudWatchAgent } = presets;
const network = { vpcId: "vpc-1", privateSubnetIds: ["subnet-a"] };
const OWN = "/longshore/apps/";
const WRITTEN = "/longshore/{{longshore.cluster}}/";

const clusterOf = (daemons: Daemon[]) =>
  new EcsCluster("apps", { network, daemons, transform: { cluster: { args: { name: "apps" } } } });

/** Deploys the service "web", and tells which groups its application may write or expire. */
async function serviceOn(cluster: Daemon[] | object, container: object = {}, args: object = {}) {
  const run = await deploy(() => {
    const containers = [{ name: "app", image: "app:1", ...container }];
    new EcsService("web", {
      cluster: Array.isArray(cluster) ? clusterOf(cluster) : (cluster as any),
      containers,
      ...args,
    });
  });
  const statements = run
    .all("RolePolicy")
    .filter(({ name }) => name === "web-task")
    .flatMap(({ inputs }) => JSON.parse(inputs.policy).Statement);
  const allows = (action: string, group: string) =>
    statements.some(
      ({ Action, Resource }: any) =>
        Action.includes(action) &&
        Resource.some((arn: string) => matches(arn, `arn:aws:logs:us-east-1:1:log-group:${group}:log-stream:s`)),
    );
  const reached = (...groups: string[]) =>
    groups.filter((group) => allows("logs:PutLogEvents", group) || allows("logs:PutRetentionPolicy", group));
  return { statements, reached, containers: taskOf(run).containers };
}

const variableOf = ({ environment }: any, wanted: string) => environment.find(({ name }: any) => name === wanted).value;
const OTHERS = ["api", "web-admin", "web/api", "hosts", "otel-metrics", "api/otel-metrics"].map((name) => OWN + name);
const routing = (firelens: object, rest: object = {}) =>
  extendDaemon(fluentBit, { on: { ecsFargate: { firelens, ...rest } } });

describe("the presets' grants in a Fargate task", () => {
  it("reach the groups that the task writes, and no other service's", async () => {
    const { reached, containers } = await serviceOn([fluentBit, collector, cloudWatchAgent]);
    const written = [
      containers.app.logConfiguration.options.log_group_name,
      variableOf(containers["otel-collector"], "LOG_GROUP"),
      variableOf(containers.app, "AWS_EMF_LOG_GROUP_NAME"),
    ];
    assert.deepEqual(reached(...written, ...OTHERS, "/longshore/metrics/api", "/longshore/metrics/web-admin"), written);
    assert.deepEqual(written, [`${OWN}web`, `${OWN}web/otel-metrics`, "/longshore/metrics/web"]);
  });

  it("are as narrow on a cluster of another stack", async () => {
    const ref = await resolved((await deploy(() => clusterOf([fluentBit, collector]))).result.ref);
    const own = [`${OWN}web`, `${OWN}web/otel-metrics`];
    assert.deepEqual((await serviceOn(ref)).reached(...own, ...OTHERS), own);
  });

  const group = `${OWN}audit`;
  const asked = `${WRITTEN}audit`;
  const extra = `[OUTPUT]\n    Name cloudwatch_logs\n    Match *\n    log_group_name ${asked}\n`;
  const ownOptions = { logConfiguration: { logDriver: "awsfirelens", options: { log_group_name: group } } };
  const MOVES: Record<string, () => Parameters<typeof serviceOn>> = {
    "the router's options": () => [[routing({ options: { log_group_name: asked } })]],
    "a variable in them": () => [[routing({ options: { log_group_name: "${TO}" } }, { environment: { TO: asked } })]],
    "a template": () => [[routing({ options: { log_group_template: `${WRITTEN}au$source` } })]],
    "a file of the router": () => [
      [routing({ configFile: "/etc/more/a.conf" }, { files: { "/etc/more/a.conf": extra } })],
    ],
    "a container's options": () => [[fluentBit], ownOptions],
    "an override of the container": () => [[fluentBit], {}, { transform: { containers: { app: ownOptions } } }],
    "the collector's LOG_GROUP": () => [[extendDaemon(collector, { environment: { LOG_GROUP: asked } })]],
    "the collector's configuration": () => {
      const AOT_CONFIG_CONTENT = `exporters:\n  awscloudwatchlogs/audit:\n    log_group_name: "${asked}"\n`;
      return [[extendDaemon(collector, { environment: { AOT_CONFIG_CONTENT } })]];
    },
  };
  for (const [how, move] of Object.entries(MOVES)) {
    it(`follow a group that is named by ${how}`, async () => {
      assert.deepEqual((await serviceOn(...move())).reached(group, ...OTHERS), [group]);
    });
  }

  it("follow the application's own group for embedded metrics, also in an Output", async () => {
    const environment = pulumi.output({ AWS_EMF_LOG_GROUP_NAME: "/longshore/metrics/shop" });
    const { reached } = await serviceOn([cloudWatchAgent], { environment });
    assert.deepEqual(reached("/longshore/metrics/shop", "/longshore/metrics/api"), ["/longshore/metrics/shop"]);
  });

  it("never grow beyond the cluster's groups", async () => {
    for (const options of [{ log_group_name: "/aws/audit" }, { log_group_template: "/$source" }])
      assert.deepEqual((await serviceOn([routing({ options })])).reached("/aws/audit"), []);
  });

  it("stay wide only where a configuration in the image may need that", async () => {
    const reachedWith = async (configFile: string) => (await serviceOn([routing({ configFile })])).reached(group);
    assert.deepEqual(await reachedWith("/mine.conf"), [group]);
    assert.deepEqual(await reachedWith("/fluent-bit/configs/parse-json.conf"), []);
  });

  it("give way to a daemon's own statements", async () => {
    const statements = [
      { actions: ["logs:PutLogEvents"], resources: [`arn:aws:logs:*:*:log-group:${OWN}otel-metrics:*`] },
    ];
    const { reached, containers } = await serviceOn([extendDaemon(collector, { statements })]);
    const written = variableOf(containers["otel-collector"], "LOG_GROUP");
    assert.deepEqual(reached(written, `${OWN}web/otel-metrics`), [`${OWN}otel-metrics`]);
    assert.deepEqual((await serviceOn([extendDaemon(fluentBit, { statements: null })])).statements, []);
  });
});
