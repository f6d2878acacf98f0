import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { hasRelease } from "../../sandbox/testing/release";
import { SAMPLES } from "../unit/eks/manifest-samples";

const PROGRAM = `
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";

const { id, app, owned } = new pulumi.Config().requireObject("settings");
const labels = { app };
const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "app:1" }] } };
const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name, namespace: id }, ...rest });
const expandVariables = true;

new longshore.EksCluster(id, {
  network: new longshore.Network("main", { nat: "single", flowLogs: false }),
  version: "1.36",
  endpoint: { publicCidrs: [] },
  addons: { coreDns: false, vpcCni: false, kubeProxy: false },
  fargateProfiles: { jobs: { selectors: [{ namespace: id }] } },
  fargateLogs: false,
  daemons: [
    {
      name: id,
      image: "agent:1",
      environment: { HOST: "db", DSN: pulumi.secret("http://$(HOST)") },
      on: { kubernetes: { namespace: id, expandVariables }, eksFargate: { expandVariables } },
    },
    { name: id + "-pods", image: "agent:1", environment: { SERVICE: longshore.references.service } },
  ],
  manifests: [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: id } },
    // It is not waited for, because a ConfigMap follows it.
    object("apps/v1", "Deployment", "web", { spec: { replicas: 0, selector: { matchLabels: labels }, template } }),
    object("v1", "ConfigMap", "settings", { data: { a: "b" } }),
    ...(owned ? [object("v1", "ConfigMap", "owned", { data: { mode: "ours" } })] : []),
  ],
  waivers: [{ rule: "eks-version-ended", reason: "the test outlives the version" }],
});
`;

describe("The samples of manifests", () => {
  it("say what kubectl makes of them", async () => {
    const sandbox = await startSandbox();
    const folder = fs.mkdtempSync(path.join(sandbox.hostRoot, "manifests-"));
    const files = Object.values(SAMPLES).map(([content], index) => {
      fs.writeFileSync(path.join(folder, `${index}.yaml`), content);
      return `--filename=${path.join(folder, `${index}.yaml`)}`;
    });
    const output = await sandbox.exec("kubectl", "patch", "--local", "--type=merge", "--patch={}", "-ojson", ...files);
    fs.rmSync(folder, { recursive: true });
    assert.deepEqual(
      output.split(/^(?=\{)/m).map((object) => JSON.parse(object).spec),
      Object.values(SAMPLES).flatMap(([, specs]) => specs),
    );
  });
});

// The tests share one cluster, and run in order.
describe("An EksCluster on Fargate alone", () => {
  const id = `bare-${randomBytes(3).toString("hex")}`;
  const [core, apps] = [`/api/v1/namespaces/${id}`, `/apis/apps/v1/namespaces/${id}`];
  let sandbox: Sandbox;
  let project: Project;

  const configure = (settings: object) =>
    project.editConfig((config) => {
      config[`${project.fullName.split("/")[1]}:settings`] = { id, app: "one", ...settings };
    });

  before(async () => {
    sandbox = await startSandbox();
    project = await sandbox.project({ name: "bare", program: PROGRAM });
    configure({});
    project.install(hasRelease() ? "release" : "checkout");
    await project.up();
    project.install("checkout");
  });
  after(() => project?.dispose());

  it("opens what the release deployed with nothing replaced, and reaches nodes that it did not launch", async () => {
    const { steps, output } = await project.up();
    assert.deepEqual(
      steps.filter(({ op }) => op !== "create" && op !== "update"),
      [],
    );
    assert.match(output, /-pods: gets no DaemonSet/);
    const orderOf = ({ env }: any) => env.map(({ name }: any) => name).slice(-2);
    await eventually(async () => {
      const pods = await sandbox.kubernetes.list(`${core}/pods`);
      const nodes = pods.map(({ spec }) => spec.nodeName);
      assert.ok(nodes.includes("general-1") && nodes.includes("batch-1") && !nodes.includes("fargate-1"), `${nodes}`);
      assert.deepEqual(pods[0]!.spec.containers.map(orderOf), [["HOST", "DSN"]]);
      const pod = { metadata: { name: "app" }, spec: { containers: [{ name: "app", image: "app:1" }] } };
      const { initContainers } = (await sandbox.kubernetes.create(`${core}/pods?dryRun=All`, pod)).spec;
      assert.deepEqual(orderOf(initContainers.find(({ name }: any) => name === id)), ["HOST", "DSN"]);
    });
  });

  it("takes over a field that EKS owns", async () => {
    const theirs = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "owned" }, data: { mode: "theirs" } };
    const owned = `${core}/configmaps/owned`;
    await sandbox.kubernetes.call("PATCH", `${owned}?fieldManager=eks`, theirs, "application/apply-patch+yaml");
    configure({ owned: true });
    await project.up();
    assert.deepEqual((await sandbox.kubernetes.get(owned)).data, { mode: "ours" });
  });

  it("replaces a workload that it does not wait for only once the old one is gone", async () => {
    const web = `${apps}/deployments/web`;
    await sandbox.kubernetes.patch(web, { metadata: { finalizers: ["example.com/slow"] } });
    configure({ app: "two" });
    const update = project.up();
    await eventually(async () => assert.ok((await sandbox.kubernetes.get(web)).metadata.deletionTimestamp), 120_000);
    // An update that did not wait would fail on the old selector meanwhile.
    await Promise.race([update.catch(() => {}), new Promise((resolve) => setTimeout(resolve, 3000))]);
    await sandbox.kubernetes.patch(web, { metadata: { finalizers: null } });
    await update;
    assert.deepEqual((await sandbox.kubernetes.get(web)).spec.selector.matchLabels, { app: "two" });
  });
});
