import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { EcsService } from "../../../components/ecs";
import { needOf } from "../../../components/ecs/placement/needs";
import { deploy, refusal, resolved } from "../support/deploy";
import { CLUSTER_ARN, cluster, containersOf, network, task, WEB, withPool } from "./support";

const agent = { name: "agent", image: "example.com/agent:1", cpu: 256, memory: 512 };
const listening = { ...agent, hostNetwork: true, ports: [{ containerPort: 9100 }] };

const onPool = (container: object, args: object = {}, pool: object = {}, daemons: object[] = [agent]) =>
  task(withPool(pool, { daemons }), { runOn: "general", containers: [{ ...WEB, ...container }], ...args });

describe("whether a task fits its pool", () => {
  it("passes one that takes all of the CPU that the daemons leave", async () => {
    assert.deepEqual((await deploy(() => onPool({ cpu: 1792, memory: 7000 }))).warnings, []);
  });

  const refused: [string, () => unknown, RegExp][] = [
    [
      "CPU",
      () => onPool({ cpu: 1793 }),
      /needs 1793 CPU units.*"general".*m7i.large has 1792 CPU units free \(2048, less 256 for daemons\).*\[task-fits-pool\]/,
    ],
    [
      "memory",
      () => onPool({ memory: pulumi.output(7600) }),
      /7600 MiB.*has 7516 MiB free \(8192, less 164 for the system and 512 for daemons\)/,
    ],
    ["memory that the agent keeps", () => onPool({ memory: 7000 }, {}, { reservedMemory: 1000 }), /has 6516 MiB free/],
    ["the whole task's size", () => onPool({}, { cpu: 4096, memory: 1024 }), /needs 4096 CPU units, 1024 MiB/],
    [
      "GPUs",
      () => onPool({ resourceRequirements: [{ type: "GPU", value: "2" }] }, {}, { instanceTypes: ["g5.xlarge"] }),
      /2 GPUs.*g5.xlarge has 1 GPUs/,
    ],
    ["architecture", () => onPool({}, { runtimePlatform: { cpuArchitecture: "ARM64" } }), /arm64.*m7i.large is x86_64/],
    [
      "a host port of a daemon's",
      () =>
        onPool({ portMappings: [{ containerPort: 80, hostPort: 9100 }] }, { networkMode: "bridge" }, {}, [listening]),
      /9100\/tcp is held by the daemon "agent".*\[daemon-host-port\]/,
    ],
    ["any pool of the cluster", () => onPool({ cpu: 4000 }, { runOn: "ec2" }), /no host of the cluster "apps"/],
  ];
  for (const [what, program, message] of refused) {
    it(`fails in preview for ${what}`, async () => assert.match(await refusal(program), message));
  }

  it("counts a daemon as its pool overrides it", async () => {
    const skipped = { ...agent, pools: { general: { skip: "no room" } } };
    assert.deepEqual((await deploy(() => onPool({ cpu: 2048 }, {}, {}, [skipped]))).warnings, []);
    const larger = { ...agent, pools: { general: { cpu: 1024 } } };
    assert.match(await refusal(() => onPool({ cpu: 1025 }, {}, {}, [larger])), /less 1024 for daemons/);
  });

  it("warns when only some types hold it, or when it is a near thing", async () => {
    const some = await deploy(() => onPool({ memory: 6000 }, {}, { instanceTypes: ["m7i.large", "t3.medium"] }));
    assert.match(some.warnings.join(), /may not scale out for it: t3.medium has.*\[task-fits-every-type\]/);
    assert.match((await deploy(() => onPool({ memory: 7400 }))).warnings.join(), /task-fits-every-type/);
  });

  it("lets a task for any host take the one pool that fits, and an awsvpc task a daemon's port", async () => {
    const pools = { small: { instanceTypes: ["t3.micro"] }, large: { instanceTypes: ["m7i.xlarge"] } };
    const containers = [{ ...WEB, memory: 9000, portMappings: [{ containerPort: 9100 }] }];
    const deployment = await deploy(() => task(cluster({ pools, daemons: [listening] }), { runOn: "ec2", containers }));
    assert.deepEqual(deployment.warnings, []);
  });

  it("leaves logs in files for the pool's log daemon, and warns of those that it cannot see", async () => {
    const collector = { ...agent, collects: "logs" };
    const logging = async (container: object, args: object = {}, daemon: object = collector) => {
      const run = await deploy(() => onPool(container, args, {}, [daemon]));
      return [containersOf(run, "web").web.logConfiguration.logDriver, run.warnings.join()];
    };
    const direct = { logConfiguration: { logDriver: "awslogs" } };
    assert.deepEqual(await logging({}), ["json-file", ""]);
    assert.deepEqual(await logging({}, {}, { ...collector, pools: { general: { skip: "no" } } }), ["awslogs", ""]);
    assert.deepEqual(await logging(direct, {}, { ...collector, binds: ["/var/run/docker.sock"] }), ["awslogs", ""]);
    for (const args of [{ logs: { retentionDays: 7 } }, { transform: { containers: { web: direct } } }]) {
      assert.match(
        (await logging({}, args)).join(),
        /^awslogs,.*"web" go straight to CloudWatch.*\[logs-bypass-daemon\]/,
      );
    }
  });

  it("refuses what Bottlerocket lacks, also through a ref", async () => {
    const { ref } = (await deploy(() => withPool({ os: "bottlerocket" }, { serviceConnect: true }))).result;
    const args = {
      cluster: await resolved(ref),
      containers: [
        { ...WEB, mountPoints: ["a", "b"].map((name) => ({ sourceVolume: name, containerPath: `/${name}` })) },
      ],
      volumes: { a: { type: "ebs", sizeInGiB: 1 }, b: { type: "efs", fileSystemId: "fs-01234567" } },
      serviceConnect: {},
    } as const;
    assert.match(
      await refusal(() => new EcsService("web", { ...args, runOn: "general" })),
      /runOn: .*Service Connect, or the EBS volume "a", or TLS for the EFS volume "b".*\[ecs-bottlerocket-feature\]/,
    );
    await deploy(() => new EcsService("web", args));
  });

  it("can be waived", async () => {
    const waivers = [{ rule: "task-fits-pool", reason: "larger hosts come with the next release" }];
    assert.equal((await deploy(() => onPool({ cpu: 4096 }, { waivers }))).all("TaskDefinition").length, 2);
  });

  it("is checked on an existing cluster that states its types, and not otherwise", async () => {
    const on = (pool: object) => () =>
      task(
        { arn: CLUSTER_ARN, network, pools: { old: { capacityProvider: "old", ...pool } } },
        { runOn: "old", daemons: [], containers: [{ ...WEB, memory: 2048 }] },
      );
    assert.match(await refusal(on({ instanceTypes: ["t3.micro"] })), /t3.micro has 1003 MiB free/);
    assert.equal((await deploy(on({}))).all("TaskDefinition").length, 1);
  });

  it("counts a reservation rather than a limit, as the scheduler does", () => {
    const need = needOf({
      cpu: "1 vCPU",
      containerDefinitions: [{ memory: 9000, memoryReservation: 100 }, { memory: 50 }],
    });
    assert.deepEqual([need.cpu, need.memory], [1024, 150]);
  });
});

describe("whether daemons fit a pool", () => {
  it("fails when its smallest type cannot hold them together", async () => {
    const daemons = [agent, { ...agent, name: "second" }];
    const message = await refusal(() => withPool({ instanceTypes: ["m7i.large", "t3.micro"] }, { daemons }));
    assert.match(
      message,
      /pools.general: its daemons \(agent, second\) need 512 CPU units, 1024 MiB, but t3.micro has 1003 MiB.*\[daemons-fit-pool\]/,
    );
  });

  it("fails when two want one host port, but not for two protocols", async () => {
    const second = (protocol: string) => ({
      ...agent,
      name: "second",
      ports: [{ containerPort: 1, hostPort: 9100, protocol }],
    });
    assert.match(
      await refusal(() => withPool({}, { daemons: [listening, second("tcp")] })),
      /daemons.second.ports: .*9100\/tcp/,
    );
    assert.equal((await deploy(() => withPool({}, { daemons: [listening, second("udp")] }))).all("Service").length, 2);
  });
});
