import assert from "node:assert/strict";
import { ManagedDaemon } from "../../../components/ecs/daemon/managed-daemon";
import { watchRollout } from "../../../components/ecs/rollout/status";
import { CLUSTER_ARN, cluster, withPool } from "../ecs-cluster/support";
import { deploy, resolved } from "../support/deploy";

const REVISION = "arn:aws:ecs:us-east-1:123456789012:task-definition/agent:1";
const GET_SERVICE = "aws:ecs/getService:getService";
const GET_INSTANCES = "aws:ec2/getInstances:getInstances";
const agent = { name: "agent", image: "example.com/agent:1" };
const createdAt = "2020-01-01T10:00:00Z";

/** A daemon's service with these counts, and these events from the newest back. */
const state = (desiredCount: number, runningCount: number, ...messages: string[]) => ({
  desiredCount,
  deployments: [
    { id: "ecs-svc/1", status: "PRIMARY", taskDefinition: REVISION, createdAt, desiredCount, runningCount },
  ],
  events: messages.map((message) => ({ createdAt, message })),
});

describe("a daemon's first rollout", () => {
  const idle = ["has reached a steady state.", "(deployment ecs-svc/1) deployment completed."];
  const started = "has started 1 tasks: (task a).";

  async function watch(...states: object[]) {
    let reads = 0;
    const clock = { now: () => reads * 1000, sleep: async () => {} };
    const read = async () => states[Math.min(reads++, states.length - 1)];
    const failure = await watchRollout(read, REVISION, 10, { clock, findHostPools: async () => ["general"] });
    return failure?.reason ?? reads;
  }

  it("lasts until a task is healthy, whatever ECS said while there was no host", async () => {
    const booting = [state(0, 0), state(0, 0, ...idle), state(1, 0, ...idle), state(1, 1, started, ...idle)];
    assert.equal(await watch(...booting, state(1, 1, "has reached a steady state.", started, ...idle)), 5);
  });

  it("says which pool has no host, or how many tasks are missing", async () => {
    assert.match(String(await watch(state(0, 0, ...idle))), /timed out.*no host of the pool "general" has joined/);
    assert.match(String(await watch(state(2, 0, ...idle, started))), /timed out.*0 of 2 tasks are running/);
  });

  /** The services that `up` waits for, when each has no task at the first look and one at the second. */
  async function awaited(program: () => unknown, calls = {}) {
    const seen = new Set<string>();
    const waited: string[] = [];
    const getService = ({ serviceName }: any) => {
      if (seen.has(serviceName)) waited.push(serviceName.replace(/-0a1b2c3$/, ""));
      const count = seen.has(serviceName) ? 1 : 0;
      seen.add(serviceName);
      return state(count, count);
    };
    const outputs = { "aws:ecs/taskDefinition:TaskDefinition": () => ({ arn: REVISION }) };
    const { warnings } = await deploy(program, { outputs, calls: { [GET_SERVICE]: getService, ...calls } });
    return { waited, warnings };
  }
  const sized = (min: number) => ({ instanceTypes: ["m7i.large"], min });

  it("is waited for in each service that has a pool with min > 0", async () => {
    const pools = { empty: sized(0), gpu: sized(1), batch: sized(0), skipped: sized(1) };
    const daemon = { ...agent, pools: { gpu: {}, batch: {}, skipped: { skip: "no licence" } } };
    assert.deepEqual((await awaited(() => cluster({ pools, daemons: [daemon] }))).waited, ["apps-agent-pool-gpu"]);
    assert.deepEqual((await awaited(() => cluster({ pools, daemons: [agent] }))).waited, ["apps-agent"]);
    const alone = () => new ManagedDaemon("agent", { daemon: agent, cluster: withPool({}) });
    assert.deepEqual((await awaited(alone)).waited, ["agent"]);
  });

  it("is not waited for where no host need ever match", async () => {
    const service = { args: { placementConstraints: [{ type: "memberOf", expression: "attribute:a exists" }] } };
    const program = () => {
      const transform = { autoScalingGroup: { args: { minSize: 0 } } };
      const emptied = cluster({ pools: { general: { ...sized(1), transform } } }, "emptied");
      new ManagedDaemon("overridden", { daemon: agent, cluster: emptied });
      new ManagedDaemon("constrained", { daemon: agent, cluster: withPool({}), transform: { service } });
      new ManagedDaemon("legacy", { daemon: agent, cluster: { arn: CLUSTER_ARN } });
    };
    assert.deepEqual((await awaited(program)).waited, []);
  });

  it("is waited for through a ref if EC2 has hosts in the pool, and says once if it may not ask", async () => {
    const ref = await resolved((await deploy(() => withPool({}))).result.ref);
    assert.equal("min" in ref.pools.general, false);
    const through = (answer: (args: any) => object) =>
      awaited(() => new ManagedDaemon("agent", { daemon: agent, cluster: ref }), { [GET_INSTANCES]: answer });
    const inPool = ({ filters }: any) => ({ ids: filters[0].values[0] === "apps-general-id" ? ["i-1"] : [] });
    assert.deepEqual(await through(inPool), { waited: ["agent"], warnings: [] });
    assert.deepEqual(await through(() => ({ ids: [] })), { waited: [], warnings: [] });
    const refused = await through(() => assert.fail("UnauthorizedOperation"));
    assert.deepEqual([refused.waited, refused.warnings.length], [[], 1]);
    assert.match(refused.warnings[0]!, /Allow ec2:DescribeInstances/);
  });
});
