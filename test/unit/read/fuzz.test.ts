import assert from "node:assert/strict";
import fc from "fast-check";
import { stringify } from "yaml";
import { InputError } from "../../../components/base/problem";
import { readTaskDefinition } from "../../../components/ecs/read";
import type { ApiShape } from "../../../components/rules/api/shapes";
import { TASK_DEFINITION } from "../../../components/rules/api/task-definition";
import { checkTaskDefinition } from "../../../components/rules/check";
import { problemsOf } from "./refusal";

const AWKWARD = [
  "null",
  "1.10",
  "// a",
  "/* a",
  "${a}",
  "{{ a }}",
  "'",
  '\\"',
  "a: b",
  "#",
  "*a",
  "\r\n",
  "\t",
  "\u2028",
  "\u0085",
  "\0",
  "é😀",
  "__proto__",
];
const text = fc.oneof(fc.string({ maxLength: 8 }), fc.constantFrom(...AWKWARD));

function valuesOf(shape: ApiShape): fc.Arbitrary<unknown> {
  if (shape.kind === "choice") return fc.constantFrom(...shape.values);
  if (shape.kind === "amount") return fc.nat().map(String);
  if (shape.kind === "integer") return fc.integer();
  if (shape.kind === "boolean") return fc.boolean();
  if (shape.kind === "list") return fc.array(valuesOf(shape.item), { maxLength: 2 });
  if (shape.kind === "map") return fc.dictionary(text, text, { maxKeys: 2 });
  if (shape.kind !== "object") return text;
  const fields = [...shape.fields];
  return fc.record(Object.fromEntries(fields.map(([key, field]) => [key, valuesOf(field)])), {
    requiredKeys: fields.filter(([, field]) => field.required).map(([key]) => key),
  });
}

const requests = valuesOf(TASK_DEFINITION);

/** Either a refusal, or a request whose fields and types are all right. */
function readsOrRefuses(input: string | Uint8Array): void {
  try {
    const malformed = checkTaskDefinition(readTaskDefinition(input)).filter(({ rule }) =>
      /^(unknown-field|field-)/.test(rule),
    );
    assert.deepEqual(malformed, []);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

const refusal = (input: string) => problemsOf(() => readTaskDefinition(input))[0]!.message;

describe("readTaskDefinition on generated input", () => {
  it("loses nothing of any request, in JSON or YAML", () => {
    fc.assert(
      fc.property(requests, (request) => {
        fc.pre((request as any).tags?.length !== 0);
        const json = JSON.stringify(request);
        const expected = JSON.stringify({ ...request, tags: request.tags?.length ? request.tags : undefined });
        for (const written of [json, JSON.stringify(request, null, "\t"), stringify(request)]) {
          assert.deepEqual(JSON.parse(JSON.stringify(readTaskDefinition(written))), JSON.parse(expected));
        }
      }),
      { seed: 4, numRuns: 60 },
    );
  });

  it("reads or refuses any JSON, text or bytes", () => {
    const pieces = fc.constantFrom(
      ..."{}[],:-?|>\"'#\n\t ",
      "&a ",
      "*a",
      "<<: ",
      "!!map ",
      "!a ",
      "---\n",
      "%YAML 1.2\n",
      "image",
      "taskDefinition: ",
      "Resources: ",
      "/*",
      "${",
    );
    const inputs = fc.oneof(fc.json(), fc.uint8Array(), fc.string({ unit: pieces, maxLength: 30, size: "max" }));
    fc.assert(fc.property(inputs, readsOrRefuses), { seed: 4, numRuns: 1500 });
  });

  it("reads or refuses any damaged file", () => {
    const files = fc
      .sample(requests, { seed: 4, numRuns: 10 })
      .flatMap((request) => [JSON.stringify(request), stringify(request)]);
    fc.assert(
      fc.property(fc.constantFrom(...files), fc.nat(), fc.nat(20), text, (file, place, cut, added) => {
        const at = place % file.length;
        readsOrRefuses(file.slice(0, at) + added + file.slice(at + cut));
      }),
      { seed: 4, numRuns: 150 },
    );
  });

  it("takes 1 MiB and not a byte more", () => {
    const full = "[]".padEnd(1 << 20);
    assert.deepEqual(readTaskDefinition(full), { containerDefinitions: [] });
    assert.match(refusal(`${full} `), /larger than 1 MiB/);
    assert.match(refusal("é".repeat(600_000)), /larger than 1 MiB/);
  });

  it("takes 64 levels and not one more", () => {
    const nested = (depth: number) =>
      `{"containerDefinitions":[],"status":${"[".repeat(depth - 1)}1${"]".repeat(depth - 1)}}`;
    assert.deepEqual(readTaskDefinition(nested(64)), { containerDefinitions: [] });
    for (const input of [nested(65), ...["[", '{"a":', "- ", "? ", "[a: "].map((opening) => opening.repeat(200_000))]) {
      assert.match(refusal(input), /deeper than 64/);
    }
  });

  it("counts the problems beyond the first thousand", () => {
    const problems = problemsOf(() => readTaskDefinition(`[${"1,".repeat(1500)}]`));
    assert.equal(problems.length, 1001);
    assert.match(problems.at(-1)!.message, /^And 500 more/);
  });

  it("refuses aliases that multiply or nest", () => {
    const chain = (count: number, link: (alias: string) => string) =>
      Array.from(
        { length: count },
        (_, index) => `- &a${index} ${index === 0 ? "{ a: b }" : link(`*a${index - 1}`)}`,
      ).join("\n");
    assert.match(refusal(chain(30, (alias) => `[${Array(9).fill(alias)}]`)), /through its aliases/);
    assert.match(refusal(chain(30, (alias) => `{ <<: [${alias}, ${alias}] }`)), /through its aliases/);
    assert.match(refusal(chain(70, (alias) => `[${alias}]`)), /deeper than 64/);
  });
});
