import assert from "node:assert/strict";
import fc from "fast-check";
import { defineDaemon } from "../../../components/daemon";
import { NodeContainer } from "../../../components/kubernetes";
import { renderDaemonSet } from "../../../components/kubernetes/nodes/daemon-set";
import { planNodes } from "../../../components/kubernetes/nodes/plan";
import { deploy, factsOf, refusal } from "../support/deploy";
import { containerOf, daemonSets, deployNodes, newProvider, onNodes, placesOf, podOf, refuseNodes } from "./support";

const requirementsOf = (pod: any) =>
  pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions;
const poolRequirements = (pod: any, key = "longshore/pool") => requirementsOf(pod).filter((it: any) => it.key === key);
const POOLS = { general: {}, gpu: {}, batch: {} };

describe("NodeContainer's placement", () => {
  it("gives each node exactly the pod that its pool asks for, whatever the overrides", () => {
    const names = ["a", "b", "a-b", "C_1", "all", "constructor"];
    const override = fc.constantFrom<any>(
      { environment: { OWN: "1" } },
      { skip: "not here" },
      { skip: null },
      { on: { kubernetes: { skip: "not here" } } },
      { on: { kubernetes: { poolNamespaces: true } } },
      { on: { ecsEc2: { skip: "another platform" } } },
    );
    const scenario = fc.record({
      overrides: fc.dictionary(fc.constantFrom(...names), override, { noNullPrototype: true }),
      known: fc.option(fc.subarray(names), { nil: undefined }),
      isBaseSkipped: fc.boolean(),
      requirePoolLabel: fc.boolean(),
    });
    const fits = (pod: any, labels: Map<string, string>) =>
      requirementsOf(pod).every(({ key, operator, values }: any) =>
        operator === "Exists" ? labels.has(key) : values.includes(labels.get(key)) === (operator === "In"),
      );
    const wiring = { daemonName: "d", image: "d:1", serviceAccountName: "d", imagePullSecrets: [], annotations: {} };
    fc.assert(
      fc.property(scenario, ({ overrides, known, isBaseSkipped, requirePoolLabel }) => {
        const kubernetes = { requirePoolLabel, ...(isBaseSkipped && { skip: "only some pools" }) };
        const daemon = defineDaemon({ name: "d", image: "d:1", on: { kubernetes }, pools: overrides });
        const pools = known && Object.fromEntries(known.map((name) => [name, {}]));
        const plan = planNodes(daemon, { name: "c", pools });
        const pods: any[] = plan.sets.map((set) => renderDaemonSet(plan, set, wiring).spec.template);
        for (const pool of [...(known ?? names), "unknown", undefined]) {
          const own = pool !== undefined && Object.hasOwn(overrides, pool) ? overrides[pool] : {};
          const isSkipped = own.skip !== null && Boolean(own.skip || own.on?.kubernetes?.skip || isBaseSkipped);
          const expected = isSkipped || (pool === undefined && requirePoolLabel) ? [] : [Boolean(own.environment)];
          const labels = new Map(pool === undefined ? [] : [["longshore/pool", pool]]);
          const landed = pods.filter((pod) => fits(pod.spec, labels));
          assert.deepEqual(
            landed.map((pod) => "env" in pod.spec.containers[0]),
            expected,
          );
          const row = plan.coverage.find((it) => it.target === `kubernetes:c/${pool}`);
          if (row || known?.includes(pool as string)) assert.equal(row?.via, isSkipped ? "skipped" : "daemon-set");
          labels.set("eks.amazonaws.com/compute-type", "fargate");
          assert.ok(!pods.some((pod) => fits(pod.spec, labels)));
        }
      }),
      { seed: 6, numRuns: 300 },
    );
  });

  it("makes a base and one DaemonSet for each overridden pool that the cluster has", async () => {
    const pools = { gpu: { cpu: 512 }, batch: { skip: "licensed" }, elsewhere: { cpu: 1 } };
    const run = await deployNodes({ pools }, { pools: POOLS });
    assert.deepEqual(Object.keys(daemonSets(run)).sort(), ["all", "pool-gpu"]);
    const key = "longshore/pool";
    assert.deepEqual(poolRequirements(podOf(run)), [{ key, operator: "NotIn", values: ["batch", "gpu"] }]);
    assert.deepEqual(poolRequirements(podOf(run, "pool-gpu")), [{ key, operator: "In", values: ["gpu"] }]);
    assert.deepEqual(run.result.coverage, [
      { daemon: "agent", target: "kubernetes:prod/batch", via: "skipped", reason: "licensed" },
      { daemon: "agent", target: "kubernetes:prod/general", via: "daemon-set" },
      { daemon: "agent", target: "kubernetes:prod/gpu", via: "daemon-set" },
    ]);
    const { base, pools: made, serviceAccounts } = run.result.clusters.prod!;
    assert.deepEqual([Boolean(base), Object.keys(made), serviceAccounts.length], [true, ["gpu"], 1]);
    assert.equal(factsOf(run.one("NodeContainer")).daemon, "agent");
  });

  it("changes only the base's affinity when an override is added", async () => {
    const daemon = { files: { "/a": "1" }, secrets: { KEY: { value: "k" } } };
    const before = daemonSets(await deployNodes(daemon)).all;
    const after = daemonSets(await deployNodes({ ...daemon, pools: { gpu: { files: { "/a": "2" } } } })).all;
    assert.notDeepEqual(after, before);
    after.spec.template.spec.affinity = before.spec.template.spec.affinity;
    assert.deepEqual(after, before);
  });

  it("has a pool's pods waiting before the base lets go, unless Pulumi would wait for them", async () => {
    const waitsForPool = async (settings: object) => {
      const run = await deployNodes({ ...onNodes(settings), pools: { gpu: { files: { "/a": "1" } } } });
      const { dependencies, inputs } = run.one("DaemonSet", "agent-prod/default/node-container-agent-all");
      const has = (kind: string) => dependencies.some((urn) => urn.includes(kind));
      return [has(":DaemonSet::"), has(":ConfigMap::") || has(":DaemonSet::"), inputs.metadata.annotations];
    };
    assert.deepEqual(await waitsForPool({}), [true, true, { "pulumi.com/waitFor": "jsonpath={.metadata.name}" }]);
    assert.deepEqual(await waitsForPool({ waitForRollout: true }), [false, true, undefined]);
  });

  it("needs no base image where only pools run it, but finds a pool left without one", async () => {
    const daemon = { image: undefined, pools: { gpu: { image: "gpu:1" } } };
    const run = await deployNodes(daemon);
    assert.deepEqual(Object.keys(daemonSets(run)), ["pool-gpu"]);
    assert.equal(run.result.coverage.at(-1)?.via, "skipped");
    assert.match(await refuseNodes(daemon, { pools: POOLS }), /on kubernetes:prod\/batch, the daemon has no image/);
  });

  it("gives each pool its own name for {{longshore.pool}}, where the pools are known", async () => {
    const daemon = { environment: { POOL: "{{longshore.pool}}" } };
    const run = await deployNodes(daemon, { pools: { a: {}, b: {} } });
    const values = ["pool-a", "pool-b", "all"].map((which) => containerOf(run, which).env[0].value);
    assert.deepEqual(values, ["a", "b", "none"]);
    assert.match(await refuseNodes(daemon), /environment.POOL: .*\{\{longshore.pool\}\} has no value/);
  });

  it("takes another label prefix and another pool label", async () => {
    const daemon = { pools: { gpu: { cpu: 1 } } };
    const prefixed = await deployNodes(daemon, { labelPrefix: "example.com" });
    assert.equal(poolRequirements(podOf(prefixed), "example.com/pool").length, 1);
    assert.deepEqual(daemonSets(prefixed)["pool-gpu"].spec.selector.matchLabels, {
      "example.com/node-container-name": "agent",
      "example.com/node-container-pool": "gpu",
    });
    const run = await deployNodes(daemon, { poolLabel: "karpenter.sh/nodepool" });
    assert.equal(poolRequirements(podOf(run, "pool-gpu"), "karpenter.sh/nodepool")[0].operator, "In");
  });

  it("puts pools in namespaces of their own on request, and never owns a namespace", async () => {
    const pools = { GPU_1: { cpu: 1 } };
    const run = await deployNodes({ pools }, { poolNamespaces: true });
    assert.deepEqual(placesOf(run, "DaemonSet"), [
      "longshore-gpu-1/node-container-agent-pool-gpu-1",
      "longshore/node-container-agent-all",
    ]);
    assert.deepEqual(placesOf(run, "ServiceAccount"), [
      "longshore-gpu-1/node-container-agent",
      "longshore/node-container-agent",
    ]);
    assert.deepEqual(placesOf(run, "NamespacePatch"), ["longshore", "longshore-gpu-1"]);
    assert.ok(run.all("NamespacePatch").every((it) => it.request.getRetainondelete()));
    assert.ok(run.all("ServiceAccount").every((it) => it.dependencies.some((urn) => urn.includes("NamespacePatch"))));
    for (const settings of [{ namespace: "kube-system" }, { namespace: "ops", createNamespace: false }]) {
      assert.deepEqual((await deployNodes(onNodes(settings), { namespace: "other" })).all("NamespacePatch"), []);
    }
  });

  it("uses each cluster's own provider, and keeps its URNs when another is added", async () => {
    const inClusters = (...names: string[]) =>
      deploy(() => {
        const clusters = names.map((name) => ({ name, provider: newProvider(name), namespace: "ops" }));
        const daemon = {
          name: "agent",
          image: "agent:1",
          files: { "/a": "1" },
          secrets: { KEY: { value: "k" } },
          on: { kubernetes: { serviceAccount: { rules: [{ resources: ["pods"], verbs: ["list"] }] } } },
          pools: { gpu: { files: null, secrets: null } },
        };
        return new NodeContainer("agent", { daemon, clusters });
      });
    const children = async (cluster: string, ...names: string[]) =>
      (await inClusters(...names)).resources
        .filter((it) => it.provider.includes(`kubernetes::${cluster}::`))
        .map((it) => it.urn.replace("urn:pulumi:stack::project::longshore:kubernetes:NodeContainer$kubernetes:", ""))
        .sort();
    const urns = [
      "apps/v1:DaemonSet::agent-prod/ops/node-container-agent-all",
      "apps/v1:DaemonSet::agent-prod/ops/node-container-agent-pool-gpu",
      "core/v1:ConfigMap::agent-prod/ops/node-container-agent-all",
      "core/v1:NamespacePatch::agent-prod/ops",
      "core/v1:Secret::agent-prod/ops/node-container-agent-all",
      "core/v1:ServiceAccount::agent-prod/ops/node-container-agent",
      "rbac.authorization.k8s.io/v1:ClusterRole::agent-prod/node-container-agent.ops",
      "rbac.authorization.k8s.io/v1:ClusterRoleBinding::agent-prod/node-container-agent.ops",
    ];
    assert.deepEqual(await children("prod", "prod"), urns);
    assert.deepEqual(await children("prod", "dev", "prod"), urns);
    assert.equal((await children("dev", "dev", "prod")).length, urns.length);
    assert.deepEqual((await inClusters()).result.coverage, []);
  });

  it("finds a pool whose taints or labels turn the pods away", async () => {
    const pools = { gpu: { taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }], labels: { size: "4" } } };
    const tolerating = (toleration: object) => onNodes({ tolerations: [toleration] });
    for (const wrong of [{ key: "other" }, { key: "gpu", value: "no" }, { effect: "NoExecute" }]) {
      assert.match(await refuseNodes(tolerating(wrong), { pools }), /prod\/gpu, the nodes have the taint gpu:NoSch/);
    }
    await deployNodes(tolerating({ key: "gpu", value: "yes" }), { pools });
    await deployNodes({ ...tolerating({ key: "other" }), pools: { gpu: { skip: "no GPUs" } } }, { pools });

    assert.match(await refuseNodes(onNodes({ nodeSelector: { size: "8" } }), { pools }), /have size=4, so none/);
    const requiring = (operator: string, ...values: string[]) =>
      onNodes({ nodeRequirements: [{ key: "size", operator, values }] });
    for (const wrong of [
      requiring("Gt", "4"),
      requiring("Lt", "4"),
      requiring("DoesNotExist"),
      requiring("NotIn", "4"),
    ]) {
      assert.match(await refuseNodes(wrong, { pools }), /nodeRequirements: .*have size=4/);
    }
    assert.deepEqual((await deployNodes(requiring("Gt", "3"), { pools })).warnings, []);
    const { warnings } = await deployNodes(onNodes({ nodeSelector: { disk: "ssd", "kubernetes.io/arch": "arm64" } }), {
      pools,
    });
    assert.match(warnings.join(), /until something labels it "disk".*\[daemon-set-without-nodes\]$/);
  });

  it("warns on a cluster that has only Fargate", async () => {
    assert.match((await deployNodes({}, { pools: {} })).warnings.join(), /Fargate runs no DaemonSets/);
  });

  it("refuses two daemons that would take one name or one host port", async () => {
    const both =
      (first: object, second: object, waivers: any[] = []) =>
      () => {
        const clusters = [{ name: "prod", provider: newProvider(), pools: POOLS }];
        new NodeContainer("one", { clusters, daemon: { name: "a_b", image: "a:1", ...first } });
        new NodeContainer("two", { clusters, daemon: { name: "c", image: "c:1", ...second }, waivers });
      };
    assert.match(await refusal(both({}, { name: "a-b" })), /daemon "a_b" and daemon "a-b" would both be the Serv/);
    const [host, mapped] = [
      { hostNetwork: true, ports: [{ containerPort: 80 }] },
      { ports: [{ containerPort: 1, hostPort: 80 }] },
    ];
    assert.match(
      await refusal(both(host, mapped)),
      /"a_b" has host port 80\/tcp on pool "batch".*kubernetes-host-port/,
    );
    await deploy(both(host, mapped, [{ rule: "kubernetes-host-port", reason: "a test" }]));
    await deploy(both(host, { ports: [{ containerPort: 80 }, { containerPort: 1, hostPort: 80, protocol: "udp" }] }));
    await deploy(
      both({ ...host, pools: { gpu: { skip: "x" } } }, { ...mapped, skip: "x", pools: { gpu: { skip: null } } }),
    );
  });
});
