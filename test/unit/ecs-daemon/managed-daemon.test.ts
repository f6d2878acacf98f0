import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { ManagedDaemon } from "../../../components/ecs/daemon/managed-daemon";
import { CLUSTER_ARN, cluster, containersOf, SECRET_ARN, task, variablesOf, withPool } from "../ecs-cluster/support";
import { attempt, type Deployment, deploy, refusal } from "../support/deploy";

const agent = { name: "agent", image: "example.com/agent:1" };

const alone = (settings: object = {}, hosts: object = {}, args: object = {}) =>
  new ManagedDaemon("agent", { daemon: { ...agent, ...settings }, cluster: { arn: CLUSTER_ARN, ...hosts }, ...args });

const expressions = (deployment: Deployment) =>
  Object.fromEntries(
    deployment.all("Service").map(({ name, inputs }) => [name, inputs.placementConstraints?.[0].expression]),
  );

describe("ManagedDaemon", () => {
  it("is a DAEMON service that ECS takes, on every host of a cluster that Longshore did not create", async () => {
    const deployment = await deploy(() => alone());
    const { inputs } = deployment.one("Service");
    assert.deepEqual([inputs.cluster, inputs.schedulingStrategy, inputs.launchType], [CLUSTER_ARN, "DAEMON", "EC2"]);
    assert.deepEqual(expressions(deployment), { agent: undefined });
    assert.deepEqual(deployment.result.coverage, [
      { daemon: "agent", target: "ecsEc2:legacy/*", via: "daemon-service" },
    ]);
    assert.deepEqual(deployment.warnings, []);
  });

  it("renders every setting, with the communication and log mounts last", async () => {
    const deployment = await deploy(() =>
      alone(
        {
          name: "node.agent",
          entryPoint: ["/agent"],
          command: ["--in", "{{longshore.cluster}}/{{longshore.region}}"],
          workingDirectory: "/work",
          user: "0:0",
          tty: true,
          environment: { A: pulumi.output("1") },
          secrets: { KEY: { arn: SECRET_ARN, value: "unused" } },
          labels: { team: "a" },
          binds: ["/:/host:ro,rprivate", "/a/b", "/a-b", "/a/b:/again"],
          ports: [{ containerPort: 8125, protocol: "udp", name: "statsd" }],
          privileged: true,
          capabilities: { add: ["cap_net_admin"], drop: ["MKNOD"] },
          hostNetwork: true,
          hostPid: true,
          readOnlyRootFilesystem: true,
          healthCheck: { command: "agent health", retries: 0 },
          cpu: 64,
          memory: 256,
          memoryReservation: 100,
          stopTimeout: 300,
          statements: [{ actions: ["s3:GetObject"], resources: ["arn:aws:s3:::config/*"] }],
          on: {
            ecsEc2: {
              logPath: "/var/log/",
              registryCredentialsArn: SECRET_ARN,
              dockerSecurityOptions: ["no-new-privileges"],
            },
          },
        },
        {},
        { logRetentionDays: 7 },
      ),
    );
    const { logConfiguration, ...container } = containersOf(deployment, "agent")["node-agent"];
    const mount = (sourceVolume: string, containerPath: string, readOnly = false) => ({
      sourceVolume,
      containerPath,
      readOnly,
    });
    assert.deepEqual(container, {
      name: "node-agent",
      image: agent.image,
      essential: true,
      repositoryCredentials: { credentialsParameter: SECRET_ARN },
      entryPoint: ["/agent"],
      command: ["--in", "legacy/us-east-1"],
      workingDirectory: "/work",
      user: "0:0",
      pseudoTerminal: true,
      environment: [{ name: "A", value: "1" }],
      secrets: [{ name: "KEY", valueFrom: SECRET_ARN }],
      dockerLabels: { team: "a" },
      dockerSecurityOptions: ["no-new-privileges"],
      portMappings: [{ containerPort: 8125, hostPort: 8125, protocol: "udp", name: "statsd" }],
      privileged: true,
      linuxParameters: { capabilities: { add: ["NET_ADMIN"], drop: ["MKNOD"] } },
      readonlyRootFilesystem: true,
      healthCheck: { command: ["CMD-SHELL", "agent health"], interval: 30, timeout: 5, startPeriod: 0 },
      cpu: 64,
      memory: 256,
      memoryReservation: 100,
      stopTimeout: 300,
      mountPoints: [
        mount("host-root", "/host", true),
        mount("host-a-b", "/a/b"),
        mount("host-a-b-2", "/a-b"),
        mount("host-a-b", "/again"),
        mount("agentCommunicationMount", "/longshore/run"),
        mount("applicationLogMount", "/var/log"),
      ],
    });
    const { networkMode, pidMode, volumes } = deployment.one("TaskDefinition").inputs;
    assert.deepEqual([networkMode, pidMode], ["host", "host"]);
    assert.deepEqual(Object.fromEntries(volumes.map(({ name, hostPath }: any) => [name, hostPath])), {
      "host-root": "/",
      "host-a-b": "/a/b",
      "host-a-b-2": "/a-b",
      agentCommunicationMount: "/var/run/ecs/node.agent",
      applicationLogMount: "/var/log/ecs/daemons/node.agent",
    });
    assert.equal(logConfiguration.logDriver, "awslogs");
    assert.equal(deployment.one("LogGroup").inputs.retentionInDays, 7);
    assert.match(deployment.one("RolePolicy", "agent-task").inputs.policy, /s3:GetObject/);
    assert.ok(deployment.one("RolePolicy", "agent-execution").inputs.policy.includes(SECRET_ARN));
  });

  it("divides another cluster's hosts by the attribute that it is told", async () => {
    const pools = { "g5.xlarge": { cpu: 1 }, "t3.micro": { skip: "too small" } };
    const deployment = await deploy(() => alone({ pools }, { poolAttribute: "ecs.instance-type" }));
    assert.deepEqual(expressions(deployment), {
      agent: "attribute:ecs.instance-type !exists or attribute:ecs.instance-type !in [g5.xlarge, t3.micro]",
      "agent-pool-g5.xlarge": "attribute:ecs.instance-type == g5.xlarge",
    });
    assert.deepEqual(Object.keys(deployment.result.services), ["*", "g5.xlarge"]);
    const [base, own] = ["agent", "agent-pool-g5.xlarge"].map((name) => deployment.one("Service", name));
    assert.ok(own!.dependencies.includes(base!.urn));
  });

  it("gives each pool a service when a value names the pool", async () => {
    const pools = { a: { instanceTypes: ["t3.medium"] }, b: { instanceTypes: ["t3.medium"] } };
    const deployment = await deploy(() =>
      cluster({ pools, daemons: [{ ...agent, environment: { POOL: "{{longshore.pool}}" } }] }),
    );
    assert.deepEqual(Object.keys(expressions(deployment)).sort(), ["apps-agent-pool-a", "apps-agent-pool-b"]);
    assert.deepEqual(variablesOf(containersOf(deployment, "apps-agent-pool-b").agent), { POOL: "b" });
  });

  it("joins an EcsCluster, after its capacity", async () => {
    const deployment = await deploy(() => new ManagedDaemon("agent", { daemon: agent, cluster: withPool({}) }));
    assert.ok(deployment.one("Service").dependencies.includes(deployment.one("ClusterCapacityProviders").urn));
    assert.equal(deployment.result.coverage[0]?.target, "ecsEc2:apps/general");
  });

  it("pushes each archive that ECS runs once, for hosts and Fargate tasks alike", async () => {
    const on = { docker: { image: { tar: "docker.tar" } } };
    const daemon = {
      ...agent,
      image: { tar: "agent.tar" },
      on,
      pools: { gpu: { image: { tar: "gpu.tar" } }, absent: { image: { tar: "no.tar" } } },
    };
    const pools = { general: { instanceTypes: ["t3.medium"] }, gpu: { instanceTypes: ["g5.xlarge"] } };
    const pushed = ({ repository }: any) => ({ reference: `${repository}@sha256:${"0".repeat(64)}` });
    const outputs = { "pulumi-nodejs:dynamic/longshore:RegistryTar": pushed };
    const deployment = await deploy(() => task(cluster({ pools, daemons: [daemon] })), { outputs });
    assert.deepEqual(
      deployment
        .all("RegistryTar")
        .map(({ name }) => name)
        .sort(),
      ["apps-daemon-agent", "apps-daemon-agent-gpu"],
    );
    assert.deepEqual(
      ["apps-agent", "web", "apps-agent-pool-gpu"].map(
        (name) => containersOf(deployment, name).agent.image.split("/")[1].split("@")[0],
      ),
      ["apps-daemon-agent", "apps-daemon-agent", "apps-daemon-agent-gpu"],
    );
    assert.match(deployment.one("RolePolicy", "web-execution").inputs.policy, /repository\/apps-daemon-agent"/);
  });

  it("refuses an archive for another processor than a pool's", async () => {
    const outputs = {
      "pulumi-nodejs:dynamic/longshore:RegistryTar": () => ({ reference: "a:1", imagePlatform: "linux/amd64" }),
    };
    const on = (type: string) => () =>
      withPool({ instanceTypes: [type] }, { daemons: [{ ...agent, image: { tar: "a.tar" } }] });
    const refused = await attempt(on("m7g.large"), { outputs });
    assert.match(
      refused.errors.join(),
      /agent.image: its archive is for linux\/amd64.*"general" are arm64.*\[daemon-image-architecture\]/,
    );
    assert.deepEqual(refused.all("Service"), []);
    assert.equal((await deploy(on("m7i.large"), { outputs })).all("Service").length, 1);
  });

  it("does not give all hosts' agents one host name", async () => {
    assert.equal(containersOf(await deploy(() => alone()), "agent").agent.hostname, undefined);
  });

  it("fails an up whose rollout was rolled back, unless told not to wait", async () => {
    const deployments = [{ id: "ecs-svc/1", status: "PRIMARY", taskDefinition: "old:1" }];
    const rolledBack = () => ({ deployments, events: [{ message: "rolling back to deployment ecs-svc/1." }] });
    const options = { calls: { "aws:ecs/getService:getService": rolledBack } };
    assert.match((await attempt(() => alone(), options)).errors.join(), /ManagedDaemon "agent": the rollout .* failed/);
    assert.deepEqual((await attempt(() => alone({}, {}, { deployment: { wait: false } }), options)).errors, []);
  });

  const ebs = { name: "ebs-csi-driver", image: "a:1" };
  const refused: [string, () => unknown, RegExp][] = [
    [
      "mount propagation",
      () => alone({ binds: ["/mnt:/m:ro,rslave"] }),
      /binds: on ecsEc2:legacy\/\*, ECS has no mount mode "rslave".*\["\/mnt:\/m:ro"\]/,
    ],
    ["relabelling", () => alone({ binds: ["/mnt:/m:z,private"] }), /no mount mode "z"/],
    ["a secret with no ARN", () => alone({ secrets: { KEY: { value: "v" } } }), /secrets.KEY: .*Give arn/],
    ["a bind over its log mount", () => alone({ binds: ["/x:/longshore/log"] }), /two of its mounts.*\/longshore\/log/],
    ["the node's name", () => alone({ command: ["{{longshore.node}}"] }), /\{\{longshore.node\}\} has no value/],
    [
      "the pool's name where pools are not known",
      () => alone({ command: ["{{longshore.pool}}"] }),
      /\{\{longshore.pool\}\} has no value/,
    ],
    [
      "a pool that would change the expression",
      () => alone({ pools: { "a] or b": {} } }),
      /pools\["a\] or b"\]: .*not valid/,
    ],
    [
      "a pool with no image",
      () => alone({ image: undefined, pools: { a: { image: "a:1" } } }),
      /image: on ecsEc2:legacy\/\*/,
    ],
    [
      "a health check that ECS refuses",
      () => alone({ healthCheck: { command: "x", interval: 1 } }),
      /healthCheck.interval/,
    ],
    ["a cluster with no hosts", () => new ManagedDaemon("a", { daemon: agent, cluster: cluster() }), /has no pools/],
    [
      "a second copy",
      () => new ManagedDaemon("a", { daemon: agent, cluster: withPool({}, { daemons: [agent] }) }),
      /each host would run two/,
    ],
    [
      "what the hosts cannot hold",
      () => new ManagedDaemon("a", { daemon: { ...agent, cpu: 4096 }, cluster: withPool({}) }),
      /daemons-fit-pool/,
    ],
    ["the EBS CSI daemon", () => alone(ebs), /cannot run on ECS.*type: "ebs"/],
    ["the EBS CSI daemon on a cluster with no pools", () => cluster({ daemons: [ebs] }), /type: "ebs"/],
    [
      "the relay",
      () => withPool({}, { daemons: [{ ...ebs, name: "instance-service-connect-relay" }] }),
      /^[^\n]*Set serviceConnect/,
    ],
  ];
  for (const [what, program, message] of refused) {
    it(`refuses ${what}`, async () => assert.match(await refusal(program), message));
  }
});
