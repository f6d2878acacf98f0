import assert from "node:assert/strict";
import { EcsCluster, EksCluster } from "../../../components";
import { deploy } from "../support/deploy";
import { runPack, shownOf } from "./pack";

const network = { vpcId: "vpc-1", privateSubnetIds: ["subnet-1", "subnet-2"] };
const pools = { general: { instanceTypes: ["m7i.large"] } };
const profileOf = (namespace: string) => ({ fargateProfiles: { some: { selectors: [{ namespace }] } } });
const agent = (...skipped: string[]) => ({
  name: "agent",
  image: "agent:1",
  memory: 64,
  on: Object.fromEntries(skipped.map((kind) => [kind, { skip: "a test" }])),
});

const ecs =
  (daemon: any, args = {}) =>
  () =>
    new EcsCluster("c", { network, daemons: [daemon], ...args });
const eks =
  (daemon: any, args = {}) =>
  () =>
    new EksCluster("c", {
      ...{ network, version: "1.99", endpoint: {}, addons: { coreDns: false } },
      ...{ daemons: daemon ? [daemon] : [], ...args },
    });

async function judged(program: () => unknown, allowSkips: boolean) {
  const run = await deploy(program, { preview: true });
  const config = { "required-daemons": { daemons: ["agent"], allowSkips } };
  const warnings = run.warnings.filter((warning) => warning.includes("[daemon-without-target]"));
  return { warnings, violations: runPack(shownOf(run), config, "required-daemons").violations };
}

describe("The policy pack on a DaemonSet that mounts the runtime's socket", () => {
  const daemon = { ...agent("eksFargate"), binds: ["/run/containerd/containerd.sock"] };
  const verdictOn = async (args: object, withParents = false) =>
    runPack(shownOf(await deploy(eks(daemon, args)), { withParents }), {}, "docker-socket");

  for (const withParents of [true, false]) {
    it(`only tells of it where all is on Fargate, ${withParents ? "by parent" : "by name"}`, async () => {
      const { violations, unevaluated } = await verdictOn(profileOf("jobs"), withParents);
      assert.deepEqual(violations, []);
      assert.match(unevaluated.join(), /has a node, on which it would fail: .*holds the runtime's socket/);
    });
  }

  it("refuses it on a cluster with a pool, or with no profile", async () => {
    for (const args of [{ pools, ...profileOf("jobs") }, {}])
      assert.equal((await verdictOn(args)).violations.length, 1);
  });
});

describe("A daemon that reaches no target of its cluster", () => {
  for (const [what, program] of Object.entries({
    "ECS without pools, skipping Fargate": ecs(agent("ecsFargate")),
    "ECS without pools, needing a host": ecs({ ...agent(), binds: ["/proc"] }),
    "ECS, skipping every pool and Fargate": ecs(
      { ...agent("ecsFargate"), pools: { general: { skip: "a" } } },
      { pools },
    ),
    "EKS, skipping its pools": eks(agent("kubernetes"), { pools }),
    "EKS without compute, skipping nodes": eks(agent("kubernetes")),
    "EKS without compute, with no form for nodes": eks({ ...agent(), user: "agent" }),
    "EKS on Fargate, skipping both": eks(agent("kubernetes", "eksFargate"), profileOf("jobs")),
    "EKS with a profile that gets no sidecars": eks(agent("kubernetes"), profileOf("kube-system")),
  })) {
    it(`gets a warning and fails required-daemons on ${what}`, async () => {
      const { warnings, violations } = await judged(program, true);
      assert.deepEqual([warnings.length, violations.length], [1, 1]);
      assert.match(warnings[0]!, /Cluster "c": daemons.agent: reaches no target/);
      assert.match(violations[0]!, /"agent" is required, but reaches no target/);
      assert.equal((await judged(program, false)).violations.length, 1);
    });
  }

  for (const [what, program, allowSkips] of [
    ["ECS tasks", ecs(agent()), false],
    ["ECS pools", ecs(agent("ecsFargate"), { pools }), false],
    ["the nodes that others launch", eks(agent()), false],
    ["those nodes, beside a profile", eks(agent("eksFargate"), profileOf("jobs")), true],
    ["a Fargate profile", eks(agent("kubernetes"), profileOf("jobs")), false],
    [
      "a Fargate profile, with no form for nodes",
      eks({ ...agent(), command: ["{{longshore.service}}"] }, profileOf("a")),
      false,
    ],
  ] as const) {
    it(`is not one that reaches only ${what}`, async () =>
      assert.deepEqual(await judged(program, allowSkips), { warnings: [], violations: [] }));
  }

  it("is also one that an EKS cluster without compute was not given", async () => {
    assert.match((await judged(eks(undefined), true)).violations.join(), /does not reach kubernetes:c\/\*/);
  });
});
