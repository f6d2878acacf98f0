import assert from "node:assert/strict";
import * as http from "node:http";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { rolloutStatus, watchRollout } from "../../../components/ecs/rollout/status";
import { explainStoppedTasks } from "../../../components/ecs/rollout/stopped-tasks";
import { attempt, deploy, resolved } from "../support/deploy";
import { ACCOUNT, cluster, service, web } from "./support";

const revision = (number: number) => `arn:aws:ecs:us-east-1:${ACCOUNT}:task-definition/web:${number}`;
const deployment = (number: number, changes = {}) => ({
  id: `ecs-svc/${number}`,
  status: "PRIMARY",
  taskDefinition: revision(number),
  createdAt: "2030-01-01T10:00:00Z",
  desiredCount: 2,
  runningCount: 2,
  ...changes,
});
const events = (...messages: string[]) =>
  messages.map((message) => ({ createdAt: "2030-01-01T10:05:00Z", message: `(service web) ${message}` }));
const rolledBack = { deployments: [deployment(1)], events: events("rolling back to deployment ecs-svc/1.") };

describe("the status of a rollout", () => {
  const started = "has started 2 tasks: (task a) (task b).";
  const cases: [string, any[], any[], string][] = [
    ["the new revision alone and steady", [deployment(2)], events("has reached a steady state.", started), "done"],
    ["a service of no tasks", [deployment(2, { desiredCount: 0, runningCount: 0 })], [], "done"],
    [
      "a finished rollout that is scaling out",
      [deployment(2, { desiredCount: 9 })],
      events("(deployment ecs-svc/2) deployment completed."),
      "done",
    ],
    [
      "an earlier rollout's failure",
      [deployment(2)],
      events("rolling back to deployment ecs-svc/21.", "(deployment ecs-svc/20) deployment failed: x."),
      "done",
    ],
    ["a steady state that the events no longer hold", [deployment(2)], events(...Array(100).fill(started)), "done"],
    ["too few tasks", [deployment(2, { runningCount: 1 })], [], "pending"],
    ["old tasks that remain", [deployment(2), deployment(1, { status: "ACTIVE" })], [], "pending"],
    ["tasks that run but are not healthy yet", [deployment(2)], events(started), "pending"],
    ["no deployment", [], [], "pending"],
    ["the old revision", [deployment(1)], [], "superseded"],
    ["a rollback", rolledBack.deployments, rolledBack.events, "failed"],
    [
      "a rollback to the same revision",
      [deployment(2)],
      events("(deployment ecs-svc/2) deployment completed.", "rolling back to deployment ecs-svc/2."),
      "failed",
    ],
    [
      "a failure with nothing to return to",
      [deployment(2, { runningCount: 0 })],
      events("(deployment ecs-svc/2) deployment failed: tasks failed to start."),
      "failed",
    ],
  ];
  for (const [what, deployments, said, outcome] of cases) {
    it(`is ${outcome} for ${what}`, () =>
      assert.equal(rolloutStatus({ deployments, events: said }, revision(2)).outcome, outcome));
  }

  async function watch(states: any[], timeoutSeconds = 60) {
    const pauses: number[] = [];
    const clock = {
      now: () => pauses.reduce((a, b) => a + b, 0),
      sleep: async (pause: number) => void pauses.push(pause),
    };
    const failure = await watchRollout(
      async () => states[Math.min(pauses.length, states.length - 1)],
      revision(2),
      timeoutSeconds,
      { clock },
    );
    return { reason: failure?.reason, pauses };
  }
  const [old, slow, done] = [deployment(1), deployment(2, { runningCount: 0 }), deployment(2)].map((one) => ({
    deployments: [one],
  }));

  it("waits for a first deployment that has not been given the service's count yet", async () => {
    const fresh = { desiredCount: 2, deployments: [deployment(2, { desiredCount: 0, runningCount: 0 })] };
    assert.match((await watch([fresh], 5)).reason!, /0 of 2 tasks are running/);
  });

  it("waits while ECS watches the alarms of a steady service", async () => {
    const steady = ["has reached a steady state.", started];
    const outcome = (...said: string[]) =>
      rolloutStatus({ deployments: [deployment(2)], events: events(...said) }, revision(2), true).outcome;
    assert.equal(outcome(...steady), "pending");
    assert.equal(outcome("(deployment ecs-svc/2) deployment completed.", ...steady), "done");
  });

  it("waits out a stale read, but not a lasting one", async () => {
    assert.equal((await watch([old, old, slow, done])).reason, undefined);
    assert.match((await watch([slow, old])).reason!, /the service is on web:1/);
  });

  it("does not wait for a service that has been deleted", async () => {
    const { reason, pauses } = await watch([{ status: "INACTIVE", deployments: [] }]);
    assert.deepEqual([reason?.includes("has been deleted"), pauses], [true, []]);
  });

  it("backs off, and times out on time", async () => {
    assert.deepEqual(await watch([slow], 30), {
      reason: "it timed out after 30 s: 0 of 2 tasks are running",
      pauses: [1000, 2000, 4000, 8000, 10_000, 5000],
    });
  });
});

describe("the diagnosis of a failed rollout", () => {
  const rollout = {
    clusterArn: cluster.arn,
    serviceName: "web",
    taskDefinitionArn: revision(2),
    redact: (text) => text.replaceAll("hunter2", "[secret]"),
  };
  const task = (id: number, changes = {}) => ({
    taskArn: `arn:aws:ecs:us-east-1:${ACCOUNT}:task/apps/t${id}`,
    taskDefinitionArn: revision(2),
    stoppedAt: new Date(id * 1000),
    stoppedReason: "Essential container in task exited",
    containers: [
      { name: "web", exitCode: 137, reason: "OutOfMemoryError" },
      { name: "agent", exitCode: 0 },
    ],
    ...changes,
  });
  const options = { "awslogs-group": "group", "awslogs-stream-prefix": "p", "awslogs-region": "eu-west-1" };
  const containerDefinitions = [
    { name: "web", logConfiguration: { logDriver: "awslogs", options } },
    { name: "agent", logConfiguration: { logDriver: "awsfirelens" } },
  ];

  /** Clients over these tasks, and these pages of a log from the newest back. They refuse what AWS would. */
  function clients(tasks: any[], pages: string[][] = [], account = ACCOUNT) {
    const asked: any[] = [];
    return {
      asked,
      sts: () => ({ getCallerIdentity: async () => ({ Account: account }) }),
      ecs: () => ({
        listTasks: async ({ nextToken = "0", maxResults }) => {
          asked.push("list");
          assert.ok(maxResults <= 100);
          const end = Number(nextToken) + maxResults;
          return {
            taskArns: tasks.slice(Number(nextToken), end).map(({ taskArn }) => taskArn),
            nextToken: end < tasks.length ? String(end) : undefined,
          };
        },
        describeTasks: async (request) => {
          assert.ok(request.tasks.length > 0 && request.tasks.length <= 100);
          return { tasks: tasks.filter(({ taskArn }) => request.tasks.includes(taskArn)) };
        },
        describeTaskDefinition: async () => ({ taskDefinition: { containerDefinitions } }),
      }),
      logs: (region) => ({
        getLogEvents: async ({ nextToken = "0", logStreamName }) => {
          asked.push(`${region} ${logStreamName}`);
          const page = pages[Number(nextToken)];
          return {
            events: (page ?? []).map((message) => ({ message })),
            nextBackwardToken: page ? String(Number(nextToken) + 1) : nextToken,
          };
        },
      }),
    } as any;
  }

  it("tells each kind of failure once, with the newest task's last lines", async () => {
    const tasks = [...Array.from({ length: 250 }, (_, id) => task(id)), task(999, { taskDefinitionArn: revision(1) })];
    const aws = clients(tasks, [[], ["key hunter2\u001b[0m\n"], ["starting"]]);
    assert.deepEqual(await explainStoppedTasks(rollout, aws), [
      "Task t249 (and 249 like it) stopped: Essential container in task exited",
      '  Container "web" exited with code 137: OutOfMemoryError',
      "    | starting",
      "    | key [secret] [0m",
    ]);
    assert.equal(aws.asked.at(-1), "eu-west-1 p/web/t249");
  });

  it("shows every container of a task that was stopped from outside", async () => {
    const stopped = task(1, {
      stoppedReason: "Task failed ELB health checks",
      containers: [{ name: "web" }, { name: "agent", exitCode: 0 }],
    });
    assert.deepEqual((await explainStoppedTasks(rollout, clients([stopped]))).slice(1), [
      '  Container "agent" exited with code 0',
      "    Its logs were not read: they go to awsfirelens, not to CloudWatch Logs",
      '  Container "web" has no exit code',
      "    It logged nothing.",
    ]);
  });

  it("stays short, and says when there is nothing to show", async () => {
    const varied = Array.from({ length: 8 }, (_, id) => task(id, { stoppedReason: `reason ${id}`, containers: [] }));
    assert.equal(
      (await explainStoppedTasks(rollout, clients(varied))).at(-1),
      "3 more kinds of failure are not shown.",
    );
    assert.match((await explainStoppedTasks(rollout, clients([])))[0]!, /no stopped task/);
  });

  it("reads nothing with another account's credentials, or none, and says so", async () => {
    const other = clients([task(1)], [], "999999999999");
    assert.match(
      (await explainStoppedTasks(rollout, other)).join(),
      /not fetched: the ambient AWS credentials are for account 999999999999/,
    );
    assert.deepEqual(other.asked, []);
    const none = {
      ...other,
      sts: () => ({ getCallerIdentity: () => Promise.reject(new Error("Could not load credentials")) }),
    };
    assert.match((await explainStoppedTasks(rollout, none)).join(), /not fetched.*Could not load credentials/);
  });
});

describe("a service's rollout", () => {
  const GET_SERVICE = "aws:ecs/getService:getService";
  const outputs = { "aws:ecs/taskDefinition:TaskDefinition": () => ({ arn: revision(2) }) };
  const reporting = (state: object, more = {}) => ({ outputs, calls: { [GET_SERVICE]: () => state }, ...more });
  const reads = (run: any) => run.calls.filter(({ token }) => token === GET_SERVICE);

  it("is read through the component's own provider", async () => {
    const program = () => service({}, "web", { providers: [new aws.Provider("own", { region: "us-east-1" })] });
    const run = await deploy(program, reporting({ deployments: [deployment(2)] }));
    assert.equal(await resolved(run.result.deployedRevision), revision(2));
    assert.deepEqual(
      reads(run).map(({ args, provider }) => [args.serviceName, provider.includes("::own::")]),
      [["web-0a1b2c3", true]],
    );
  });

  it("is not read in a preview, or when the user does not wait", async () => {
    assert.deepEqual(
      reads(await deploy(() => service({ serviceName: "web" }), reporting(rolledBack, { preview: true }))),
      [],
    );
    assert.deepEqual(reads(await deploy(() => service({ deployment: { wait: false } }), reporting(rolledBack))), []);
  });

  it("accepts another revision if the user ignores changes of it", async () => {
    const transform = { service: { opts: { ignoreChanges: ["taskDefinition"] } } };
    assert.equal(
      reads(await deploy(() => service({ transform }), reporting({ deployments: [deployment(9)] }))).length,
      1,
    );
  });

  it("fails the update if it cannot be read", async () => {
    const denied = Object.assign(new Error(), { details: "AccessDeniedException" });
    const calls = { [GET_SERVICE]: () => assert.fail(denied) };
    const { errors } = await attempt(() => service(), { calls });
    assert.ok(
      errors.some(({ message }) => /^EcsService "web": its rollout could not be read: .*AccessDenied/s.test(message)),
    );
  });

  it("fails the update on a rollback, with the events and no secret", async function () {
    this.timeout(20_000);
    const identity =
      "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>999999999999</Account></GetCallerIdentityResult></GetCallerIdentityResponse>";
    const sts = http.createServer((_, response) => response.setHeader("connection", "close").end(identity));
    await new Promise<void>((resolve) => sts.listen(0, "127.0.0.1", resolve));
    const environment = process.env;
    const endpoint = `http://127.0.0.1:${(sts.address() as any).port}`;
    process.env = {
      ...environment,
      AWS_ENDPOINT_URL: endpoint,
      AWS_ENDPOINT_URL_STS: endpoint,
      AWS_ACCESS_KEY_ID: "a",
      AWS_SECRET_ACCESS_KEY: "b",
    };
    try {
      const state = { ...rolledBack, events: [...rolledBack.events, ...events("saw hunter2")] };
      const containers = () => [{ ...web, environment: { KEY: pulumi.secret("hunter2") } }];
      const [error] = (await attempt(() => service({ containers: containers() }), reporting(state))).errors;
      assert.ok(pulumi.RunError.isInstance(error));
      assert.match(
        error.message,
        /^EcsService "web": the rollout of web:2 failed: ECS rolled the service back to web:1\./,
      );
      assert.match(error.message, /credentials are for account 999999999999[\s\S]*saw \[secret\]/);
    } finally {
      process.env = environment;
      sts.close();
    }
  });
});
