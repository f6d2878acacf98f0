import assert from "node:assert/strict";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { type Deployment, deploy, factsOf } from "../support/deploy";
import { containerOf, deployNodes, onFargate, onNodes, sidecarProgram } from "./support";

const EXPANDING = onNodes({ expandVariables: true });
const namesOf = (run: Deployment): string[] => Object.keys(seenBy(run)).filter((name) => name !== "LONGSHORE_NODE");
const expanding = (environment: object) => deployNodes({ environment, ...EXPANDING });

/** What the container gets. As the kubelet does, it expands each value with those before it. */
function seenBy(run: Deployment): Record<string, string> {
  const seen: Record<string, string> = {};
  for (const { name, value = `<${name}>` } of containerOf(run).env) {
    seen[name] = value.replace(/\$\$|\$\((.*?)\)/g, (all: string, used?: string) => (used ? (seen[used] ?? all) : "$"));
  }
  return seen;
}

describe("expandVariables", () => {
  it("lists a variable after the one that it refers to", async () => {
    assert.equal(seenBy(await expanding({ HOST: "db", DSN: "http://$(HOST)" })).DSN, "http://db");
  });

  it("follows chains to secrets, fields and the node's name", async () => {
    const run = await deployNodes({
      environment: { A: "$(B)/$(NODE)", B: "$(C):$(TOKEN)", C: "$(Z_IP)", NODE: "{{longshore.node}}" },
      secrets: { TOKEN: { value: "t" } },
      ...onNodes({ expandVariables: true, environmentFrom: { Z_IP: "status.hostIP" } }),
    });
    assert.equal(seenBy(run).A, "<Z_IP>:<TOKEN>/<NODE>");
  });

  it("reads references in Outputs and secrets, and keeps the other values open", async () => {
    const run = await deployNodes(() => ({
      environment: { A: pulumi.secret("$(B)!"), B: pulumi.output("$(C)?"), C: "{{longshore.cluster}} $(D)", D: "d" },
      ...EXPANDING,
    }));
    assert.equal(seenBy(run).A, "prod d?!");
    const { env } = run.one("DaemonSet").request.getObject().toJavaScript().spec.template.spec.containers[0];
    assert.deepEqual(
      env.slice(1).map(({ value }: any) => typeof value),
      ["string", "string", "string", "object"],
    );
  });

  it("orders what a preview knows, and waits for what it does not", async () => {
    const daemon = () => ({ environment: { A: "$(C)", B: new aws.sns.Topic("new").arn, C: "c" }, ...EXPANDING });
    const run = await deployNodes(daemon, {}, { preview: true });
    assert.deepEqual([namesOf(run), seenBy(run).A], [["C", "A", "B"], "c"]);
    assert.ok(run.one("DaemonSet").dependencies.includes(run.one("Topic").urn));
  });

  it("orders a sidecar's variables, and still shows them to the policy pack", async () => {
    const environment = () => ({ A: pulumi.output("$(B)"), B: "$(C)", C: "{{longshore.service}}" });
    const run = await deploy(
      sidecarProgram(() => ({ environment: environment(), ...onFargate({ expandVariables: true }) })),
    );
    const { expression } = run.one("MutatingAdmissionPolicy").inputs.spec.mutations[0].jsonPatch;
    assert.match(expression, /"LONGSHORE_SERVICE".*"C".*"B".*"A"/s);
    assert.match(JSON.stringify(factsOf(run.one("SidecarInjector")).injected.env), /"name":"B"/);
  });

  it("moves nothing that was in order, so that no pod is replaced", async () => {
    const environment = () => ({ A: pulumi.output("a"), B: "$$(D) $(date)", C: "$(A)", D: "$(C)$(A)", E: "e" });
    const run = await deployNodes(() => ({ environment: environment(), ...EXPANDING }));
    assert.deepEqual([namesOf(run), run.warnings], [["A", "B", "C", "D", "E"], []]);
    const literal = await deployNodes({ environment: { A: "$(B)", B: "$(A)" } });
    assert.deepEqual([namesOf(literal), literal.warnings], [["A", "B"], []]);
  });

  it("warns of a cycle, leaves its order, and expands what it can", async () => {
    const run = await expanding({ A: "$(B)", B: "$(A)$(Z)", C: "$(A)", PATH: "$(PATH):/opt", Z: "z" });
    assert.deepEqual(namesOf(run), ["A", "Z", "B", "C", "PATH"]);
    const warned = run.warnings.map((it) => /environment\.(\w+): refers to itself.*variable-cycle\]/.exec(it)?.[1]);
    assert.deepEqual(warned, ["A", "B", "PATH"]);
  });

  it("expands any variables that form no cycle", async () => {
    const shuffled = fc.shuffledSubarray([..."ABCDEFG"], { minLength: 7 });
    const uses = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 7, maxLength: 7 });
    const property = fc.asyncProperty(shuffled, uses, async (names, uses) => {
      const textOf = (at: number) => (at === 0 ? "x" : uses[at]!.map((used) => `$(${names[used % at]})`).join("-"));
      const run = await expanding(Object.fromEntries(names.map((name, at) => [name, textOf(at)])));
      assert.equal(namesOf(run).length, 7);
      assert.doesNotMatch(Object.values(seenBy(run)).join(), /\$/);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});
