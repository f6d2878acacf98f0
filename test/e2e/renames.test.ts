import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as path from "node:path";
import { hasRelease, type Project, type RunResult, startSandbox } from "../../sandbox";

/** Too long for most AWS names, with characters that most refuse and a start that ECS keeps for itself. */
const ODD = "ecs.Customer_Portal-with-a-name-that-goes-on-and-on";
const OTHER_ODD = "9.Storefront_Website-whose-name-is-every-bit-as-long";

/** What an update replaces or deletes, and the launch templates whose change would replace hosts. */
const disruptions = ({ steps }: RunResult) =>
  steps
    .filter(({ op, type }) => (op === "update" ? type.endsWith(":LaunchTemplate") : op !== "create"))
    // A new revision is how a task changes, and a sidecar may be told its service's name.
    .filter(({ type }) => !type.endsWith(":TaskDefinition"))
    .map(({ op, type, name, diffs }) => `${op} ${type} ${name} ${diffs}`);

describe("renaming every AWS and Kubernetes component with an alias", function () {
  this.bail(true);
  const ids = ["a", "b"].map((start) => `${start}${randomBytes(3).toString("hex")}`);
  let project: Project;
  /** Options for a run in which each copy has a name, and maybe a former one. */
  const named = (...copies: [name: string, was?: string][]) => ({
    env: { COPIES: JSON.stringify(copies.map(([name, was], index) => ({ id: ids[index], name, was }))) },
  });

  before(async () => {
    const sandbox = await startSandbox();
    // Writing so large a state after every step would take most of the time.
    const env = { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" };
    project = await sandbox.project({ name: "renames", file: path.join(__dirname, "fixtures/renamed.ts"), env });
    if (hasRelease()) project.install("release");
    await project.up(named(["shop"], [ODD]));
    project.install("checkout");
  });
  after(() => project?.dispose());

  it("keeps everything from a short name to a short one, and from an odd name to an odd one", async () => {
    assert.deepEqual(disruptions(await project.preview(named(["store", "shop"], [OTHER_ODD, ODD]))), []);
  });

  it("keeps everything from a short name to an odd one, and from an odd name to a short one", async () => {
    assert.deepEqual(disruptions(await project.up(named([OTHER_ODD, "shop"], ["store", ODD]))), []);
  });

  it("changes nothing when the aliases are then removed", async () => {
    assert.deepEqual((await project.preview(named([OTHER_ODD], ["store"]))).steps, []);
  });
});

const SERVICE = `
import * as aws from "@pulumi/aws";
import * as longshore from "pulumi-longshore";

const { name, was, runOn, transform } = JSON.parse(process.env.SETTINGS);
const vpc = new aws.ec2.Vpc("main", { cidrBlock: "10.42.0.0/16" });
const subnet = new aws.ec2.Subnet("main", { vpcId: vpc.id, cidrBlock: "10.42.1.0/24" });
const cluster = new longshore.EcsCluster("apps", { network: { vpcId: vpc.id, privateSubnetIds: [subnet.id] } });
const containers = [{ name: "web", image: "web:1", portMappings: [{ containerPort: 8080 }] }];
const args = { cluster, runOn, transform, containers, loadBalancers: { main: { type: "network" } } };
export const service = new longshore.EcsService(name, args, { aliases: was && [{ name: was }] }).service.name;
`;

describe("a renamed service", () => {
  let project: Project;
  const up = (settings: object, expectFailure = false) =>
    project.up({ expectFailure, env: { SETTINGS: JSON.stringify(settings) } });

  before(async () => {
    project = await (await startSandbox()).project({ name: "renamed-service", program: SERVICE });
    await up({ name: "customer-portal-web", runOn: "fargate-spot" });
  });
  after(() => project?.dispose());

  it("shows the facts of each of its two components in one line of the diff", async () => {
    const settings = { name: "storefront-website", was: "customer-portal-web", runOn: "fargate-spot" };
    const { output } = await project.preview({ args: ["--diff"], env: { SETTINGS: JSON.stringify(settings) } });
    assert.equal(output.match(/^ +~ factsLine: .*$/gm)?.length, 2);
    assert.doesNotMatch(output, /^[ ~+-]+(facts|children) *:/m);
  });

  it("is not even deployed again", async () => {
    const { steps } = await up({ name: "storefront-website", was: "customer-portal-web", runOn: "fargate-spot" });
    assert.deepEqual(
      steps.filter(({ type }) => type.startsWith("aws:")),
      [],
    );
  });

  it("is kept by the update that follows one that failed half way through a rename", async () => {
    const settings = { name: "shop", was: "storefront-website", runOn: "fargate-spot" };
    await up({ ...settings, transform: { taskDefinition: { args: { pidMode: "wrong" } } } }, true);
    assert.deepEqual(disruptions(await up(settings)), []);
  });

  it("takes its new name when something else replaces it, and is made before the old one goes", async () => {
    const { steps } = await up({ name: "shop", runOn: "fargate" });
    assert.deepEqual(
      steps.filter(({ type }) => type === "aws:ecs/service:Service").map(({ op }) => op),
      ["create-replacement", "replace", "delete-replaced"],
    );
    assert.match((await project.outputs()).service, /^shop-[0-9a-f]{7}$/);
  });
});
