import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { readManifests } from "../../../components/eks/manifests/read";
import { SAMPLES, widget } from "./manifest-samples";
import { deployed, refused } from "./support";

describe("EksCluster's manifest files", () => {
  let folder: string;
  before(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "manifests-"));
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  const saved = (content: string | Buffer) => {
    const file = path.join(folder, "app.yaml");
    fs.writeFileSync(file, content);
    return { file };
  };
  const read = (content: string | Buffer) => readManifests([saved(content)], folder);
  const specsOf = (content: string | Buffer) => {
    const { objects, problems } = read(content);
    assert.deepEqual(problems, []);
    return objects.map(({ object }) => object.spec);
  };
  const faultOf = (content: string | Buffer) => String(read(content).problems.map(({ message }) => message));
  const jsonWith = (spec: string) => `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":${spec}}`;

  for (const [what, [content, specs]] of Object.entries(SAMPLES)) {
    it(`reads ${what} as kubectl does`, () => assert.deepEqual(specsOf(content), specs));
  }

  it("takes a file of any size, as bundles of CRDs are large", () => {
    const text = "x".repeat(2 ** 21);
    assert.deepEqual(specsOf(widget(text)), [text]);
  });

  // A float holds 2^62, but the provider would write it as 4611686018427388000.
  for (const number of [2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n, 2n ** 62n, 2n ** 64n - 1n, 10n ** 30n + 1n]) {
    it(`refuses to round ${number}`, () => {
      const message = new RegExp(`document 1 has in spec.a\\[0\\] the number ${number}, .*rounded.*64-bit floats`);
      for (const text of [widget(`{ a: [${number}] }`), jsonWith(`{"a":[${number}]}`)])
        assert.match(faultOf(text), message);
    });
  }

  it("refuses such a number in any form, and never quotes a Secret's", async () => {
    assert.match(faultOf(widget("0x7fff_ffff_ffff_ffff")), /the number 9223372036854775807/);
    const withSpec = (spec: unknown) => ({ manifests: [{ ...JSON.parse(jsonWith("0")), spec }] });
    for (const number of [2 ** 63, 2n ** 63n - 1n]) {
      assert.match(await refused(withSpec(number)), /manifests\[0\]: has in spec .*\[kubernetes-manifest-number\]/);
    }
    assert.deepEqual((await deployed(withSpec([1e18, 5n]))).one("Pod").inputs.spec, [1e18, 5]);
    const secret = faultOf(widget("12345678901234567891").replace("Widget", "Secret"));
    assert.match(secret, /has in spec a number, which would arrive rounded/);
    assert.doesNotMatch(secret, /12345/);
  });

  it("takes the bounds of a CRD's schema, which are floats in the cluster too", () => {
    const crd = (schema: string) => widget(`{ versions: [{ schema: { openAPIV3Schema: ${schema} } }] }`);
    assert.equal(faultOf(crd("{ properties: { a: { maximum: 9223372036854775807 } } }")), "");
    assert.match(faultOf(crd("{ properties: { a: { default: 9223372036854775807 } } }")), /rounded/);
  });

  it("warns of a value in another encoding, and goes on as kubectl does", async () => {
    const run = await deployed({ manifests: [saved(Buffer.from(widget("café"), "latin1"))] });
    assert.equal(run.one("Widget").inputs.spec, "caf\uFFFD");
    assert.match(run.warnings.join(), /app.yaml: document 1 has in spec a character that was not UTF-8/);
  });

  it("names the cause of what it cannot read", () => {
    assert.match(faultOf(Buffer.from(widget("a"), "utf16le").toString().replaceAll("\0", "\0\0\0")), /holds NUL/);
    assert.match(faultOf(widget("{{ .Values.spec }}")), /has a key at line 4 .*fill in the template/);
    assert.match(faultOf(`${jsonWith("1")}\n${jsonWith('{"a" "b"}')}`), /is not YAML at line 2 /);
    assert.match(faultOf(widget("{ <<: 1 }")), /a merge that cannot be resolved/);
    assert.match(faultOf(widget("&a [*a]")), /an anchor that holds itself/);
  });

  it("refuses aliases that multiply, without writing them out", () => {
    for (const seed of ["x", "[]", "{}"]) {
      const levels = Array.from({ length: 40 }, (_, at) => `&a${at + 1} { <<: { a: *a${at} }, b: *a${at} }`);
      assert.match(faultOf(widget(`[&a0 ${seed}, ${levels}]`)), /aliases for over 8 MiB/);
    }
  });
});
