import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { readManifests } from "../../../components/eks/manifests/read";
import type { Deployment } from "../support/deploy";
import { assertOrder, deployed, JOBS, refused } from "./support";

const object = (kind: string, name: string, rest = {}, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const applied = (run: Deployment) => run.resources.filter(({ name }) => name.startsWith("platform-manifest-"));
const problemsOf = (...manifests: any[]) =>
  readManifests(manifests, os.tmpdir())
    .problems.map(({ path, message }) => `${path}: ${message}`)
    .join("\n");

describe("EksCluster's manifests", () => {
  let folder: string;
  before(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "manifests-"));
    const list = { apiVersion: "v1", kind: "List", items: [object("Widget", "w", { size: 3 }, "example.com/v1beta1")] };
    fs.writeFileSync(path.join(folder, "list.json"), JSON.stringify(list, null, "\t"));
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  it("applies objects, text and files in order, once the cluster is usable, also in a first preview", async () => {
    const text = "---\n# empty\n---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: c, namespace: web } }\n";
    const manifests = [object("Namespace", "web"), text, { file: path.join(folder, "list.json") }];
    const run = await deployed({ manifests }, { preview: true });
    assert.deepEqual(
      applied(run).map(({ type, name }) => `${type} ${name}`),
      [
        "kubernetes:core/v1:Namespace platform-manifest-web",
        "kubernetes:core/v1:ConfigMap platform-manifest-web/c",
        "kubernetes:example.com/v1beta1:Widget platform-manifest-w",
      ],
    );
    assert.equal(run.one("Widget").inputs.size, 3);
    assertOrder(
      run,
      run.one("Addon", "platform-coredns"),
      ...applied(run),
      run.one("pulumi:providers:kubernetes", "platform"),
    );
  });

  it("finds files from the project's root", () => {
    assert.deepEqual(
      readManifests([{ file: "list.json" }], folder).objects.map(({ key }) => key),
      ["w"],
    );
  });

  it("reads YAML as kubectl does", () => {
    const text =
      "apiVersion: v1\nkind: Pod\nmetadata: { name: p }\nx: { mode: 0644, day: 2026-01-01, at: 12:30, flag: yes }\n";
    const { objects } = readManifests([`${text}base: &base { a: 1 }\nmerged: { <<: *base }\n`], folder);
    assert.deepEqual(objects[0]!.object.x, { mode: 420, day: "2026-01-01", at: "12:30", flag: true });
    assert.deepEqual(objects[0]!.object.merged, { a: 1 });
    const values = 'apiVersion: v1\nkind: Pod\nmetadata: { name: p, namespace: }\nx: [., e1, 1e3, .5, !!binary "aGk="]';
    const [read] = readManifests([values], folder).objects;
    assert.deepEqual([read?.key, read?.object.x], ["p", [".", "e1", 1000, 0.5, "hi"]]);
  });

  it("keeps a Secret's data secret, and takes Outputs", async () => {
    const run = await deployed(() => ({
      manifests: [
        object("Secret", "s", { stringData: { a: "b" } }),
        object("ConfigMap", "c", { data: { a: pulumi.output("b") } }),
      ],
    }));
    assert.deepEqual([run.one("Secret").secrets, run.one("ConfigMap").inputs.data], [["stringData"], { a: "b" }]);
  });

  it("waits for no object that could be waiting for a later one", async () => {
    const waitFor = { metadata: { name: "own", annotations: { "pulumi.com/waitFor": "condition=Ready" } } };
    const manifests = [
      object("Service", "front"),
      object("Service", "own", waitFor),
      object("Deployment", "early", {}, "apps/v1"),
      object("ConfigMap", "settings"),
      object("Deployment", "operator", {}, "apps/v1"),
      object("CustomResourceDefinition", "widgets.example.com", {}, "apiextensions.k8s.io/v1"),
      object("Deployment", "hook", { spec: { volumes: [{ secret: { secretName: "tls" } }] } }, "apps/v1"),
      object("Deployment", "late", { spec: { volumes: [{ secret: { secretName: "other" } }] } }, "apps/v1"),
      object("Certificate", "serving", { spec: { secretName: "tls" } }, "cert-manager.io/v1"),
    ];
    const run = await deployed({ manifests });
    const having = (key: string, value: string) =>
      applied(run).flatMap(({ inputs: { metadata } }) => (metadata.annotations?.[key] === value ? metadata.name : []));
    // On a workload, skipAwait would skip the wait for its delete too.
    assert.deepEqual(having("pulumi.com/skipAwait", "true"), ["front"]);
    assert.deepEqual(having("pulumi.com/waitFor", "jsonpath={.metadata.name}"), ["early", "operator", "hook"]);
  });

  it("takes over fields that others own, and lets an object's annotations overrule its own", async () => {
    const own = { "pulumi.com/patchForce": "false", "pulumi.com/skipAwait": "false" };
    const annotated = (kind: string, annotations: unknown) =>
      object(kind, "", { metadata: { name: "a", annotations } });
    const run = await deployed(() => ({
      manifests: [
        annotated("Pod", own),
        annotated("ConfigMap", null),
        annotated("ServiceAccount", pulumi.output({ a: "b" })),
      ],
    }));
    const forced = { "pulumi.com/patchForce": "true" };
    assert.deepEqual(
      applied(run).map(({ inputs }) => inputs.metadata.annotations),
      [own, forced, { ...forced, a: "b" }],
    );
  });

  it("takes the log router's objects only if the cluster does not make them", async () => {
    const changes = { fargateProfiles: { jobs: JOBS }, manifests: [object("Namespace", "aws-observability")] };
    assert.match(await refused(changes), /manifests\[0\]: has the Namespace "aws-observability".*fargateLogs to false/);
    assert.equal((await deployed({ ...changes, fargateLogs: false })).all("Namespace").length, 1);
  });

  it("knows an object under an earlier apiVersion", async () => {
    const { request } = (await deployed({ manifests: [object("Widget", "w", {}, "example.com/v1")] })).one("Widget");
    assert.match(JSON.stringify(request.toObject()), /kubernetes:example.com\/v1beta1:Widget/);
  });

  it("says where a manifest is wrong, without quoting it", async () => {
    assert.match(problemsOf("a: 1\nb: hunter2: ["), /^manifests\[0\]: is not YAML at line 2 \(\w+\)\.$/);
    assert.match(problemsOf("k8s/app.yaml"), /document 1 is not a Kubernetes object.*\{ file: <path> \}/);
    assert.match(problemsOf("host: *.example.com"), /document 1 has an alias .* Quote text that starts with "\*"\.$/);
    assert.match(problemsOf("# nothing"), /holds no objects/);
    assert.match(problemsOf("kind: Pod"), /needs an apiVersion/);
    assert.match(problemsOf("apiVersion: v1"), /needs a kind/);
    assert.match(problemsOf("apiVersion: v1\nkind: Pod."), /needs a kind, such as "ConfigMap", not "Pod\."/);
    assert.match(problemsOf({ apiVersion: "v1", kind: "Pod" }), /is a Pod that needs metadata.name/);
    const inDefault = { ...object("Pod", "p"), metadata: { name: "p", namespace: "default" } };
    assert.match(problemsOf(object("Pod", "p"), inDefault), /manifests\[1\]: repeats the Pod "p" of manifests\[0\]/);
    assert.match(
      await refused({ manifests: [{ file: "no.yaml" }] }),
      /manifests\[0\].file: .*no.yaml cannot be read \(ENOENT\)/,
    );
  });
});
