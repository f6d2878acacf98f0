import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { EcsCluster } from "../../../components";
import { formerNames } from "../../../components/core/renames";
import { deployed, network, service, web } from "../ecs-service/support";
import { aliasesOf, deploy, resolved } from "../support/deploy";

describe("a child's name in AWS", () => {
  const balanced = (args?: object) => ({
    loadBalancers: { main: { type: "application", transform: args && { targetGroup: { args } } } },
  });

  it("is kept, and a replacement is still made before the old one goes", async () => {
    const run = await deployed(balanced());
    const { ignoreChanges, request } = run.one("ecs/service:Service");
    assert.deepEqual(
      [ignoreChanges, request.getDeletebeforereplacedefined(), request.getDeletebeforereplace()],
      [["name"], true, false],
    );
    assert.deepEqual(run.one("TaskDefinition").ignoreChanges, ["family"]);
  });

  it("follows an argument or an override that gives it", async () => {
    const run = await deployed({ serviceName: "web", family: "web", ...balanced({ namePrefix: "web" }) });
    const ignored = ["ecs/service:Service", "TaskDefinition", "TargetGroup"].map((type) => run.one(type).ignoreChanges);
    assert.deepEqual(ignored, [[], [], ["port"]]);
    assert.equal(run.one("ecs/service:Service").request.getDeletebeforereplacedefined(), false);

    const overridden = await deployed({
      transform: { service: { args: { name: "web" } } },
      ...balanced({ name: "web" }),
    });
    assert.deepEqual(
      ["ecs/service:Service", "TargetGroup"].map((type) => overridden.one(type).ignoreChanges),
      [[], ["port"]],
    );
  });

  it("follows a cluster's own names and Name tag", async () => {
    const pools = { general: { instanceTypes: ["m7i.large"] } };
    const args = { network, pools, name: "apps", serviceConnect: { name: "apps" }, tags: { Name: "hosts" } };
    const run = await deploy(() => new EcsCluster("apps", args));
    const ignored = ["ecs/cluster:Cluster", "HttpNamespace", "LaunchTemplate"].map(
      (type) => run.one(type).ignoreChanges,
    );
    assert.deepEqual(ignored, [[], [], ["namePrefix"]]);
  });
});

describe("a renamed component", () => {
  it("has the former names of its own aliases, and of those of its parents", async () => {
    const { result } = await deploy(() => {
      const parent = new pulumi.ComponentResource("test:index:Parent", "store", {}, { aliases: [{ name: "shop" }] });
      const aliases = ["urn:pulumi:stack::project::test:index:Child::store-old"];
      return formerNames(new pulumi.ComponentResource("test:index:Child", "store-api", {}, { parent, aliases }));
    });
    assert.deepEqual(await resolved(result), ["store-old", "shop-api"]);
  });

  it("leaves the rules of its Service Connect clients in place, in its stack and in others", async () => {
    const containers = [{ ...web, portMappings: [{ name: "http", containerPort: 8080 }] }];
    const run = await deploy(() => {
      const api = service({ containers, serviceConnect: { ports: { http: {} } } }, "api", {
        aliases: [{ name: "old" }],
      });
      const ref = { name: "other", securityGroupId: "sg-1", ports: { http: 80 } };
      service({ serviceConnect: { connectsTo: [api.connectRef, ref] } });
    });
    const rules = run.all("SecurityGroupIngressRule").map((rule) => [rule.name, ...aliasesOf(rule)]);
    assert.deepEqual(rules.sort(), [
      ["web-to-api-8080", "web-to-old-8080"],
      ["web-to-sg-1-80", "web-to-other-80"],
    ]);
  });
});
