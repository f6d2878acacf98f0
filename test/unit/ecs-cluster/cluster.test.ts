import assert from "node:assert/strict";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { EcsCluster } from "../../../components/ecs/cluster/cluster";
import { Network } from "../../../components/network";
import { type Deployment, deploy, factsOf, refusal } from "../support/deploy";
import { cluster, network, withPool } from "./support";

const agent = { name: "agent", image: "example.com/agent:1" };

function dependsOn(deployment: Deployment, from: string, to: string): boolean {
  const direct = deployment.resources.find(({ urn }) => urn === from)?.dependencies ?? [];
  return direct.some((urn) => urn === to || dependsOn(deployment, urn, to));
}

describe("EcsCluster", () => {
  it("has Fargate, Fargate Spot and Container Insights with no arguments but a network", async () => {
    const deployment = await deploy(() => cluster());
    assert.deepEqual(deployment.one("Cluster").inputs, { settings: [{ name: "containerInsights", value: "enabled" }] });
    assert.deepEqual(deployment.one("ClusterCapacityProviders").inputs.capacityProviders, ["FARGATE", "FARGATE_SPOT"]);
    assert.equal(deployment.resources.length, 3);
  });

  it("makes a namespace and logs ECS Exec when asked", async () => {
    const exec = { kmsKeyArn: "arn:aws:kms:us-east-1:123456789012:key/k", logRetentionDays: 365 };
    const deployment = await deploy(() =>
      cluster({ serviceConnect: { name: "mesh" }, exec, containerInsights: "enhanced" }),
    );
    const { inputs } = deployment.one("Cluster");
    assert.match(inputs.serviceConnectDefaults.namespace, /:servicediscovery:.*:mesh$/);
    assert.equal(inputs.settings[0].value, "enhanced");
    assert.deepEqual(inputs.configuration.executeCommandConfiguration, {
      kmsKeyId: exec.kmsKeyArn,
      logging: "OVERRIDE",
      logConfiguration: { cloudWatchLogGroupName: "apps-exec-0a1b2c3" },
    });
    assert.equal(deployment.one("LogGroup").inputs.retentionInDays, 365);
  });

  it("joins a namespace that exists", async () => {
    const deployment = await deploy(() => cluster({ serviceConnect: { namespaceArn: "arn:mesh" } }));
    assert.equal(deployment.one("Cluster").inputs.serviceConnectDefaults.namespace, "arn:mesh");
    assert.deepEqual(deployment.all("HttpNamespace"), []);
  });

  describe("with everything", () => {
    let deployment: Deployment<EcsCluster>;
    before(async () => {
      const daemons = [{ ...agent, pools: { general: { cpu: 64 } } }];
      const pool = { sessionManager: true, ingress: [{ port: 9100, self: true }] };
      deployment = await deploy(() =>
        withPool(pool, { daemons, serviceConnect: true, exec: true, tags: { team: "a" } }),
      );
    });

    it("keeps the names of its children", () => {
      const own = deployment.resources.filter(({ urn }) => !urn.includes("EcsTask$"));
      assert.deepEqual(own.map(({ urn }) => urn.replace(/^.*?::longshore:ecs:EcsCluster/, "")).sort(), [
        "$aws:autoscaling/group:Group::apps-general",
        "$aws:cloudwatch/logGroup:LogGroup::apps-exec",
        "$aws:ec2/launchTemplate:LaunchTemplate::apps-general",
        "$aws:ec2/securityGroup:SecurityGroup::apps-general",
        "$aws:ecs/capacityProvider:CapacityProvider::apps-general",
        "$aws:ecs/cluster:Cluster::apps",
        "$aws:ecs/clusterCapacityProviders:ClusterCapacityProviders::apps",
        "$aws:iam/instanceProfile:InstanceProfile::apps-general",
        "$aws:iam/role:Role::apps-general",
        "$aws:iam/rolePolicyAttachment:RolePolicyAttachment::apps-general-AmazonEC2ContainerServiceforEC2Role",
        "$aws:iam/rolePolicyAttachment:RolePolicyAttachment::apps-general-AmazonSSMManagedInstanceCore",
        "$aws:servicediscovery/httpNamespace:HttpNamespace::apps",
        "$aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule::apps-general",
        "$aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule::apps-general-tcp-9100-self",
        "$longshore:ecs:ManagedDaemon$aws:ecs/service:Service::apps-agent-pool-general",
        "$longshore:ecs:ManagedDaemon$longshore:ecs:EcsTask::apps-agent-pool-general",
        "$longshore:ecs:ManagedDaemon::apps-agent",
        "::apps",
      ]);
    });

    it("tags all that takes tags, hosts and disks included", () => {
      const untagged = deployment.resources.filter(({ type, inputs }) => type.startsWith("aws:") && !inputs.tags?.team);
      const types = new Set(untagged.map(({ type }) => type.split(":").pop()));
      assert.deepEqual([...types].sort(), ["ClusterCapacityProviders", "Group", "RolePolicy", "RolePolicyAttachment"]);
      assert.deepEqual(deployment.one("Group").inputs.tags, [
        { key: "team", value: "a", propagateAtLaunch: true },
        { key: "AmazonECSManaged", value: "true", propagateAtLaunch: true },
      ]);
      assert.deepEqual(
        deployment
          .one("LaunchTemplate")
          .inputs.tagSpecifications.map((spec: any) => [spec.resourceType, spec.tags.team]),
        [
          ["instance", "a"],
          ["volume", "a"],
          ["network-interface", "a"],
        ],
      );
    });

    it("orders its children so that one destroy finishes", () => {
      const order = ["Service", "ClusterCapacityProviders", "CapacityProvider", "Group", "Cluster"];
      const urns = order.map((type) => deployment.one(type).urn);
      for (let i = 1; i < urns.length; i++) assert.ok(dependsOn(deployment, urns[i - 1]!, urns[i]!), order[i]);
      for (const { urn } of [
        ...deployment.all("RolePolicyAttachment"),
        deployment.one("SecurityGroupEgressRule", "apps-general"),
      ]) {
        assert.ok(dependsOn(deployment, deployment.one("Group").urn, urn), urn);
      }
      assert.equal(deployment.one("Group").inputs.forceDelete, true);
    });

    it("reports its coverage, to users and to the policy pack", () => {
      const rows = [{ daemon: "agent", target: "ecsEc2:apps/general", via: "daemon-service" }];
      assert.deepEqual(deployment.result.coverage, rows);
      assert.deepEqual(factsOf(deployment.one("EcsCluster")).coverage, rows);
      assert.equal(factsOf(deployment.one("ManagedDaemon")).daemon, "agent");
    });
  });

  it("uses its own provider for every look-up and child, in that partition", async () => {
    const deployment = await deploy(() => {
      const provider = new aws.Provider("china", { region: "cn-north-1" });
      const pools = { general: { instanceTypes: ["m7g.large"] } };
      return new EcsCluster("apps", { network, pools, daemons: [agent] }, { providers: [provider] });
    });
    const used = [...deployment.calls, ...deployment.resources.filter(({ type }) => type.startsWith("aws:"))];
    assert.deepEqual(
      used.filter(({ provider }) => !provider.includes("::china::")),
      [],
    );
    assert.match(deployment.one("RolePolicyAttachment").inputs.policyArn, /^arn:aws-cn:/);
  });

  it("registers the same resources in a first preview", async () => {
    const program = () => withPool({}, { daemons: [agent], exec: true, serviceConnect: true });
    const urns = (deployment: Deployment) => deployment.resources.map(({ urn }) => urn).sort();
    assert.deepEqual(urns(await deploy(program, { preview: true })), urns(await deploy(program)));
  });

  it("warns of hosts that have no way to reach ECS", async () => {
    const warnings = async (args: object) =>
      (
        await deploy(() => withPool({}, { network: new Network("main", { cidr: "10.0.0.0/16", ...args }) }))
      ).warnings.join();
    assert.match(await warnings({ nat: "none" }), /hosts cannot join the cluster.*\[ecs-pool-without-route\]/);
    assert.doesNotMatch(await warnings({ nat: "single" }), /ecs-pool-without-route/);
  });

  it("finds names that AWS takes where auto-naming would not", async () => {
    const pools = { general: { instanceTypes: ["m7i.large"] } };
    const reserved = await deploy(() => cluster({ pools }, "ecs-prod"));
    assert.equal(reserved.one("CapacityProvider").inputs.name, "pool-ecs-prod-general-0a1b2c3");
    const dotted = await deploy(() => cluster({ pools, daemons: [{ ...agent, name: "a.b" }] }, "eu.prod"));
    assert.equal(dotted.one("Cluster").inputs.name, "eu-prod-stack");
    assert.equal(dotted.one("Service").inputs.name, "eu-prod-a-b-stack");
    const singapore = await deploy(() => cluster({ pools }, "sg"));
    assert.equal(singapore.one("SecurityGroup").inputs.namePrefix, "group-sg-general");
    const long = await deploy(() => cluster({ pools }, "a".repeat(110)));
    assert.equal(long.one("LaunchTemplate").inputs.namePrefix, "a".repeat(99));
  });

  it("applies overrides to its children, a pool's and a daemon's", async () => {
    const deployment = await deploy(() =>
      withPool(
        { transform: { launchTemplate: { args: { metadataOptions: { instanceMetadataTags: "enabled" } } } } },
        {
          daemons: [agent],
          transform: {
            cluster: { opts: { protect: true } },
            daemons: { agent: { service: { args: { deploymentMinimumHealthyPercent: 50 } } } },
          },
        },
      ),
    );
    const { httpTokens, instanceMetadataTags } = deployment.one("LaunchTemplate").inputs.metadataOptions;
    assert.deepEqual([httpTokens, instanceMetadataTags], ["required", "enabled"]);
    assert.equal(deployment.one("Cluster").protect, true);
    assert.equal(deployment.one("Service").inputs.deploymentMinimumHealthyPercent, 50);
  });

  const refused: [string, () => unknown, RegExp][] = [
    ["a name that ECS refuses", () => cluster({ name: pulumi.output("a b") }), /name: "a b" is not valid/],
    [
      "a pool called fargate",
      () => cluster({ pools: { fargate: { instanceTypes: ["t3.micro"] } } }),
      /pools.fargate: .*runOn/,
    ],
    [
      "a pool name that is not one word",
      () => cluster({ pools: { "a, b": { instanceTypes: ["t3.micro"] } } }),
      /not a valid name/,
    ],
    [
      "a name for an existing namespace",
      () => cluster({ serviceConnect: { name: "a", namespaceArn: "b" } }),
      /serviceConnect.name/,
    ],
    [
      "daemon settings with no daemon on a host",
      () => cluster({ daemons: [agent], daemonLogRetentionDays: 7 }),
      /daemonLogRetentionDays: has no effect/,
    ],
    [
      "an override of a misspelt daemon",
      () => withPool({}, { daemons: [agent], transform: { daemons: { agnet: {} } } }),
      /transform.daemons.agnet: .*Did you mean "agent"/,
    ],
    [
      "an override of a child that it lacks",
      () => withPool({ transform: { ingress: { args: {} } } }),
      /pools.general.transform.ingress: has nothing to change/,
    ],
    [
      "a time limit with no wait",
      () => withPool({}, { daemons: [agent], daemonDeployment: { wait: false, timeoutSeconds: 5 } }),
      /daemonDeployment: has a timeoutSeconds/,
    ],
  ];
  for (const [what, program, message] of refused) {
    it(`refuses ${what}`, async () => assert.match(await refusal(program), message));
  }
});
