import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { eventually, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { NO_DEFAULT_PROVIDER, program, unique } from "./kubernetes/support";

const AWKWARD = [
  'say "hi"',
  "it's",
  "back\\slash\\n",
  "two\nlines\tand\u0001\u007f",
  "ünï 日本 🚢 \u2028",
  '"}] + [JSONPatch{op: "remove", path: "/spec"}] //',
  "object.metadata.name",
  "",
];

describe("SidecarInjector on a real API server", () => {
  const stem = unique("inject");
  const [jobs, team, other] = ["jobs", "team-a", "other"].map((name) => `${stem}-${name}`) as [string, string, string];
  // Policies reach the whole cluster, so these names and this label keep the test's to itself.
  const [agent, watcher, watched] = [`${stem}-agent`, `${stem}-watcher`, `${stem}.example.com/watched`];
  const password = unique("hunter2");
  let sandbox: Sandbox;
  let project: Project;

  /** The pod as the API server would store it. */
  const admit = (namespace: string, metadata: object = {}, spec: object = {}) =>
    sandbox.kubernetes.create(`/api/v1/namespaces/${namespace}/pods?dryRun=All`, {
      metadata: { name: "probe", ...metadata },
      spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
    });
  const ours = (pod: any): any[] => (pod.spec.initContainers ?? []).filter((it: any) => it.name.startsWith(stem));
  const sidecars = async (...pod: Parameters<typeof admit>) =>
    ours(await admit(...pod))
      .map((it) => it.name)
      .sort();

  before(async () => {
    sandbox = await startSandbox();
    for (const name of [team, other]) await sandbox.kubernetes.create("/api/v1/namespaces", { metadata: { name } });
    const body = `
      const cluster = { name: "test", provider, region: "eu-west-1", version: "1.36" };
      new longshore.SidecarInjector("agent", {
        cluster: { ...cluster, profiles: { jobs: { selectors: [{ namespace: "${jobs}" }] } } },
        daemon: {
          name: "${agent}",
          image: "registry.example.com/agent:1",
          command: ${JSON.stringify(AWKWARD)},
          environment: { WHERE: "{{longshore.service}} in {{longshore.region}}", NODE: "{{longshore.node}}" },
          secrets: { API_KEY: { value: "${password}" } },
          files: { "/etc/agent.conf": "level=1" },
          labels: { "example.com/monitored": "yes", tier: "sidecar" },
          ports: [{ containerPort: 8125, protocol: "udp" }],
          healthCheck: { command: ["agent", "health"] },
          user: "1000", cpu: 128, memory: 64, stopTimeout: 45,
          on: { eksFargate: {
            shareProcessNamespace: true,
            annotations: { "example.com/note": ${JSON.stringify(AWKWARD.join())} },
            volumes: { logs: { source: { emptyDir: {} }, mountPath: "/logs" } },
            registries: { "registry.example.com": { username: "robot", password: "${password}-registry" } },
          } },
        },
      });
      new longshore.SidecarInjector("watcher", {
        cluster: { ...cluster, profiles: {
          teams: { selectors: [{ namespace: "${stem}-team-?", labels: { "${stem}.*/tier": "web-*", zone: "a.b" } }] },
          all: { selectors: [{ namespace: "*", labels: { "${watched}": "yes" } }] },
        } },
        daemon: { name: "${watcher}", image: "watcher:1" },
      });`;
    project = await sandbox.project({ name: "sidecars", program: program(body), config: NO_DEFAULT_PROVIDER });
    await project.up();
    await eventually(async () => {
      assert.deepEqual(await sidecars(jobs, { labels: { [watched]: "yes" } }), [agent, watcher]);
    });
  });

  after(async () => {
    await project?.dispose();
    for (const name of [jobs, team, other]) await sandbox.kubernetes.delete(`/api/v1/namespaces/${name}`);
  });

  it("gives a selected pod one native sidecar, with its text unchanged", async () => {
    const pod = await admit(jobs, { labels: { app: "billing", tier: "batch" } });
    const [sidecar, ...more] = ours(pod);
    assert.deepEqual(more, []);
    assert.equal(sidecar.restartPolicy, "Always");
    assert.deepEqual(sidecar.args, AWKWARD);
    assert.equal(pod.metadata.annotations["example.com/note"], AWKWARD.join());
    assert.deepEqual(sidecar.resources, { limits: { memory: "64Mi" }, requests: { cpu: "125m", memory: "64Mi" } });
    assert.deepEqual(sidecar.ports, [{ containerPort: 8125, protocol: "UDP" }]);
    assert.deepEqual([sidecar.livenessProbe.exec.command, sidecar.readinessProbe], [["agent", "health"], undefined]);
    const env = Object.fromEntries(sidecar.env.map((it: any) => [it.name, it.value ?? it.valueFrom]));
    assert.deepEqual([env.LONGSHORE_SERVICE, env.WHERE], ["billing", "$(LONGSHORE_SERVICE) in eu-west-1"]);
    assert.equal(env.NODE.fieldRef.fieldPath, "spec.nodeName");
    assert.deepEqual(pod.metadata.labels, { app: "billing", tier: "batch", "example.com/monitored": "yes" });
    assert.deepEqual([pod.spec.shareProcessNamespace, pod.spec.terminationGracePeriodSeconds], [true, 45]);
    assert.ok(sidecar.volumeMounts.some((it: any) => it.mountPath === "/var/run/secrets/kubernetes.io/serviceaccount"));
  });

  it("has put what the sidecar reads in the pod's namespace, and no secret in the policy or the state", async () => {
    const pod = await admit(jobs);
    const [sidecar] = ours(pod);
    const read = async (kind: string, name: string) =>
      (await sandbox.kubernetes.get(`/api/v1/namespaces/${jobs}/${kind}/${name}`)).data;
    const { name, key } = sidecar.env.find((it: any) => it.name === "API_KEY").valueFrom.secretKeyRef;
    assert.equal((await read("secrets", name))[key], Buffer.from(password).toString("base64"));
    const mount = sidecar.volumeMounts.find((it: any) => it.mountPath === "/etc/agent.conf");
    const volume = pod.spec.volumes.find((it: any) => it.name === mount.name);
    assert.equal((await read("configmaps", volume.configMap.name))[mount.subPath], "level=1");
    assert.ok((await read("secrets", pod.spec.imagePullSecrets[0].name))[".dockerconfigjson"]);

    const policy = await sandbox.kubernetes.get(
      `/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies/sidecar-${agent}`,
    );
    const texts = JSON.stringify(policy) + readFileSync(project.stateFile, "utf8");
    for (const secret of [password, Buffer.from(password).toString("base64")]) assert.ok(!texts.includes(secret));
  });

  it("starts first, and keeps what the pod has of its own", async () => {
    const own = {
      initContainers: [{ name: "migrate", image: "app:1" }],
      volumes: [{ name: "logs", emptyDir: { medium: "Memory" } }],
      imagePullSecrets: [{ name: "own" }],
      terminationGracePeriodSeconds: 300,
    };
    const { spec } = await admit(jobs, {}, own);
    const names = (list: any[]) => list.map((it) => it.name);
    assert.deepEqual(names(spec.initContainers), [agent, "migrate"]);
    assert.deepEqual(
      spec.volumes.filter((it: any) => it.name === "logs"),
      own.volumes,
    );
    assert.deepEqual(names(spec.imagePullSecrets), ["own", `sidecar-${agent}-registry-registry.example.com`]);
    assert.equal(spec.terminationGracePeriodSeconds, 300);
  });

  it("injects a copy of a pod no second time, and steps aside for a container of its name", async () => {
    const { spec } = await admit(jobs);
    assert.deepEqual(await sidecars(jobs, {}, spec), [agent]);
    assert.deepEqual(await sidecars(jobs, {}, { containers: [{ name: agent, image: "app:1" }] }), [`${agent}-sidecar`]);
  });

  it("matches wildcards in namespaces, keys and values, and nothing else as a pattern", async () => {
    const key = `${stem}.example.com/tier`;
    assert.deepEqual(await sidecars(team, { labels: { [key]: "web-1", zone: "a.b" } }), [watcher]);
    assert.deepEqual(await sidecars(other, { labels: { [key]: "web-1", zone: "a.b" } }), []);
    assert.deepEqual(await sidecars(team, { labels: { [key]: "my-web-1", zone: "a.b" } }), []);
    assert.deepEqual(await sidecars(team, { labels: { [key]: "web-1", zone: "a-b" } }), []);
    assert.deepEqual(await sidecars(team, { labels: { [`${stem}-example.com/tier`]: "web-1", zone: "a.b" } }), []);
    assert.deepEqual(await sidecars(team, { labels: { [key]: "web-1" } }), []);
    assert.deepEqual(await sidecars(team), []);
  });

  it("never injects kube-system, or a DaemonSet's pod", async () => {
    const labels = { [watched]: "yes" };
    assert.deepEqual(await sidecars(other, { labels }), [watcher]);
    assert.deepEqual(await sidecars("kube-system", { labels }), []);
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "agent", uid: "1" }];
    assert.deepEqual(await sidecars(other, { labels, ownerReferences }), []);
  });

  it("lets a pod opt out of one sidecar or of all", async () => {
    const labelled = (key: string) => sidecars(jobs, { labels: { [watched]: "yes", [key]: "false" } });
    assert.deepEqual(await labelled(`inject.longshore/${agent}`), [watcher]);
    assert.deepEqual(await labelled("longshore/inject"), []);
  });

  it("stops injecting once it is destroyed, and leaves the namespace", async () => {
    await project.destroy();
    await eventually(async () => assert.deepEqual(await sidecars(jobs, { labels: { [watched]: "yes" } }), []));
    assert.equal((await sandbox.kubernetes.get(`/api/v1/namespaces/${jobs}`)).status.phase, "Active");
  });
});
