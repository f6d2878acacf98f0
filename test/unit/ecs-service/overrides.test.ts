import assert from "node:assert/strict";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { EcsCluster, EcsSchedule, EcsTask, ManagedDaemon } from "../../../components/ecs";
import { attempt, deploy, refusal } from "../support/deploy";
import { cluster, containersOf, deployed, network, refused, service, serviceOf, web } from "./support";

const onService = (args: object) => ({ transform: { service: { args } } });
const onDefinition = (args: object) => ({ transform: { taskDefinition: { args } } });

describe("the check of what is sent", () => {
  it("refuses the same fault as an argument and as an override, each at its own path", async () => {
    const fault = "is 150, but must be from 0 to 100. [deployment-percent]";
    assert.equal(
      await refused({ deployment: { minimumHealthyPercent: 150 } }),
      `EcsService "web": deployment.minimumHealthyPercent: ${fault}`,
    );
    assert.equal(
      await refused(onService({ deploymentMinimumHealthyPercent: 150 })),
      `EcsService "web": transform.service.args.deploymentMinimumHealthyPercent: ${fault}`,
    );
  });

  it("names the argument for a field that an override of its neighbour leaves alone", async () => {
    assert.match(
      await refused({
        subnetIds: ["subnet-a,subnet-b"],
        ...onService({ networkConfiguration: { assignPublicIp: true } }),
      }),
      /"web": subnetIds\[0\]: /,
    );
  });

  it("reads the fields that only an override can set", async () => {
    const canaryConfiguration = { canaryPercent: 10, canaryBakeTimeInMinutes: "2000" };
    assert.match(
      await refused(onService({ deploymentConfiguration: { strategy: "CANARY", canaryConfiguration } })),
      /transform\.service\.args\.deploymentConfiguration\.canaryConfiguration\.canaryBakeTimeInMinutes: is 2000/,
    );
    assert.match(
      await refused(onDefinition({ ephemeralStorage: { sizeInGib: 5 } })),
      /transform\.taskDefinition\.args\.ephemeralStorage\.sizeInGib: is 5/,
    );
    assert.match(
      await refused(onDefinition({ containerDefinitions: JSON.stringify([{ ...web, Privileged: true }]) })),
      /transform\.taskDefinition\.args\.containerDefinitions\[0\]\.privileged: /,
    );
  });

  it("only warns of a key that the provider ignores in an override's container JSON", async () => {
    const { warnings } = await deployed(onDefinition({ containerDefinitions: JSON.stringify([{ ...web, note: 1 }]) }));
    assert.match(warnings.join(), /transform\.taskDefinition\.args\.containerDefinitions\[0\]\.note: is not a known/);
  });

  it("accepts an argument that its override mends, and an override of part of what is not made yet", async () => {
    const serviceConnectConfiguration = { logConfiguration: { options: { "max-buffer-size": "50m" } } };
    const run = await deployed({
      deployment: { maximumPercent: 100 },
      serviceConnect: {},
      ...onService({ deploymentMinimumHealthyPercent: 0, serviceConnectConfiguration }),
    });
    assert.equal(serviceOf(run).serviceConnectConfiguration.logConfiguration.options["max-buffer-size"], "50m");
  });

  it("checks an override's Output before the service is made, though it depends on the service's own task", async () => {
    const withPercent = (percent: number) =>
      attempt(() => {
        const [later, resolve] = pulumi.deferredOutput<number>();
        const { task } = service(onService({ deploymentMinimumHealthyPercent: later }));
        resolve(new aws.sns.Topic("after", { name: task.securityGroup!.id }).arn.apply(() => percent));
      });
    assert.equal(serviceOf(await withPercent(50)).deploymentMinimumHealthyPercent, 50);
    const failed = await withPercent(150);
    assert.match(failed.errors[0]!.message, /transform\.service\.args\.deploymentMinimumHealthyPercent: is 150/);
    assert.deepEqual(failed.all("ecs/service:Service"), []);
  });

  it("takes an empty or zero value as unset in an override, as the provider does, and not in an argument", async () => {
    assert.equal(serviceOf(await deployed(onService({ propagateTags: "" }))).propagateTags, "");
    assert.match(await refused({ pidMode: "" }), /pidMode: "" is not allowed/);
    const containers = [{ ...web, portMappings: [{ name: "http", containerPort: 80 }] }];
    assert.match(
      await refused({ containers, serviceConnect: { ports: { http: { ingressPortOverride: 0 } } } }),
      /serviceConnect\.ports\.http\.ingressPortOverride: is 0/,
    );
  });

  it("finds the faults of a file that rendering would lose", async () => {
    const file = (rest: object) => refused({ taskDefinition: { containerDefinitions: [web], ...rest } });
    assert.match(
      await file({ volumes: [{ name: "a", host: { sourcPath: "/a" } }] }),
      /taskDefinition\.volumes\[0\]\.host\.sourcPath: is not a known field/,
    );
    assert.match(
      await file({ tags: [{ key: "a" }, { key: "a" }] }),
      /taskDefinition\.tags\[1\]\.key: "a" is used twice/,
    );
  });

  it("tells a bad tag once, by its key", async () => {
    assert.match(await refused({ tags: { team: "a!" } }), /^EcsService "web": tags\.team: .*\[service-tags\]$/);
    assert.match(await refused({ tags: { "aws:a": "b" } }), /^EcsService "web": tags\["aws:a"\]: .*reserved/);
    const task = () => new EcsTask("job", { daemons: [], containers: [web], tags: { team: "a!" } });
    assert.match(await refusal(task), /^EcsTask "job": tags\.team: /);
  });

  it("covers a schedule's target", async () => {
    const transform = { schedule: { args: { target: { ecsParameters: { networkConfiguration: { subnets: [] } } } } } };
    assert.match(
      await refusal(
        () => new EcsSchedule("job", { cluster, daemons: [], containers: [web], schedule: "rate(1 day)", transform }),
      ),
      /transform\.schedule\.args\.target\.ecsParameters\.networkConfiguration\.subnets: is empty/,
    );
  });

  describe("for a ManagedDaemon", () => {
    const daemon = { name: "agent", image: "example.com/agent:1" };
    const alone = (args: object) => () =>
      new ManagedDaemon("agent", { daemon, cluster: { arn: cluster.arn }, ...args });

    it("finds a service that ECS would refuse", async () => {
      assert.match(
        await refusal(alone(onService({ orderedPlacementStrategies: [{ type: "random" }] }))),
        /^ManagedDaemon "agent": transform\.service\.args\.orderedPlacementStrategies: .*\[daemon-options\]$/,
      );
      assert.match(
        await refusal(
          alone(onService({ loadBalancers: [{ elbName: "a", containerName: "agnt", containerPort: 80 }] })),
        ),
        /transform\.service\.args\.loadBalancers\[0\]\.containerName: .*Did you mean "agent"/,
      );
    });

    it("finds it among a cluster's own daemons", async () => {
      const pools = { general: { instanceTypes: ["m7i.large"] } };
      const transform = { daemons: { agent: onService({ deploymentMinimumHealthyPercent: 150 }).transform } };
      assert.match(
        await refusal(() => new EcsCluster("apps", { network, pools, daemons: [daemon], transform })),
        /ManagedDaemon "apps-agent" of EcsCluster "apps": transform\.service\.args\.deploymentMinimumHealthyPercent: is 150/,
      );
    });

    it("accepts the settings that the provider does not send for a daemon", async () => {
      const run = await deploy(alone(onService({ deploymentMaximumPercent: 200, desiredCount: 1 })));
      assert.deepEqual([serviceOf(run, "agent").deploymentMaximumPercent, run.warnings], [200, []]);
    });
  });
});

describe("a container that shares a GPU", () => {
  const sharing = (sharingStrategy: unknown) => ({
    runOn: "ec2",
    containers: [{ ...web, resourceRequirements: [{ type: "GPU", sharingStrategy }] }],
    cluster: { ...cluster, pools: {} },
  });

  it("gives its strategy as the API does", async () => {
    const strategy = { nvidiaMps: { memory: 1024, maxComputePercent: 50 } };
    assert.deepEqual(
      containersOf(await deployed(sharing(strategy)))[0].resourceRequirements[0].sharingStrategy,
      strategy,
    );
  });

  it("is told of a strategy in another form", async () => {
    assert.match(await refused(sharing("nvidiaMps")), /sharingStrategy: is "nvidiaMps", but must be an object/);
    assert.match(
      await refused(sharing({ nvidiaMPS: {} })),
      /nvidiaMPS: is not a known field. Did you mean "nvidiaMps"/,
    );
  });
});
