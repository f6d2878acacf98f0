// The package's entry as it ships. Each case has a process of its own, to see what is loaded.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as path from "node:path";
import ts from "typescript";

const ROOT = path.join(__dirname, "../..");
// The declarations are plain re-exports, so running them gives the values that they promise.
const DECLARED = { ...require("../../components/index.d.ts") };
const NAMES = Object.keys(DECLARED);

const PRINT_LOADED = "console.log(JSON.stringify(Object.keys(require.cache)));";

function run(type: "commonjs" | "module", program: string): string[] {
  const options = { cwd: ROOT, encoding: "utf8" } as const;
  return JSON.parse(execFileSync(process.execPath, [`--input-type=${type}`, "--eval", program], options));
}

describe("the package's entry", () => {
  before(() => require("../../scripts/build").build());

  it("has each value that it declares, and no other", () => {
    assert.deepEqual({ ...require("../../components") }, DECLARED);
  });

  it("loads nothing until a name is used, also under TypeScript's `import * as`", () => {
    const source = `import * as longshore from "pulumi-longshore"; void longshore; ${PRINT_LOADED}`;
    const program = ts.transpile(source, { module: ts.ModuleKind.CommonJS, esModuleInterop: true });
    assert.deepEqual(run("commonjs", program), [path.join(ROOT, "dist/components/index.js")]);
  });

  it("loads no other component for an ECS cluster and service", () => {
    const loaded = run("commonjs", `const { EcsCluster, EcsService } = require("pulumi-longshore"); ${PRINT_LOADED}`);
    assert.ok(loaded.some((file) => file.includes("dist/components/ecs/")));
    assert.deepEqual(
      loaded.filter((file) => /dist\/components\/(eks|kubernetes|host\/daemon|ecs\/schedule)\//.test(file)),
      [],
    );
  });

  it("gives an ES module every name, and loads no SDK that only some programs need", () => {
    const program = `
      import { createRequire } from "node:module";
      import assert from "node:assert/strict";
      import { ${NAMES} } from "pulumi-longshore";
      const require = createRequire(process.cwd() + "/");
      assert.deepEqual({ ${NAMES} }, { ...require("pulumi-longshore") });
      ${PRINT_LOADED}`;
    assert.deepEqual(
      run("module", program).filter((file) => /@pulumi\/(kubernetes|docker)\/|@aws-sdk\//.test(file)),
      [],
    );
  });

  it("serves the stub that stacks have in state", () => {
    const stub =
      'exports.handler = () => require("node:module").createRequire(process.cwd() + "/")("pulumi-longshore/provider").providerFor("ImageTar");';
    const methods = run("commonjs", `${stub} console.log(JSON.stringify(Object.keys(exports.handler())));`);
    assert.deepEqual(methods, ["check", "diff", "create", "read", "update", "delete"]);
  });
});
