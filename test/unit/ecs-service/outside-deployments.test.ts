import assert from "node:assert/strict";
import { attempt, resolved } from "../support/deploy";
import { ACCOUNT, service } from "./support";

const LONG_AGO = "2020-01-01T10:00:00Z";
const revision = (number: number) => `arn:aws:ecs:us-east-1:${ACCOUNT}:task-definition/web:${number}`;
const deployment = (number: number, changes = {}) => ({
  id: `ecs-svc/${number}`,
  status: "PRIMARY",
  taskDefinition: revision(number),
  createdAt: LONG_AGO,
  desiredCount: 2,
  runningCount: 2,
  ...changes,
});
const rolledBackTo = (number: number, createdAt = LONG_AGO) => ({
  deployments: [deployment(number)],
  events: [{ createdAt, message: `(service web) rolling back to deployment ecs-svc/${number}.` }],
});
const IGNORED = { transform: { service: { opts: { ignoreChanges: ["taskDefinition"] } } } };

/** Updates a service whose task is revision 2. Each reading is made when ECS is asked, and the last one stays. */
async function up(readings: ((now: string) => object)[], args: object = IGNORED) {
  const getService = () => (readings.length > 1 ? readings.shift() : readings[0])!(new Date().toISOString());
  const run = await attempt(() => service(args), {
    outputs: { "aws:ecs/taskDefinition:TaskDefinition": () => ({ arn: revision(2) }) },
    calls: { "aws:ecs/getService:getService": getService },
  });
  const error = run.errors[0]?.message;
  return { error, warnings: run.warnings, deployed: error ?? (await resolved(run.result.deployedRevision)) };
}

describe("a service whose revisions something else deploys", () => {
  it("gives the revision that runs as deployedRevision", async () => {
    const { deployed, warnings } = await up([() => ({ deployments: [deployment(9)] })]);
    assert.deepEqual([deployed, warnings], [revision(9), []]);
  });

  for (const number of [8, 2]) {
    it(`only warns of another's rollback to revision ${number}`, async () => {
      const { deployed, warnings } = await up([() => rolledBackTo(number)]);
      assert.equal(deployed, revision(number));
      assert.match(warnings.join(), new RegExp(`did not start failed: .* web:${number} is serving`));
    });
  }

  it("does not wait for another's deployment while an earlier one serves", async () => {
    const deployments = [deployment(9, { runningCount: 0 }), deployment(8, { status: "ACTIVE" })];
    const { deployed, warnings } = await up([() => ({ deployments })]);
    assert.equal(deployed, revision(8));
    assert.match(warnings.join(), /is not finished: 0 of 2 tasks are running. web:8 is serving/);
  });

  it("fails if the deployment that it started is rolled back, and never offers Pulumi's revision", async () => {
    const own = (createdAt: string) => ({
      deployments: [
        deployment(8, { id: "ecs-svc/80", createdAt, runningCount: 0 }),
        deployment(8, { status: "ACTIVE" }),
      ],
    });
    for (const readings of [[own, () => rolledBackTo(8)], [(now: string) => rolledBackTo(8, now)]]) {
      const { error = "" } = await up(readings);
      assert.match(error, /the rollout of web:8 failed: ECS rolled the service back to web:8/);
      assert.doesNotMatch(error, /web:2|--task-definition/);
    }
  });

  it("fails while nothing serves", async () => {
    const events = [
      { createdAt: LONG_AGO, message: "(deployment ecs-svc/9) deployment failed: tasks failed to start." },
    ];
    const { error = "" } = await up([() => ({ deployments: [deployment(9, { runningCount: 0 })], events })]);
    assert.match(error, /the rollout of web:9 failed: ECS stopped the deployment/);
  });
});

describe("a service whose revision an override gives", () => {
  const transform = { service: { args: { taskDefinition: revision(5) } } };

  it("gives that one as deployedRevision, whether or not it waits", async () => {
    const runs = () => ({ deployments: [deployment(5)] });
    assert.equal((await up([runs], { transform })).deployed, revision(5));
    assert.equal((await up([runs], { transform, deployment: { wait: false } })).deployed, revision(5));
  });

  it("names that one when it is rolled back", async () => {
    assert.match(
      (await up([() => rolledBackTo(4)], { transform })).error!,
      /of web:5 failed.*--task-definition web:5/s,
    );
  });
});
