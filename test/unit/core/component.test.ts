import assert from "node:assert/strict";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { fields, text } from "../../../components/base/shape";
import { isUnknown } from "../../../components/base/unknown";
import { AWS_COMPONENT_FIELDS, Component } from "../../../components/core/component";
import { createRole } from "../../../components/core/iam";
import { regionOf } from "../../../components/core/lookups";
import { transformShape } from "../../../components/core/overrides";
import { attempt, deploy, factsOf, refusal } from "../support/deploy";

const shape = fields<any>({
  ...AWS_COMPONENT_FIELDS,
  images: z.array(text).optional(),
  size: z.int().min(1).optional(),
  statements: z.any().optional(),
  transform: transformShape({ topic: true, queue: true }).optional(),
});

class Probe extends Component {
  constructor(name: string, args: any, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:test:Probe", name, args, shape, opts);
    this.scope.check(args.images ?? [], (images: string[]) =>
      images.flatMap((image, index) => {
        if (isUnknown(image) || image.includes("@")) return [];
        const severity = image.endsWith(":latest") ? ("error" as const) : ("warning" as const);
        return [{ rule: "unpinned-image", severity, path: `images[${index}]`, message: `"${image}" can move.` }];
      }),
    );
    const topic = { displayName: regionOf(this.scope), tags: { a: "1", b: "2" } };
    this.scope.create(aws.sns.Topic, "topic", topic, { override: args.transform?.topic, ignoreChanges: ["policy"] });
    if (args.statements) createRole(this.scope, "role", { trust: "ec2.amazonaws.com", statements: args.statements });
    this.finish();
  }
}

const unborn = () => new aws.ecr.Repository("repository").repositoryUrl;

describe("every component", () => {
  it("names all wrong arguments at once, with the fix", async () => {
    const message = await refusal(() => new Probe("p", { imagse: [], size: 0, tags: { a: 1 } }));
    assert.match(message, /^Probe "p" has 3 problems/);
    assert.match(message, /imagse: is not a known field. Did you mean "images"\?/);
    assert.match(message, /size: is 0, but needs at least 1/);
    assert.match(message, /tags.a: is 1, but must be text/);
  });

  it("refuses an Output where a plain value is needed", async () => {
    assert.match(await refusal(() => new Probe("p", { size: pulumi.output(1) })), /size: is an Output/);
    assert.match(await refusal(() => new Probe("p", { transform: pulumi.output({}) })), /transform: is an Output/);
  });

  it("checks a known Output beside an unknown one, and holds the child back", async () => {
    const run = await attempt(() => new Probe("p", { images: [unborn(), pulumi.output("a:latest")] }), {
      preview: true,
    });
    assert.deepEqual(
      run.errors.map((error) => error.message),
      ['Probe "p": images[1]: "a:latest" can move. [unpinned-image]'],
    );
    assert.equal(run.all("Topic").length, 0);
  });

  it("holds a child back without making an Output of its dependencies, which the SDK is slow to walk", async () => {
    const seen: unknown[] = [];
    const transformations: pulumi.ResourceTransformation[] = [({ opts }) => void seen.push(opts.dependsOn)];
    await deploy(() => new Probe("p", { images: [pulumi.output("a@sha256:1")] }, { transformations }));
    assert.ok(Array.isArray(seen.at(-1)));
  });

  it("checks a secret without showing it", async () => {
    const message = await refusal(() => new Probe("p", { images: [pulumi.secret("hunter2:latest")] }));
    assert.match(message, /images\[0\]: is not valid with the secret value/);
    assert.doesNotMatch(message, /hunter2/);
  });

  it("warns once, although it checks twice", async () => {
    const run = await deploy(() => new Probe("p", { images: ["a:1", pulumi.output("b@sha256:1")] }));
    assert.deepEqual(run.warnings, ['Probe "p": images[0]: "a:1" can move. [unpinned-image]']);
  });

  it("honours a waiver until it expires, also in nested components", async () => {
    const waiver = { rule: "unpinned-image", reason: "a test" };
    await deploy(() => new Probe("inner", { images: ["a:latest"] }, { parent: new Probe("p", { waivers: [waiver] }) }));
    const expired = { images: ["a:latest"], waivers: [{ ...waiver, expires: "2020-01-01" }] };
    assert.match(await refusal(() => new Probe("p", expired)), /waiver expired on 2020-01-01/);
  });

  it("refuses a waiver of an unknown rule", async () => {
    const message = await refusal(() => new Probe("p", { waivers: [{ rule: "unpined-image", reason: "x" }] }));
    assert.match(message, /waivers\[0\].rule: .* Did you mean "unpinned-image"/);
  });

  it("merges an override deeply, and its options with the child's own", async () => {
    const topic = { args: { tags: { b: null, c: "3" } }, opts: { protect: true, ignoreChanges: ["name"] } };
    const made = (await deploy(() => new Probe("p", { transform: { topic } }))).one("Topic", "p-topic");
    assert.deepEqual(made.inputs, { displayName: "us-east-1", tags: { a: "1", c: "3" } });
    assert.deepEqual([made.protect, made.ignoreChanges], [true, ["policy", "name"]]);
  });

  it("merges an override that is an Output", async () => {
    const topic = { args: { tags: pulumi.output({ c: "3" }) } };
    const run = await deploy(() => new Probe("p", { transform: { topic } }));
    assert.deepEqual(run.one("Topic").inputs.tags, { a: "1", b: "2", c: "3" });
  });

  it("refuses an override that no child takes", async () => {
    const message = await refusal(() => new Probe("p", { transform: { queue: { args: { name: "q" } } } }));
    assert.match(message, /transform.queue: has nothing to change/);
  });

  it("gives the engine facts that are whole in a first preview", async () => {
    const program = () => new Probe("p", { statements: [{ actions: ["s3:*"], resources: [unborn()] }] });
    const probe = (await deploy(program, { preview: true })).one("Probe");
    const { factsLine, ...rest } = probe.inputs;
    assert.deepEqual(rest, { facts: {} });
    const facts = factsOf(probe);
    assert.equal(facts.version, 2);
    assert.deepEqual(facts.children[0].props.policy.Statement, [
      { Effect: "Allow", Action: ["s3:*"], Resource: ["<longshore:not-plain>"] },
    ]);
  });

  it("looks each thing up once for each provider", async () => {
    const run = await deploy(() => {
      const provider = new aws.Provider("west", { region: "eu-west-1" });
      return [
        new Probe("a", {}),
        new Probe("b", {}),
        new Probe("c", {}, { provider }),
        new Probe("d", {}, { provider }),
      ];
    });
    assert.equal(run.calls.length, 2);
    assert.equal(run.one("Topic", "b-topic").inputs.displayName, "us-east-1");
    assert.equal(run.one("Topic", "d-topic").inputs.displayName, "eu-west-1");
  });

  it("shortens a role name that IAM would refuse", async () => {
    const statements = [{ actions: ["s3:GetObject"], resources: ["*"] }];
    const run = await deploy(() => new Probe("x".repeat(70), { statements }));
    assert.equal(run.one("Role").inputs.namePrefix, "x".repeat(38));
  });
});
