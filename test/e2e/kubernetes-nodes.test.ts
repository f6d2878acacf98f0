import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { eventually, type NodeSpec, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { AGENTS, hasManifests, manifest } from "../unit/kubernetes/agents";
import { NO_DEFAULT_PROVIDER, program, unique } from "./kubernetes/support";

describe("NodeContainer on a real scheduler", () => {
  const namespace = unique("nodes");
  const password = unique("hunter2");
  const nodes: Record<string, Omit<NodeSpec, "name">> = {
    web: { pool: "web" },
    tainted: { pool: "web", taints: [{ key: "dedicated", value: "db", effect: "NoExecute" }] },
    gpu: { pool: "gpu" },
    spot: { pool: "spot" },
    unlabelled: {},
    fargate: { fargate: true },
    windows: { pool: "web", labels: { "kubernetes.io/os": "windows" } },
  };
  const nodeName = (node: string) => `${namespace}-${node}`;
  let sandbox: Sandbox;
  let project: Project;

  const deploy = ({ pools = {}, config = "level=1", key = password, withNeighbour = true } = {}) => {
    project.setProgram(
      program(`
        const clusters = [{
          name: "test", provider, namespace: "${namespace}", pools: { web: {}, gpu: {}, spot: {} },
          registries: { "registry.example.com": { username: "robot", password: "${password}-registry" } },
        }];
        new longshore.NodeContainer("agent", { clusters, daemon: {
          name: "agent",
          image: "registry.example.com/agent:1",
          command: ["--node={{longshore.node}}", "$(date)"],
          secrets: { API_KEY: { value: "${key}" } },
          files: { "/etc/agent/agent.conf": "${config}", "/etc/agent/tls.key": pulumi.secret("${password}-file") },
          binds: ["/proc:/host/proc:ro,rslave"],
          healthCheck: { command: "test -f /tmp/well" },
          user: "1000:1000", cpu: 64, memory: 64,
          on: { kubernetes: {
            // No kubelet ever reports a pod as ready, and a gradual update would wait for that.
            maxUnavailable: "100%",
            serviceAccount: {
              rules: [{ resources: ["nodes"], verbs: ["list"] }],
              namespaceRules: [{ resources: ["configmaps"], verbs: ["get"] }],
            },
          } },
          pools: ${JSON.stringify(pools)},
        } });
        if (${withNeighbour}) new longshore.NodeContainer("neighbour", { clusters, daemon: { name: "neighbour", image: "neighbour:1" } });
      `),
    );
    return project.up();
  };

  const pods = async () => {
    const all = await sandbox.kubernetes.list("/api/v1/pods?labelSelector=longshore/node-container-name=agent");
    return all.filter((pod) => pod.metadata.namespace.startsWith(namespace));
  };
  const targetOf = (pod: any): string =>
    pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0]
      .values[0];

  /** Waits until this test's nodes have exactly these pods, all bound, each named by the end of its DaemonSet's name. */
  const expectPods = (expected: Record<string, string>) =>
    eventually(async () => {
      const mine = (await pods()).filter((pod) => targetOf(pod).startsWith(namespace));
      const found = mine.map((pod) => {
        const daemonSet = pod.metadata.ownerReferences[0].name.replace("node-container-agent-", "");
        return `${pod.spec.nodeName ?? `unbound for ${targetOf(pod)}`} ${daemonSet}`;
      });
      const wanted = Object.entries(expected).map(([node, daemonSet]) => `${nodeName(node)} ${daemonSet}`);
      assert.deepEqual(found.sort(), wanted.sort());
      return mine;
    });

  /** Runs `change`, and fails if a node has two of the daemon's pods bound at any time that this looks. */
  async function neverTwice<T>(change: () => Promise<T>): Promise<T> {
    let isRunning = true;
    const done = change().finally(() => (isRunning = false));
    const doubled = new Set<string>();
    const watching = (async () => {
      while (isRunning) {
        const bound = (await pods()).flatMap((pod) => pod.spec.nodeName ?? []);
        for (const node of bound.filter((name, index) => bound.indexOf(name) < index)) doubled.add(node);
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
    })();
    const [result] = await Promise.all([done, watching]);
    assert.deepEqual([...doubled], []);
    return result;
  }

  const everywhere = { web: "all", tainted: "all", gpu: "all", spot: "all", unlabelled: "all" };
  const { spot: _, ...withoutSpot } = everywhere;

  before(async () => {
    sandbox = await startSandbox();
    project = await sandbox.project({ name: "nodes", program: "", config: NO_DEFAULT_PROVIDER });
    await Promise.all(Object.entries(nodes).map(([name, node]) => sandbox.addNode({ name: nodeName(name), ...node })));
  });

  after(async () => {
    await project?.dispose();
    await Promise.all(Object.keys(nodes).map((node) => sandbox.removeNode(nodeName(node))));
    for (const name of [namespace, `${namespace}-spot`]) await sandbox.kubernetes.delete(`/api/v1/namespaces/${name}`);
  });

  it("binds one pod to each Linux node, tainted or unlabelled, and none to Fargate", async () => {
    await deploy();
    const [pod] = await expectPods(everywhere);
    assert.deepEqual(pod?.spec.containers[0].args, ["--node=$(LONGSHORE_NODE)", "$$(date)"]);
  });

  it("gives the pods their secrets, login and permissions, and keeps the secrets out of the state", async () => {
    const { spec, metadata } = (await expectPods(everywhere))[0]!;
    const read = async (name: string, key: string) => {
      const { data } = await sandbox.kubernetes.get(`/api/v1/namespaces/${namespace}/secrets/${name}`);
      return Buffer.from(data[key], "base64").toString();
    };
    const { name, key } = spec.containers[0].env.find((it: any) => it.name === "API_KEY").valueFrom.secretKeyRef;
    assert.equal(await read(name, key), password);
    const { auths } = JSON.parse(await read(spec.imagePullSecrets[0].name, ".dockerconfigjson"));
    assert.equal(auths["registry.example.com"].password, `${password}-registry`);

    const may = async (resourceAttributes: object) => {
      const user = `system:serviceaccount:${namespace}:${spec.serviceAccountName}`;
      const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
      return (await sandbox.kubernetes.create(path, { spec: { user, resourceAttributes } })).status.allowed;
    };
    assert.equal(await may({ verb: "list", resource: "nodes" }), true);
    assert.equal(await may({ verb: "get", resource: "configmaps", namespace }), true);
    assert.equal(await may({ verb: "get", resource: "configmaps", namespace: "default" }), false);

    const state = readFileSync(project.stateFile, "utf8");
    const encoded = [password, `${password}-file`].map((text) => Buffer.from(text).toString("base64"));
    for (const text of [password, ...encoded, metadata.annotations["longshore/secrets-checksum"]]) {
      assert.ok(text.length > 10 && !state.includes(text), "the state shows a secret");
    }
  });

  it("hands a pool to its override and takes a skipped pool's pod away", async () => {
    await neverTwice(async () => {
      await deploy({ pools: { gpu: { environment: { GPU: "1" } }, spot: { skip: "licensed per host" } } });
      const bound = await expectPods({ ...withoutSpot, gpu: "pool-gpu" });
      const { env } = bound.find((pod) => pod.spec.nodeName === nodeName("gpu"))!.spec.containers[0];
      assert.deepEqual(env.at(-1), { name: "GPU", value: "1" });
    });
  });

  it("gives a pool back to the base, and moves another to a namespace of its own", async () => {
    await neverTwice(async () => {
      await deploy({ pools: { spot: { on: { kubernetes: { poolNamespaces: true } } } } });
      const bound = await expectPods({ ...everywhere, spot: "pool-spot" });
      assert.equal(
        bound.find((pod) => pod.spec.nodeName === nodeName("spot"))?.metadata.namespace,
        `${namespace}-spot`,
      );
    });
  });

  it("ends as it began when the last override goes, and spares the namespace of a removed daemon", async () => {
    await neverTwice(async () => {
      await deploy({ withNeighbour: false });
      await expectPods(everywhere);
    });
    assert.equal((await sandbox.kubernetes.get(`/api/v1/namespaces/${namespace}`)).status.phase, "Active");
    const daemonSets = await sandbox.kubernetes.list(`/apis/apps/v1/namespaces/${namespace}/daemonsets`);
    assert.deepEqual(
      daemonSets.map((it) => it.metadata.name),
      ["node-container-agent-all"],
    );
  });

  it("rolls the pods when a file and a secret change, without replacing the DaemonSet", async () => {
    const before = (await expectPods(everywhere))[0]!.metadata;
    await deploy({ withNeighbour: false, config: "level=2", key: `${password}-new` });
    await eventually(async () => {
      for (const { metadata } of await expectPods(everywhere)) {
        assert.equal(metadata.ownerReferences[0].uid, before.ownerReferences[0].uid);
        for (const sum of ["longshore/files-checksum", "longshore/secrets-checksum"]) {
          assert.notEqual(metadata.annotations[sum], before.annotations[sum]);
        }
      }
    });
    assert.deepEqual((await project.preview({ args: ["--refresh"] })).changes, {});
  });
});

describe("well-known agents as node containers", () => {
  const stem = unique("agents");
  const namespaces = [stem, `${stem}-upstream`];
  const node = `${stem}-node`;
  let sandbox: Sandbox;
  let project: Project | undefined;

  before(async function () {
    if (!hasManifests) this.skip();
    sandbox = await startSandbox();
    await sandbox.addNode({ name: node, pool: stem });
  });

  after(async () => {
    if (!hasManifests) return;
    await project?.dispose();
    await sandbox.removeNode(node);
    for (const name of namespaces) await sandbox.kubernetes.delete(`/api/v1/namespaces/${name}`);
  });

  it("are accepted by the API server, and each gets its pod bound", async () => {
    const daemons = Object.entries(AGENTS).map(([file, describe]) => {
      const daemon: any = describe(manifest(file));
      const { kubernetes } = daemon.on;
      kubernetes.namespace = namespaces[file === "fluent-bit-upstream" ? 1 : 0];
      kubernetes.nodeSelector = { ...kubernetes.nodeSelector, "longshore/pool": stem };
      return [file, daemon];
    });
    const body = `for (const [file, daemon] of ${JSON.stringify(daemons)}) {
      new longshore.NodeContainer(file, { daemon, clusters: [{ name: "test", provider }] });
    }`;
    project = await sandbox.project({ name: "agents", program: program(body), config: NO_DEFAULT_PROVIDER });
    await project.up();
    await eventually(async () => {
      const pods = await sandbox.kubernetes.list(`/api/v1/pods?fieldSelector=spec.nodeName=${node}`);
      const bound = pods.filter((pod) => namespaces.includes(pod.metadata.namespace));
      assert.deepEqual(bound.map((pod) => pod.spec.containers[0].name).sort(), daemons.map(([, it]) => it.name).sort());
    });
  });
});
