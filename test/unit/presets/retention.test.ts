import assert from "node:assert/strict";
import { type Daemon, EcsCluster, EcsService, EksCluster, extendDaemon, presets } from "../../../components";
import { deployOn } from "../daemon-targets/targets";
import { runPack, shownOf } from "../policy/pack";
import { type Deployment, deploy } from "../support/deploy";

const { fluentBit, openTelemetryCollector: collector } = presets;
const network = { vpcId: "vpc-1", privateSubnetIds: ["subnet-a", "subnet-b"] };
const pools = { general: { instanceTypes: ["m7i.large"] } };
const KINDS = ["ecsEc2", "ecsFargate", "kubernetes", "docker"] as const;

function keeping(days: string | null, preset = fluentBit, changes: Partial<Daemon> = {}): Daemon {
  const docker = { skip: null, environment: { AWS_REGION: "eu-west-1" } };
  return extendDaemon(extendDaemon(preset, { environment: { LOG_RETENTION_DAYS: days }, on: { docker } }), changes);
}

/** Each as `region name days`, without the suffix of the cluster's name. */
const retained = (run: Deployment) =>
  run
    .all("LogRetention")
    .flatMap(({ inputs }) => inputs.groups)
    .map(({ region, name, retentionDays }) => `${region} ${name.replace(/-[0-9a-f]{7}\//, "/")} ${retentionDays}`);

const judged = (run: Deployment, minimumDays: number) =>
  runPack(shownOf(run), { "log-retention": { minimumDays } }, "log-retention");

describe("LOG_RETENTION_DAYS", () => {
  const GROUPS = {
    ecsEc2: ["us-east-1 /longshore/apps/hosts", "us-east-1 /longshore/apps/otel-metrics"],
    ecsFargate: ["us-east-1 /longshore/apps/web", "us-east-1 /longshore/apps/web/otel-metrics"],
    kubernetes: ["us-east-1 /longshore/platform/hosts", "us-east-1 /longshore/platform/otel-metrics"],
    docker: ["eu-west-1 /longshore/hosts/edge", "eu-west-1 /longshore/hosts/edge/otel-metrics"],
  };
  for (const kind of KINDS) {
    it(`is taken to the groups of Fluent Bit and the collector on ${kind}`, async () => {
      const run = await deployOn(kind, keeping("90"), keeping("60", collector));
      assert.deepEqual(retained(run).sort(), [`${GROUPS[kind][0]} 90`, `${GROUPS[kind][1]} 60`]);
    });

    it(`is judged by the policy on ${kind}`, async () => {
      const verdictOn = async (days: string, preset = fluentBit) =>
        judged(await deployOn(kind, keeping(days, preset)), 14);
      assert.deepEqual(await verdictOn("30"), { violations: [], unevaluated: [] });
      assert.match((await verdictOn("45")).violations.join(), /is "45", which CloudWatch refuses/);
      assert.match((await verdictOn("0")).violations.join(), /for ever/);
      assert.match((await verdictOn("7", collector)).violations.join(), /is 7. Keep logs for at least 14/);
    });
  }

  const service =
    (daemon: Daemon, container: object = {}) =>
    () => {
      const cluster = new EcsCluster("apps", { network, daemons: [daemon] });
      new EcsService("web", { cluster, containers: [{ name: "app", image: "app:1", ...container }] });
    };

  it("is judged in a first preview", async () => {
    assert.match(judged(await deploy(service(keeping("7")), { preview: true }), 14).violations.join(), /is 7/);
  });

  it("does not satisfy the policy from a container that is not the router", async () => {
    const run = await deploy(service(keeping("7"), { environment: { LOG_RETENTION_DAYS: "365" } }));
    assert.match(judged(run, 14).violations.join(), /environment\[0\].value: is 7/);
  });

  it("is no pass for a group that the deployment cannot find", async () => {
    const perNode = keeping("90", fluentBit, {
      on: { kubernetes: { environment: { LOG_GROUP: "/{{longshore.node}}" } } },
    });
    assert.match(judged(await deployOn("kubernetes", perNode), 14).unevaluated.join(), /groups\[0\].retentionDays/);
  });

  it("follows a replaced outputs.conf, and leaves alone what that does not make", async () => {
    const retainedWith = async (text: string) =>
      retained(
        await deployOn(
          "ecsEc2",
          keeping("90", fluentBit, { on: { ecsEc2: { files: { "/etc/longshore/outputs.conf": text } } } }),
        ),
      );
    const output =
      "[OUTPUT]\n  Name cloudwatch_logs\n  region eu-north-1\n  Log_Group_Name /mine\n  log_retention_days ${LOG_RETENTION_DAYS}\n";
    assert.deepEqual(await retainedWith(`${output}  auto_create_group On\n`), ["eu-north-1 /mine 90"]);
    assert.deepEqual(await retainedWith(`@SET LOG_RETENTION_DAYS=7\n${output}  auto_create_group On\n`), [
      "eu-north-1 /mine 7",
    ]);
    assert.deepEqual(await retainedWith(output), []);
    assert.deepEqual(await retainedWith("[OUTPUT]\n  Name datadog\n"), []);
  });

  it("leaves the groups alone once it is unset", async () => {
    for (const kind of KINDS) assert.deepEqual((await deployOn(kind, keeping(null))).all("LogRetention"), []);
  });

  it("needs no DynamicProvider of a program that disables the default providers", async () => {
    const config = { "pulumi:disable-default-providers": '["*"]' };
    const run = await deploy(() => new EcsCluster("apps", { network, pools, daemons: [fluentBit] }), { config });
    assert.match(run.one("LogRetention").provider, /pulumi:providers:pulumi-nodejs::apps-fluent-bit-log-retention/);
  });

  it("lengthens the retention of Fargate pods' logs, and says that it does not shorten it", async () => {
    const outcome = async (days: string, fargateLogs?: object) => {
      const run = await deploy(() => {
        const args = { network, version: "1.99", endpoint: {}, fargateProfiles: { jobs: {} }, fargateLogs };
        new EksCluster("platform", { ...args, daemons: [keeping(days)] });
      });
      const isWarned = run.warnings.some((warning) => warning.includes("fargateLogs: { retentionDays }"));
      return [run.one("LogGroup", "platform-fargate-pods").inputs.retentionInDays, isWarned];
    };
    assert.deepEqual(await outcome("365"), [365, false]);
    assert.deepEqual(await outcome("30"), [30, false]);
    assert.deepEqual(await outcome("7"), [30, true]);
    assert.deepEqual(await outcome("365", { retentionDays: 7 }), [7, false]);
  });
});
