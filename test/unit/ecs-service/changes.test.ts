import assert from "node:assert/strict";
import { readTaskDefinition } from "../../../components/ecs";
import { canonicalContainer } from "../../../components/ecs/task/render";
import { Network } from "../../../components/network";
import { type Deployment, deploy } from "../support/deploy";
import { cluster, containersOf, deployed, service, serviceOf, taskOf, web } from "./support";

const LISTENER = "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/shared/1/2";
const onPort = (containerPort: number) => [{ ...web, portMappings: [{ name: "http", containerPort }] }];

/** Each security group rule's port, by URN. */
const portsOf = (run: Deployment) =>
  new Map(
    [...run.all("SecurityGroupIngressRule"), ...run.all("SecurityGroupEgressRule")].map((rule) => [
      rule.urn,
      rule.inputs.fromPort,
    ]),
  );

describe("changing a running service", () => {
  it("to another port keeps its target group, and rewrites no rule that the old tasks need", async () => {
    const program = (port: number) => () => {
      const loadBalancers = { main: { type: "application" } };
      const server = service({ containers: onPort(port), loadBalancers, serviceConnect: { ports: { http: {} } } });
      service({ serviceConnect: { connectsTo: [server] } }, "client");
    };
    const [before, after] = [await deploy(program(8080)), await deploy(program(9090))];
    const added = [...portsOf(after)].filter(([urn]) => !portsOf(before).has(urn));
    assert.deepEqual(
      added.map(([, port]) => port),
      [9090, 9090, 9090],
    );
    assert.deepEqual(after.one("TargetGroup").ignoreChanges, ["port", "namePrefix"]);
  });

  it("to another kind of load balancer gives it another target group", async () => {
    const kinds = [
      { type: "application" },
      { type: "application", public: true },
      { type: "listener", listenerArn: LISTENER, securityGroupId: "sg-1", paths: ["/"] },
    ];
    const urns = new Set();
    for (const main of kinds) urns.add((await deployed({ loadBalancers: { main } })).one("TargetGroup").urn);
    assert.equal(urns.size, kinds.length);
  });

  it("to list the VPC's range among others keeps the rule for it", async () => {
    const rulesWith = async (allowedCidrs?: string[]) => {
      const run = await deploy(() => {
        const network = new Network("main", { nat: "none", flowLogs: false });
        service({ cluster: { ...cluster, network }, loadBalancers: { main: { type: "application", allowedCidrs } } });
      });
      return run.all("SecurityGroupIngressRule").filter(({ inputs }) => inputs.cidrIpv4 === "10.0.0.0/16");
    };
    const [[before], [after]] = [await rulesWith(), await rulesWith(["192.168.0.0/16", "10.0.0.0/16"])];
    assert.equal(after!.urn, before!.urn);
  });

  it("to settings that zone rebalancing cannot work with turns that off", async () => {
    const zoned = [{ type: "memberOf", expression: "attribute:ecs.availability-zone == us-east-1a" }];
    const classic = { old: { type: "classic", name: "old" } };
    const cases = {
      plain: {},
      pool: { runOn: "general" },
      single: { deployment: { minimumHealthyPercent: 0, maximumPercent: 100 } },
      packed: { runOn: "general", placementStrategy: [{ type: "binpack", field: "memory" }] },
      zoned: { runOn: "general", placementConstraints: zoned },
      classic: { runOn: "general", networkMode: "host", loadBalancers: classic },
    };
    const run = await deploy(() => Object.entries(cases).map(([name, args]) => service(args, name)));
    assert.deepEqual(
      Object.keys(cases).map((name) => serviceOf(run, name).availabilityZoneRebalancing),
      [undefined, undefined, "DISABLED", "DISABLED", "DISABLED", "DISABLED"],
    );
  });
});

describe("a container is sent as ECS will store it", () => {
  const sent = (container: object, networkMode = "awsvpc") =>
    JSON.parse(JSON.stringify(canonicalContainer({ ...web, ...container }, networkMode)));

  it("with the user of a log router", () => {
    const firelensConfiguration = { type: "fluentbit" };
    const users = [{}, { firelensConfiguration }, { firelensConfiguration, user: "0:1337" }].map((c) => sent(c).user);
    assert.deepEqual(users, [undefined, "0", "0:1337"]);
  });

  it("with both lists of capabilities, or neither", () => {
    const of = (linuxParameters: object) => sent({ linuxParameters }).linuxParameters;
    assert.deepEqual(of({ capabilities: { drop: ["ALL"] } }), { capabilities: { add: [], drop: ["ALL"] } });
    assert.deepEqual(of({ capabilities: {}, initProcessEnabled: true }), { initProcessEnabled: true });
    assert.equal(of({ capabilities: { add: [] } }), undefined);
  });

  it("with its host ports in host mode", () => {
    assert.deepEqual(sent({}, "host").portMappings, [{ containerPort: 8080, hostPort: 8080 }]);
    assert.deepEqual(sent({}, "bridge").portMappings, [{ containerPort: 8080 }]);
  });
});

describe("a service from awkward input", () => {
  it("gets no host name in bridge mode if it uses Service Connect, which refuses one", async () => {
    const run = await deployed({ runOn: "general", networkMode: "bridge", memory: 1024, serviceConnect: {} });
    assert.equal(containersOf(run)[0].hostname, undefined);
  });

  it("gets valid names that differ where its own name cannot be used", async () => {
    const names = ["注文", "在庫", `${"a".repeat(300)}1`, `${"a".repeat(300)}2`];
    const run = await deploy(() => names.map((name) => service({ scaling: { min: 1, max: 2 } }, name)));
    const given = [
      ...names.map((name) => serviceOf(run, name).name),
      ...run.all("appautoscaling/policy:Policy").map((policy) => policy.inputs.name),
    ];
    assert.equal(new Set(given).size, 8);
    for (const name of given) assert.match(name, /^[\w-]{1,255}$/);
  });

  it("takes a described task definition whose list of tags is empty", async () => {
    const described = { taskDefinition: { family: "web", containerDefinitions: [web] }, tags: [] };
    const run = await deployed({ taskDefinition: readTaskDefinition(JSON.stringify(described)) });
    assert.equal(taskOf(run).tags, undefined);
  });
});
