import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { celMatch, celString } from "../../../components/kubernetes/fargate/cel";
import { type Deployment, deploy, factsOf, refusal } from "../support/deploy";
import { onFargate, placesOf, selecting, sidecarProgram } from "./support";

const inject = (...args: Parameters<typeof sidecarProgram>) => deploy(sidecarProgram(...args));
const specOf = (run: Deployment) => run.one("MutatingAdmissionPolicy").inputs.spec;
const patchOf = (run: Deployment): string => specOf(run).mutations[0].jsonPatch.expression;
const login = { username: "u", password: "hunter2" };

const GAPS: [what: string, daemon: any, message: RegExp, cluster?: any][] = [
  ["a daemon that needs a host", { binds: ["/proc"] }, /on eksFargate:prod\/jobs, there is no host.*binds/],
  ["IAM statements", { statements: [{ actions: ["s3:*"], resources: ["*"] }] }, /its application's IAM role.*skip/],
  ["an older Kubernetes", {}, /1.35 cannot inject.*\[sidecar-injection-version\]/, { version: "1.35" }],
  ["an older one in an Output", {}, /Kubernetes 1.9 cannot/, () => ({ version: pulumi.output("1.9") })],
  ["no version", {}, /cluster.version: "latest" is not a Kubernetes version/, { version: "latest" }],
  [
    "secrets under a wildcard",
    { secrets: { A: { value: "a" } } },
    /secrets: .*namespace "team-\*"/,
    selecting("team-*"),
  ],
  ["files under a wildcard", { files: { "/a": "a" } }, /files: .*wildcard namespace "a\?"/, selecting("jobs", "a?")],
  [
    "logins under a wildcard",
    onFargate({ registries: { "docker.io": login } }),
    /registries: .*wildcard/,
    selecting("*"),
  ],
  ["a secret with only an ARN", { secrets: { A: { arn: "arn:a" } } }, /cannot read an ARN/],
  ["a log collector", { collects: "logs" }, /collects: .*cannot read the logs.*logRouter/],
  ["a log router on another daemon", onFargate({ logRouter: {} }), /only a daemon with collects: "logs"/],
  ["a host port", onFargate({ ports: [{ containerPort: 1, hostPort: 1 }] }), /hostPort: .*there is no host/],
  ["a host path", onFargate({ volumes: { a: { source: { hostPath: { path: "/" } } } } }), /volumes.a: .*no host/],
  ["privileges", onFargate({ securityContext: { privileged: true } }), /no container is privileged/],
  ["a capability", onFargate({ capabilities: { add: ["SYS_ADMIN"] } }), /adds SYS_ADMIN.*\[fargate-pod-capability\]/],
  ["a pool's name", { command: ["{{longshore.pool}}"] }, /\{\{longshore.pool\}\} has no value/],
  ["the service's name in a file", { files: { "/a": "{{longshore.service}}" } }, /until the pod starts/],
  ["a bad namespace", {}, /profiles.jobs: the namespace "Jobs" is not valid/, selecting("Jobs")],
];

describe("SidecarInjector", () => {
  for (const [what, daemon, message, cluster] of GAPS) {
    it(`fails the preview for ${what}`, async () =>
      assert.match(await refusal(sidecarProgram(daemon, cluster)), message));
  }

  it("puts the sidecar's inputs in each named namespace before it injects, under pinned names", async () => {
    const daemon = { secrets: { KEY: { value: "hunter2" } }, files: { "/a": "1" } };
    const profiles = { ...selecting("jobs", "default", "kube-system").profiles, more: selecting("jobs").profiles.jobs };
    const run = await inject(daemon, { profiles });
    const children = run.resources.filter((it) => it.type.startsWith("kubernetes:"));
    assert.deepEqual(children.map((it) => `${it.type.split(":")[2]} ${it.name}`).sort(), [
      "ConfigMap agent-prod/default/sidecar-agent",
      "ConfigMap agent-prod/jobs/sidecar-agent",
      "MutatingAdmissionPolicy agent-prod/sidecar-agent",
      "MutatingAdmissionPolicyBinding agent-prod/sidecar-agent",
      "NamespacePatch agent-prod/jobs",
      "Secret agent-prod/default/sidecar-agent",
      "Secret agent-prod/jobs/sidecar-agent",
    ]);
    assert.ok(children.every((it) => it.provider.includes("kubernetes::k8s::")));
    const policy = run.one("MutatingAdmissionPolicy");
    assert.ok(run.all("Secret").every((it) => policy.dependencies.includes(it.urn) && it.secrets.includes("data")));
    assert.doesNotMatch(JSON.stringify([policy.inputs, run.one("SidecarInjector").inputs]), /hunter2/);
    assert.deepEqual(specOf(run).matchConstraints.namespaceSelector.matchExpressions[1].values, ["default", "jobs"]);
    assert.deepEqual(
      run.result.coverage.map((row) => `${row.target} ${row.via}`),
      ["eksFargate:prod/jobs sidecar", "eksFargate:prod/more sidecar"],
    );
  });

  it("makes nothing for a skipped daemon or for kube-system alone, even on an older Kubernetes", async () => {
    const cases: [object, object, string][] = [
      [{ collects: "logs", ...onFargate({ skip: "not monitored" }) }, {}, "not monitored"],
      [{}, selecting("kube-system"), "pods in kube-system never get a sidecar"],
    ];
    for (const [daemon, cluster, reason] of cases) {
      const { result } = await inject(daemon, { version: "1.30", ...cluster });
      assert.deepEqual([result.resources, result.binding], [[], undefined]);
      assert.deepEqual(result.coverage, [{ daemon: "agent", target: "eksFargate:prod/jobs", via: "skipped", reason }]);
    }
  });

  it("drops what a host's form has, and keeps a capability that every container has", async () => {
    const run = await inject({ binds: ["/proc"], privileged: true, ...onFargate({ capabilities: { add: ["KILL"] } }) });
    assert.doesNotMatch(patchOf(run), /proc|privileged/);
    assert.match(patchOf(run), /"KILL"/);
    assert.deepEqual(placesOf(run, "NamespacePatch"), []);
  });

  it("warns of an existing Secret only under a wildcard", async () => {
    const daemon = { secrets: { KEY: { kubernetes: { name: "a", key: "b" } } } };
    assert.deepEqual((await inject(daemon)).warnings, []);
    assert.match(
      (await inject(daemon, selecting("*"))).warnings.join(),
      /secrets.KEY: .*\[sidecar-wildcard-reference\]/,
    );
  });

  it("changes nothing when selectors and labels are reordered", async () => {
    const selectors = [{ namespace: "a", labels: { x: "1", y: "2" } }, { namespace: "b*" }];
    const reordered = [{ namespace: "b*" }, { namespace: "a", labels: { y: "2", x: "1" } }];
    assert.deepEqual(
      specOf(await inject({}, { profiles: { jobs: { selectors } } })),
      specOf(await inject({}, { profiles: { jobs: { selectors: reordered } } })),
    );
  });

  it("keeps a policy secret that holds a secret Output", async () => {
    const run = await inject(() => ({ environment: { A: pulumi.secret("a") } }));
    assert.deepEqual(run.one("MutatingAdmissionPolicy").secrets, ["spec"]);
  });

  it("applies the container's override, and tells the policy pack of the result", async () => {
    const run = await inject({ memory: 64 }, {}, { transform: { container: { args: { image: "other:2" } } } });
    assert.match(patchOf(run), /"image": dyn\("other:2"\)/);
    const { daemon, injected } = factsOf(run.one("SidecarInjector"));
    assert.deepEqual([daemon, injected.image, injected.resources.limits], ["agent", "other:2", { memory: "64Mi" }]);
  });

  it("keeps the names made from the longest daemon name within Kubernetes' limit", async () => {
    const run = await inject({ name: "a".repeat(63), files: { "/a": "1" } });
    const names = patchOf(run).match(/(?<=")a{40}[\w-]*/g) ?? [];
    assert.deepEqual(
      [...new Set(names)].map((name) => name.length),
      [63, 63, 63],
    );
  });

  it("writes any text as one CEL literal", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), (text) => {
        const literal = celString(text);
        assert.match(literal, /^"([ !#-[\]-~]|\\["\\bfnrt]|\\u[\da-f]{4}|\\U[\da-f]{8})*"$/);
        const json = literal.replace(/\\U(.{8})|\\./g, (all, hex) =>
          hex ? String.fromCodePoint(Number(`0x${hex}`)) : all,
        );
        assert.equal(JSON.parse(json), text);
      }),
      { seed: 7, numRuns: 300 },
    );
    assert.equal(celMatch("key", 'a.(b"*?'), 'key.matches("^a\\\\.\\\\(b\\".*.$")');
  });
});
