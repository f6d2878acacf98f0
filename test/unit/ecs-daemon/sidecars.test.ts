import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { cluster, containersOf, SECRET_ARN, task, variablesOf, WEB, withPool } from "../ecs-cluster/support";
import { deploy, factsOf, refusal } from "../support/deploy";

const daemon = (ecsFargate?: object, base: object = {}) => ({
  name: "agent",
  image: "example.com/agent:1",
  ...base,
  on: { ecsFargate },
});
const router = (firelens?: object, name = "logs") => daemon({ firelens }, { name, collects: "logs" });
const beside = (daemons: object[], web: object = {}, args: object = {}) =>
  task(cluster({ daemons }), { containers: [{ ...WEB, ...web }], ...args });
const rendered = async (...given: Parameters<typeof beside>) =>
  containersOf(await deploy(() => beside(...given)), "web");

describe("a daemon beside a Fargate task", () => {
  it("starts first, is restarted, counts in the size and is granted its secrets", async () => {
    const settings = { cpu: 256, memory: 1024, secrets: { KEY: { arn: SECRET_ARN } } };
    const deployment = await deploy(() => beside([daemon(undefined, settings)], { cpu: 256, memory: 512 }));
    const { web, agent } = containersOf(deployment, "web");
    assert.deepEqual(web.dependsOn, [{ containerName: "agent", condition: "START" }]);
    assert.deepEqual([agent.essential, agent.restartPolicy], [false, { enabled: true, restartAttemptPeriod: 60 }]);
    const { cpu, memory } = deployment.one("TaskDefinition").inputs;
    assert.deepEqual([cpu, memory], ["512", "2048"]);
    assert.ok(deployment.one("RolePolicy", "web-execution").inputs.policy.includes(SECRET_ARN));
    assert.deepEqual(deployment.result.coverage, [{ daemon: "agent", target: "ecsFargate:web", via: "sidecar" }]);
    assert.deepEqual(factsOf(deployment.one("EcsTask")).sidecars, { agent: "agent" });
  });

  it("shares processes and volumes, and sets variables and mounts on the application", async () => {
    const form = {
      essential: true,
      waitUntil: "healthy",
      healthCheck: { command: ["agent", "health"] },
      shareProcessNamespace: true,
      mounts: { "/run/agent": { volume: "sockets" }, "/logs": { volume: "data", readOnly: true } },
      application: {
        environment: { SERVICE: "{{longshore.service}}", OWN: "agent's", HIDDEN: "agent's" },
        mounts: { "/run/agent/": { volume: "sockets", readOnly: true }, "/data": { volume: "data" } },
      },
    };
    const own = {
      environment: { OWN: "web's" },
      secrets: { HIDDEN: SECRET_ARN },
      mountPoints: [{ sourceVolume: "data", containerPath: "/data" }],
    };
    const deployment = await deploy(() => beside([daemon(form)], own));
    const { web, agent } = containersOf(deployment, "web");
    const mounts = ({ mountPoints }: any) =>
      mountPoints.map((m: any) => `${m.sourceVolume}:${m.containerPath}${m.readOnly ? ":ro" : ""}`);
    assert.deepEqual(variablesOf(web), { OWN: "web's", SERVICE: "web" });
    assert.deepEqual(mounts(web), ["data:/data", "sockets:/run/agent:ro"]);
    assert.deepEqual(mounts(agent), ["data:/logs:ro", "sockets:/run/agent"]);
    assert.deepEqual([web.dependsOn[0].condition, agent.essential], ["HEALTHY", true]);
    const { pidMode, volumes } = deployment.one("TaskDefinition").inputs;
    assert.deepEqual([pidMode, volumes.map(({ name }: any) => name)], ["task", ["data", "sockets"]]);
  });

  it("adds to variables that are one Output", async () => {
    const agent = daemon({ application: { environment: { A: "agent's", B: "agent's" } } });
    const { web } = await rendered([agent], { environment: pulumi.output({ A: "web's" }) });
    assert.deepEqual(variablesOf(web), { A: "web's", B: "agent's" });
  });

  it("joins its statements to the task role, with a warning", async () => {
    const statements = [{ sid: "Read", actions: ["s3:GetObject"], resources: ["arn:aws:s3:::a/*"] }];
    const deployment = await deploy(() => beside([daemon({ statements }), daemon({ statements }, { name: "b-2" })]));
    const { Statement } = JSON.parse(deployment.one("RolePolicy", "web-task").inputs.policy);
    assert.deepEqual(
      Statement.map(({ Sid }: any) => Sid),
      ["agentRead", "b2Read"],
    );
    assert.match(
      deployment.warnings[0]!,
      /daemons.agent.statements: .*application too: s3:GetObject.*\[sidecar-shares-task-role\]/,
    );
  });

  it("renders the same whatever the order of the daemons, and whether they are the cluster's or the task's", async () => {
    const [a, b] = [daemon({}), router({ options: { Name: "null" } })];
    assert.deepEqual(await rendered([b], {}, { daemons: [a] }), await rendered([a, b]));
  });

  it("is left out with a reason, by the daemon or by the task", async () => {
    const needsHost = daemon(undefined, { name: "scanner", hostPid: true });
    const deployment = await deploy(() =>
      beside([daemon({ skip: "hosts only" }), needsHost], {}, { skipDaemons: { scanner: "a batch job" } }),
    );
    assert.deepEqual(Object.keys(containersOf(deployment, "web")), ["web"]);
    assert.deepEqual(
      deployment.result.coverage.map(({ via, reason }) => [via, reason]),
      [
        ["skipped", "hosts only"],
        ["skipped", "a batch job"],
      ],
    );
  });

  it("that needs a host fails only once there is a Fargate task, and names it", async () => {
    const platform = () => withPool({}, { daemons: [daemon(undefined, { binds: ["/proc"] })] });
    assert.equal((await deploy(() => task(platform(), { runOn: "general" }))).all("TaskDefinition").length, 2);
    assert.match(await refusal(() => task(platform())), /daemons.agent: on ecsFargate:web, there is no host.*binds/);
  });

  const ports = [{ containerPort: 8126, name: "apm" }];
  const sets = (value: string, name: string) => daemon({ application: { environment: { A: value } } }, { name });
  const refused: [string, Parameters<typeof beside>, RegExp][] = [
    [
      "a container of its name",
      [[daemon()], { name: "agent" }],
      /daemons.agent.name: .*another container called "agent"/,
    ],
    [
      "two daemons that ECS would call the same",
      [[daemon({}, { name: "a.b" }), daemon({}, { name: "a-b" })]],
      /another container called "a-b"/,
    ],
    ["its port", [[daemon({ ports })], { portMappings: [{ containerPort: 8126 }] }], /"web" listens on 8126\/tcp too/],
    [
      "its port within a range",
      [[daemon({ ports })], { portMappings: [{ containerPortRange: "8000-9000" }] }],
      /8126\/tcp/,
    ],
    [
      "its port's name",
      [[daemon({ ports })], { portMappings: [{ containerPort: 80, name: "apm" }] }],
      /a port called "apm"/,
    ],
    [
      "another volume at its path",
      [
        [daemon({ application: { mounts: { "/s": { volume: "s" } } } })],
        { mountPoints: [{ sourceVolume: "t", containerPath: "/s/" }] },
      ],
      /"web" mounts another volume there/,
    ],
    [
      "two values for one variable",
      [[sets("1", "a"), sets("2", "b")]],
      /daemons.b.on.ecsFargate.application.environment.A: .*"a" gives it another value/,
    ],
    [
      "a capability that Fargate lacks",
      [[daemon({ capabilities: { add: ["SYS_PTRACE", "NET_ADMIN"] } })]],
      /only SYS_PTRACE can be added. Remove NET_ADMIN/,
    ],
    ["waiting for health with no check", [[daemon({ waitUntil: "healthy" })]], /Give it a healthCheck/],
    ["a stop timeout that Fargate refuses", [[daemon({ stopTimeout: 300 })]], /daemons.agent.stopTimeout/],
    ["the pool's name", [[daemon({ command: ["{{longshore.pool}}"] })]], /\{\{longshore.pool\}\} has no value/],
    [
      "a Windows task",
      [[daemon()], {}, { runtimePlatform: { operatingSystemFamily: "WINDOWS_SERVER_2022_CORE" } }],
      /runs Windows.*skipDaemons/,
    ],
    [
      "opting out of a misspelt daemon",
      [[daemon()], {}, { skipDaemons: { agnet: "x" } }],
      /skipDaemons.agnet: .*Did you mean "agent"/,
    ],
    ["opting out with no reason", [[daemon()], {}, { skipDaemons: { agent: " " } }], /skipDaemons.agent/],
    ["a daemon that the cluster has too", [[daemon()], {}, { daemons: [daemon()] }], /a daemon of the cluster already/],
    ["the EBS CSI daemon", [[], {}, { daemons: [daemon({}, { name: "ebs-csi-driver" })] }], /type: "ebs"/],
  ];
  for (const [what, given, message] of refused) {
    it(`fails in preview for ${what}`, async () => assert.match(await refusal(() => beside(...given)), message));
  }
});

describe("a log router beside a Fargate task", () => {
  const datadog = router({
    options: { Name: "datadog", dd_service: "{{longshore.service}}" },
    secretOptions: { apikey: SECRET_ARN },
  });
  const logsOf = async (logConfiguration: object) =>
    (await rendered([datadog], { logConfiguration })).web.logConfiguration;
  const secretOptions = [{ name: "apikey", valueFrom: SECRET_ARN }];

  it("takes the application's logs, and writes its own to CloudWatch", async () => {
    const deployment = await deploy(() => beside([datadog]));
    const { web, logs } = containersOf(deployment, "web");
    assert.deepEqual(web.logConfiguration, {
      logDriver: "awsfirelens",
      options: { Name: "datadog", dd_service: "web" },
      secretOptions,
    });
    assert.deepEqual(
      [logs.essential, logs.firelensConfiguration, logs.logConfiguration.logDriver],
      [true, { type: "fluentbit" }, "awslogs"],
    );
    assert.ok(deployment.one("RolePolicy", "web-execution").inputs.policy.includes(SECRET_ARN));
    assert.equal(deployment.result.coverage[0]?.via, "log-router");
  });

  it("includes a config file", async () => {
    const { logs, web } = await rendered([
      router({ type: "fluentd", configFile: "/conf/extra.conf", metadata: false }),
    ]);
    assert.deepEqual(logs.firelensConfiguration, {
      type: "fluentd",
      options: {
        "config-file-type": "file",
        "config-file-value": "/conf/extra.conf",
        "enable-ecs-log-metadata": "false",
      },
    });
    assert.deepEqual(web.logConfiguration, { logDriver: "awsfirelens" });
  });

  it("lets a container change options, and keeps the API key from another output", async () => {
    const changed = await logsOf({ logDriver: "awsfirelens", options: { DD_SERVICE: "shop" } });
    assert.deepEqual(changed, {
      logDriver: "awsfirelens",
      options: { Name: "datadog", DD_SERVICE: "shop" },
      secretOptions,
    });
    const elsewhere = { logDriver: "awsfirelens", options: { Name: "http" } };
    assert.deepEqual(await logsOf(elsewhere), elsewhere);
  });

  const refused: [string, Parameters<typeof beside>, RegExp][] = [
    ["two routers", [[datadog, router({}, "more")]], /daemons.more.collects: .*one log router, and "logs" is it/],
    [
      "a router of the task's own",
      [[datadog], { firelensConfiguration: { type: "fluentbit" } }],
      /containers\[0\].firelensConfiguration: .*second log router/,
    ],
    [
      "another driver",
      [[datadog], { logConfiguration: { logDriver: "awslogs" } }],
      /containers\[0\].logConfiguration.logDriver: "awslogs" keeps these logs.*skipDaemons/,
    ],
    ["no output", [[router()]], /would go nowhere/],
    ["the router's port", [[datadog], { portMappings: [{ containerPort: 24224 }] }], /24224\/tcp/],
    [
      "an option that is also a secret",
      [[router({ options: { a: "1" }, secretOptions: { a: SECRET_ARN } })]],
      /secretOptions.a: .*same name is in options/,
    ],
    ["FireLens settings on a daemon that collects nothing", [[daemon({ firelens: {} })]], /collects: "logs"/],
  ];
  for (const [what, given, message] of refused) {
    it(`fails in preview for ${what}`, async () => assert.match(await refusal(() => beside(...given)), message));
  }
});
