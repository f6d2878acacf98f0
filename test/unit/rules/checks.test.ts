import assert from "node:assert/strict";
import fc from "fast-check";
import { UNKNOWN } from "../../../components/base/unknown";
import { applyWaivers, checkFargateProfile, checkService, checkTaskDefinition } from "../../../components/rules";
import { FARGATE_SIZES, parseCpu, parseMemory, smallestFargateSize } from "../../../components/rules/fargate-sizes";
import { check, ec2, fargate, fargateService, IMAGE, profile, type Request, times } from "./requests";
import { SERVICE_EXAMPLES } from "./service-examples";
import { TASK_EXAMPLES } from "./task-examples";

const REQUESTS = [...TASK_EXAMPLES, ...SERVICE_EXAMPLES]
  .flatMap(({ failing, passing }) => [failing, passing])
  .filter((request) => JSON.stringify(request).length < 1200);

function placesIn(value: unknown, path: string[] = []): string[][] {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [path, ...inner.flatMap(([key, item]) => placesIn(item, [...path, key]))];
}

function replaced(value: any, [key, ...rest]: string[], replacement: unknown): any {
  if (key === undefined) return replacement;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replaced(value[key], rest, replacement),
  });
}

const withValue = (request: Request, path: string[], value: unknown): Request => ({
  ...request,
  input: replaced(request.input, path, value),
});

/** Like a real Output, but it fails the test when anything other than its mark is read. */
const output = new Proxy(new (class Output {})(), {
  get: (_target, key) => (key === "__pulumiOutput" ? true : assert.fail(`read ${String(key)} of an Output`)),
  ownKeys: () => assert.fail("listed the keys of an Output"),
});

describe("unknown values", () => {
  it("never cause a finding, wherever they stand", () => {
    const unknowns = [UNKNOWN, output, Promise.resolve(1)];
    for (const request of REQUESTS) {
      const before = new Set(check(request).map((finding) => finding.rule));
      placesIn(request.input).forEach((path, index) => {
        if (request.kind === "service" && path.length === 0) return;
        const added = check(withValue(request, path, unknowns[index % 3])).filter(
          (finding) => !before.has(finding.rule),
        );
        assert.deepEqual(added, [], path.join("."));
      });
    }
  });

  it("hide only themselves", () => {
    const { input } = fargate({ "c0.privileged": true, "c1.healthCheck": { retries: 11 } });
    input.executionRoleArn = input.memory = input.containerDefinitions[0].image = output;
    input.containerDefinitions[1].healthCheck.command = output;
    input.containerDefinitions.push(output);
    assert.deepEqual(
      checkTaskDefinition(input).map((finding) => finding.path),
      ["containerDefinitions[0].privileged", "containerDefinitions[1].healthCheck.retries"],
    );
  });

  it("leave a service's own faults visible when there is no task definition", () => {
    const { service } = fargateService({ networkConfiguration: undefined }).input;
    assert.deepEqual(
      checkService(service).map((finding) => finding.path),
      ["service.networkConfiguration"],
    );
  });
});

describe("messages", () => {
  const messages = (request: Request) => check(request).map((finding) => finding.message);

  it("give the nearest Fargate size", () => {
    assert.deepEqual(messages(fargate({ cpu: "256", memory: "4096" })), [
      "256 CPU units allow 512, 1024 or 2048 MiB; the nearest size that holds 4096 MiB is 512 / 4096.",
    ]);
  });

  it("give the likely spelling", () => {
    assert.deepEqual(messages(ec2({ "c0.enviroment": [], "c1.links": ["ap"] })), [
      'is not a known field. Did you mean "environment"?',
      '"ap" is not a container of the task definition. Did you mean "app"?',
    ]);
  });

  it("never show an environment or secret value", () => {
    const secret = "hunter 2!";
    const shown = messages(
      fargate({
        "c0.image": `user:${secret}@example.com/app`,
        "c0.environment": [
          { name: "A", value: secret },
          { name: "A", value: [secret] },
          { name: "B", value: 271828 },
          { value: secret },
          `C=${secret}`,
          { D: secret },
        ],
        "c0.secrets": [{ name: "A", valueFrom: secret }],
        "c0.healthCheck.command": [secret],
        "c1.environment": { A: secret },
        "c1.logConfiguration": { logDriver: "awslogs", options: { token: secret, pin: 271828 } },
      }),
    );
    assert.ok(shown.length >= 12);
    assert.doesNotMatch(shown.join("\n"), /hunter|271828/);
  });

  it("of a quota can be waived alone", () => {
    const findings = check(profile({ fargateProfileName: "eks-a", selectors: times(6, () => ({ namespace: "a" })) }));
    const left = applyWaivers(findings, [{ rule: "profile-selector-count", reason: "The quota was raised" }]);
    assert.deepEqual([findings.length, left.map((finding) => finding.rule)], [2, ["profile-name"]]);
  });
});

describe("any input", () => {
  const wellFormed = (findings: ReturnType<typeof check>) =>
    findings.every(
      ({ rule, path, message }) =>
        rule !== "" && typeof path === "string" && /[.?]$/.test(message) && message.length < 6000,
    );

  it("gives findings and never throws, for any JSON value", () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.jsonValue(), (first, second) =>
        [checkTaskDefinition(first), checkService(first, second), checkFargateProfile(first)].every(
          (found) => found.length > 0 && wellFormed(found),
        ),
      ),
      { seed: 3, numRuns: 500 },
    );
  });

  it("never throws for any value at any place of a real request", () => {
    const odd = fc.constantFrom(
      "__proto__",
      "constructor",
      "",
      -1,
      0,
      1e308,
      Number.NaN,
      1n,
      [[]],
      [null],
      [{}],
      Symbol("a"),
      JSON.parse('{"__proto__":{"a":1},"toString":1}'),
    );
    const change = fc.tuple(fc.nat(), fc.oneof(fc.jsonValue({ maxDepth: 2 }), odd));
    fc.assert(
      fc.property(fc.constantFrom(...REQUESTS), fc.array(change, { minLength: 1, maxLength: 3 }), (start, changes) => {
        const request = changes.reduce((current, [index, value]) => {
          const places = placesIn(current.input);
          return withValue(current, places[index % places.length]!, value);
        }, start);
        return wellFormed(check(request));
      }),
      { seed: 3, numRuns: 3000 },
    );
  });

  it("ends on deep and on circular values", () => {
    const deep = JSON.parse(`${"[".repeat(100_000)}${"]".repeat(100_000)}`);
    const circular = ec2().input;
    circular.containerDefinitions[0].linuxParameters = circular;
    assert.equal(checkTaskDefinition({ family: "a", containerDefinitions: deep })[0]?.path, "containerDefinitions[0]");
    assert.equal(checkTaskDefinition(circular)[0]?.rule, "unknown-field");
  });

  it("finds the one loop in a long chain of containers", () => {
    const count = 12_000;
    const chain = times(count, (index) => ({ name: `n${index}`, image: IMAGE, links: [`n${(index + 1) % count}`] }));
    const found = check(ec2({ containerDefinitions: chain })).filter((finding) => finding.rule === "dependency-cycle");
    assert.deepEqual(
      found.map((finding) => finding.path),
      [`containerDefinitions[${count - 1}].links[0]`],
    );
  });
});

describe("Fargate sizes", () => {
  it("parses units", () => {
    assert.deepEqual(["1 vCPU", ".25vcpu", "512", 512, "1 GB", "1.5", "", -1, {}].map(parseCpu), [
      1024,
      256,
      512,
      512,
      ...times(5, () => undefined),
    ]);
    assert.deepEqual(["2 GB", "0.5gb", " 512 ", "1 vCPU"].map(parseMemory), [2048, 512, 512, undefined]);
  });

  it("rounds up, within what the operating system can have", () => {
    assert.deepEqual(smallestFargateSize({}), { cpu: 256, memory: 512 });
    assert.deepEqual(smallestFargateSize({ cpu: 256, memory: 1025 }), { cpu: 256, memory: 2048 });
    assert.deepEqual(smallestFargateSize({ memory: 122881 }), { cpu: 32768, memory: 249856 });
    assert.deepEqual(smallestFargateSize({ os: "WINDOWS_SERVER_2022_CORE" }), { cpu: 1024, memory: 2048 });
    assert.equal(smallestFargateSize({ cpu: 4097, os: "windows" }), undefined);
    assert.equal(smallestFargateSize({ cpu: 32769 }), undefined);
  });

  it("keeps each size that is already valid", () => {
    for (const size of FARGATE_SIZES.flatMap((tier) => tier.memory.map((memory) => ({ cpu: tier.cpu, memory })))) {
      assert.deepEqual(smallestFargateSize(size), size);
      assert.deepEqual(check(fargate(size)), []);
    }
  });
});
