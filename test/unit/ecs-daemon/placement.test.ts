import assert from "node:assert/strict";
import fc from "fast-check";
import { defineDaemon } from "../../../components/daemon/define";
import { planDaemon } from "../../../components/ecs/daemon/plan";

const POOLS = ["a", "ab", "b", "gpu", "constructor"];

/** Evaluates the cluster query language, as far as daemons use it, for a host of `pool`. */
function selects(expression: string | undefined, pool: string | undefined): boolean {
  if (expression === undefined) return true;
  return expression.split(" or ").some((term) => {
    const [, operator, argument = ""] = /^attribute:longshore\.pool (==|!in|!exists) ?(.*)$/.exec(term) ?? [];
    assert.ok(operator, term);
    if (operator === "!exists") return pool === undefined;
    if (pool === undefined) return false;
    return operator === "==" ? argument === pool : !argument.slice(1, -1).split(", ").includes(pool);
  });
}

const override = fc.constantFrom<any>(
  {},
  { environment: { OWN: "1" } },
  { skip: "no" },
  { skip: null },
  { on: { ecsEc2: { skip: "no" } } },
);
const scenario = fc.record({
  pools: fc.option(fc.subarray(POOLS, { minLength: 1 }), { nil: undefined }),
  overrides: fc.dictionary(fc.constantFrom(...POOLS, "elsewhere"), override),
  skip: fc.constantFrom(undefined, "opt-in"),
  namesPool: fc.boolean(),
});

describe("the services of a daemon on ECS", () => {
  it("give each host exactly one task, of its own pool's form, or none if it is skipped", () => {
    const property = fc.property(scenario, ({ pools, overrides, skip, namesPool }) => {
      const environment = namesPool && pools ? { POOL: "{{longshore.pool}}" } : {};
      const daemon = defineDaemon({ name: "agent", image: "a:1", skip, environment, pools: overrides });
      const { services, coverage, problems } = planDaemon(daemon, { label: "c", attribute: "longshore.pool", pools });
      assert.deepEqual(problems, []);
      for (const pool of pools ?? [...POOLS, undefined]) {
        const own = pool !== undefined && Object.hasOwn(overrides, pool) ? overrides[pool] : {};
        const isSkipped = Boolean(own.on ?? (own.skip === undefined ? skip : own.skip));
        const running = services.filter(({ expression }) => selects(expression, pool));
        assert.equal(running.length, isSkipped ? 0 : 1, `tasks on a host of ${pool}`);
        const row = coverage.find(({ target }) => target === `ecsEc2:c/${pool}`) ?? coverage.at(-1);
        assert.equal(row?.via, isSkipped ? "skipped" : "daemon-service");
        if (isSkipped) continue;
        assert.equal(running[0]!.settings.environment.OWN, own.environment?.OWN);
        if ("POOL" in environment) assert.equal(running[0]!.pool, pool);
      }
      assert.ok(services.filter(({ expression }) => selects(expression, undefined)).length <= 1);
    });
    fc.assert(property, { seed: 7, numRuns: 400 });
  });
});
