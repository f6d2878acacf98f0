import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { EcsCluster, EcsService } from "../../../components/ecs";
import { deploy, refusal, resolved } from "../support/deploy";
import {
  cluster,
  containersOf,
  deployed,
  grantsOf,
  network,
  refused,
  rulesOf,
  service,
  serviceOf,
  web,
} from "./support";

const agent = { name: "agent", image: "agent:1", memory: 1024, pools: { batch: { skip: "licensed per host" } } };
const pools = { general: { instanceTypes: ["m7g.large"] }, batch: { instanceTypes: ["t3.medium"] } };
const onOwnCluster =
  (args: any, clusterArgs = {}) =>
  () =>
    new EcsService("web", {
      cluster: new EcsCluster("apps", { network, pools, daemons: [agent], ...clusterArgs }),
      containers: [web],
      ...args,
    });

describe("an ECS service", () => {
  it("rolls with the circuit breaker on", async () => {
    const inputs = serviceOf(await deployed());
    assert.deepEqual(inputs.deploymentCircuitBreaker, { enable: true, rollback: true });
    assert.deepEqual(
      [inputs.deploymentMinimumHealthyPercent, inputs.deploymentMaximumPercent, inputs.desiredCount],
      [100, 200, 1],
    );
    const alarmed = serviceOf(await deployed({ deployment: { circuitBreaker: false, alarmNames: ["errors"] } }));
    assert.deepEqual(alarmed.deploymentCircuitBreaker, { enable: false, rollback: false });
    assert.deepEqual(alarmed.alarms, { enable: true, rollback: true, alarmNames: ["errors"] });
  });

  it("asks for a launch type or a strategy, never both", async () => {
    const capacityOf = async (args: object) => {
      const { launchType, capacityProviderStrategies, forceNewDeployment } = serviceOf(await deployed(args));
      return [launchType, capacityProviderStrategies, forceNewDeployment];
    };
    assert.deepEqual(await capacityOf({}), ["FARGATE", undefined, true]);
    assert.deepEqual(await capacityOf({ runOn: "ec2" }), ["EC2", undefined, true]);
    assert.deepEqual(await capacityOf({ runOn: "general" }), [
      undefined,
      [{ capacityProvider: "general-provider", weight: 1 }],
      true,
    ]);
    assert.deepEqual((await capacityOf({ runOn: "fargate-spot", onDemandBase: 2 }))[1], [
      { capacityProvider: "FARGATE", weight: 0, base: 2 },
      { capacityProvider: "FARGATE_SPOT", weight: 1 },
    ]);
  });

  it("refuses settings that could not take effect", async () => {
    assert.match(await refused({ runOn: "genral" }), /runOn: "genral" is not a pool.*Did you mean "general"/);
    assert.match(await refused({ onDemandBase: 1 }), /onDemandBase: has no effect/);
    assert.match(await refused({ placementStrategy: [{ type: "random" }] }), /"web": placementStrategy/);
    assert.match(await refused({ runOn: "general", platformVersion: "1.4.0" }), /"web": platformVersion: /);
    assert.match(
      await refused({ deployment: { wait: false, timeoutSeconds: 5 } }),
      /deployment\.timeoutSeconds: has no effect/,
    );
    assert.match(
      await refused({ deployment: { circuitBreaker: false, rollback: true } }),
      /deployment\.rollback: has no effect/,
    );
    assert.match(await refusal(onOwnCluster({ runOn: "ec2" }, { pools: {} })), /the cluster has no pools/);
    assert.match(await refused({ cluster: undefined }), /cluster: is required/);
  });

  it("gets valid AWS names from any component name", async () => {
    const name = `internal-${"long.".repeat(14)}`;
    const run = await deploy(() =>
      [name, "sg"].map((each) => service({ loadBalancers: { a: { type: "application" } } }, each)),
    );
    assert.match(serviceOf(run, name).name, /^[\w-]+$/);
    assert.equal(run.one("LoadBalancer", `${name}-a`).inputs.namePrefix, "intern");
    assert.equal(run.one("SecurityGroup", "sg").inputs.namePrefix, "ecs-");
  });

  describe("and daemons", () => {
    it("must state them on an existing cluster", async () => {
      assert.match(await refused({ daemons: undefined }), /daemons: is required without an EcsCluster/);
      assert.match(await refused({ runOn: "general", daemons: [agent] }), /daemons: has no effect on EC2/);
    });

    it("takes the cluster's as sidecars, unless it opts out with a reason", async () => {
      const covered = await deploy(onOwnCluster({}));
      assert.deepEqual(
        containersOf(covered).map(({ name }) => name),
        ["web", "agent"],
      );
      assert.deepEqual(covered.result.coverage, [{ daemon: "agent", target: "ecsFargate:web", via: "sidecar" }]);
      const skipped = await deploy(onOwnCluster({ skipDaemons: { agent: "too small" } }));
      assert.deepEqual([containersOf(skipped).length, skipped.result.coverage[0]!.reason], [1, "too small"]);
      assert.match(await refusal(onOwnCluster({ skipDaemons: { agent: " " } })), /skipDaemons\.agent: .*Say why/);
    });

    it("reports those of its hosts, and comes after the cluster's capacity", async () => {
      const run = await deploy(onOwnCluster({ runOn: "ec2" }));
      assert.deepEqual(run.result.coverage.map(({ target, via }) => `${target} ${via}`).sort(), [
        "ecsEc2:apps/batch skipped",
        "ecsEc2:apps/general daemon-service",
      ]);
      assert.ok(run.one("ecs/service:Service", "web").dependencies.includes(run.one("ClusterCapacityProviders").urn));
    });

    it("fails in preview when no host of its pool holds it beside them", async () => {
      const message = await refusal(onOwnCluster({ runOn: "general", containers: [{ ...web, memory: 7500 }] }));
      assert.match(message, /7500 MiB.*m7g\.large.*1024 for daemons/);
    });
  });

  describe("in another stack", () => {
    it("is the same as in the cluster's own", async () => {
      const settings = { exec: true, serviceConnect: true };
      const args = { containers: [web], serviceConnect: {} };
      const own = await deploy(() => {
        const apps = new EcsCluster("apps", { network, pools, daemons: [agent], ...settings });
        new EcsService("web", { cluster: apps, ...args });
        return apps;
      });
      const ref = JSON.parse(JSON.stringify(await resolved(own.result.ref)));
      const other = await deploy(() => new EcsService("web", { cluster: ref, ...args }));
      for (const { type, name, inputs } of other.resources.filter(({ type }) => type.startsWith("aws:")))
        assert.deepEqual(inputs, own.one(type, name).inputs, type);
      assert.match(grantsOf(other, "web-task")["logs:PutLogEvents"]![0]!, /apps-exec.*:\*$/);
    });

    it("says how to read the cluster if it is given an Output", async () => {
      assert.match(await refused({ cluster: pulumi.output(cluster) }), /cluster: .*requireOutputValue/);
    });
  });

  describe("with Service Connect", () => {
    const portMappings = [
      { name: "http", containerPort: 8080 },
      { name: "admin", containerPort: 9000 },
    ];
    const server = (ports: object = { http: {} }, args = {}) =>
      service({ containers: [{ ...web, portMappings }], serviceConnect: { ports }, ...args }, "Api");

    it("serves ports under the service's name, and logs the proxy", async () => {
      const admin = { dnsName: "admin.internal", port: 80, discoveryName: "adm", ingressPortOverride: 9001 };
      const { namespace, services, logConfiguration } = serviceOf(
        await deploy(() => server({ http: {}, admin })),
        "Api",
      ).serviceConnectConfiguration;
      assert.equal(namespace, cluster.namespaceArn);
      assert.deepEqual(services, [
        {
          portName: "admin",
          discoveryName: "adm",
          ingressPortOverride: 9001,
          clientAlias: [{ dnsName: "admin.internal", port: 80 }],
        },
        { portName: "http", discoveryName: "api-http", clientAlias: [{ dnsName: "api", port: 8080 }] },
      ]);
      assert.equal(logConfiguration.options["awslogs-stream-prefix"], "service-connect");
    });

    it("admits a client to just those ports, and deploys it after the server and anew", async () => {
      const run = await deploy(() =>
        service({ serviceConnect: { connectsTo: [server({ http: {}, admin: { ingressPortOverride: 9001 } })] } }),
      );
      assert.deepEqual(rulesOf(run), ["Api-id <- web-id tcp 8080", "Api-id <- web-id tcp 9001"]);
      const client = run.one("ecs/service:Service", "web");
      assert.ok(client.dependencies.includes(run.one("ecs/service:Service", "Api").urn));
      assert.deepEqual(
        [client.inputs.triggers, client.inputs.forceNewDeployment],
        [{ connectsTo: "Api:admin,Api:http" }, true],
      );
    });

    it("admits a client in another stack by the server's ref", async () => {
      const ref = await resolved((await deploy(() => server())).result.connectRef);
      assert.deepEqual(rulesOf(await deployed({ serviceConnect: { connectsTo: [ref] } })), [
        "Api-id <- web-id tcp 8080",
      ]);
      assert.match(
        await refused({ serviceConnect: { connectsTo: [ref, ref] } }),
        /connectsTo\[1\]: is a second server/,
      );
      assert.match(
        await refused({ serviceConnect: { connectsTo: [pulumi.output(ref)] } }),
        /connectsTo\[0\]: is an Output/,
      );
      assert.match(
        await refused({ runOn: "general", networkMode: "bridge", serviceConnect: { connectsTo: [ref] } }),
        /needs the network mode "awsvpc"/,
      );
    });

    it("refuses a port, server or namespace that is not there", async () => {
      assert.match(await refusal(() => server({ htp: {} })), /serviceConnect\.ports\.htp: .*"http"/);
      assert.match(await refusal(() => server({ http: { port: 70_000 } })), /serviceConnect\.ports\.http\.port: /);
      assert.match(
        await refusal(() => service({ serviceConnect: { connectsTo: [server({})] } })),
        /is not a Service Connect server/,
      );
      assert.match(
        await refused({ cluster: { ...cluster, namespaceArn: undefined }, serviceConnect: {} }),
        /serviceConnect\.namespace: is required/,
      );
      const containers = [{ ...web, portMappings: [{ name: pulumi.output("http"), containerPort: 80 }] }];
      assert.match(await refusal(() => server({ http: {} }, { containers })), /Make that name plain/);
    });
  });

  describe("with autoscaling", () => {
    const tracked = (run: any) =>
      Object.fromEntries(
        run
          .all("appautoscaling/policy:Policy")
          .map(({ name, inputs }) => [name, inputs.targetTrackingScalingPolicyConfiguration]),
      );

    it("starts at the minimum, tracks CPU, and leaves the count to the scaler", async () => {
      const run = await deployed({ scaling: { min: 2, max: 6 } });
      assert.deepEqual(
        [serviceOf(run).desiredCount, run.one("ecs/service:Service").ignoreChanges],
        [2, ["desiredCount", "name"]],
      );
      const { resourceId, minCapacity, maxCapacity } = run.one("Target").inputs;
      assert.deepEqual([resourceId, minCapacity, maxCapacity], ["service/apps/web-0a1b2c3", 2, 6]);
      assert.deepEqual(
        Object.entries<any>(tracked(run)).map(([name, { targetValue }]) => [name, targetValue]),
        [["web-cpu", 70]],
      );
      assert.deepEqual((await deployed()).one("ecs/service:Service").ignoreChanges, ["name"]);
    });

    it("tracks memory, and the requests from each load balancer", async () => {
      const listenerArn = "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/shared/50dc/f2f7";
      const loadBalancers = {
        own: { type: "application" },
        shared: { type: "listener", listenerArn, securityGroupId: "sg-lb", paths: ["/*"] },
      };
      const outputs = {
        "aws:lb/loadBalancer:LoadBalancer": () => ({ arnSuffix: "app/own/1" }),
        "aws:lb/targetGroup:TargetGroup": (_, name) => ({ arnSuffix: `targetgroup/${name}/2` }),
      };
      const policies = tracked(
        await deployed(
          { loadBalancers, scaling: { min: 1, max: 2, memoryPercent: 80, requestsPerTask: 500 } },
          { outputs },
        ),
      );
      assert.deepEqual(Object.keys(policies).sort(), ["web-memory", "web-requests-own", "web-requests-shared"]);
      assert.equal(
        policies["web-requests-own"].predefinedMetricSpecification.resourceLabel,
        "app/own/1/targetgroup/web-own/2",
      );
      assert.equal(
        policies["web-requests-shared"].predefinedMetricSpecification.resourceLabel,
        "app/shared/50dc/targetgroup/web-shared-rule/2",
      );
    });

    it("refuses contradictions", async () => {
      assert.match(await refused({ scaling: { min: pulumi.output(3), max: 2 } }), /scaling\.min: 3 is above max/);
      assert.match(await refused({ scaling: { min: 1, max: 2 }, desiredCount: 5 }), /desiredCount: 5 is outside/);
      assert.match(
        await refused({ scaling: { min: 1, max: 2, requestsPerTask: 5 } }),
        /requestsPerTask: has no effect/,
      );
    });
  });
});
