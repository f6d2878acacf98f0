import assert from "node:assert/strict";
import { DockerFleet } from "../../../components/host";
import { deploy, refusal } from "../support/deploy";

const AGENT = { name: "agent", image: "registry.example.com/agent:1", pools: { lab: { skip: "not monitored" } } };
const hostsOf = (...keys: string[]) =>
  Object.fromEntries(keys.map((key) => [key, { address: `ssh://${key}.example.com` }]));

/** The hosts that each host waits for. */
async function orderOf(args: any) {
  const deployment = await deploy(() => new DockerFleet("edge", { daemons: [AGENT], ...args }));
  const keyIn = (name: string) => /edge-(\w)/.exec(name)![1];
  const hosts = deployment
    .all("DockerHost")
    .map(({ name, dependencies }) => `${keyIn(name)}: ${dependencies.map(keyIn).sort()}`);
  return hosts.sort();
}

describe("DockerFleet", () => {
  it("has each batch wait for the rollouts of the one before", async () => {
    const hosts = hostsOf("c", "a", "b", "d", "e");
    assert.deepEqual(await orderOf({ hosts }), ["a: c", "b: a", "c: ", "d: b", "e: d"]);
    assert.deepEqual(await orderOf({ hosts, batchSize: 2 }), ["a: ", "b: a,c", "c: ", "d: a,c", "e: b,d"]);
  });

  it("keeps the order across a host that runs nothing", async () => {
    const hosts = { ...hostsOf("a", "b", "c"), b: { address: "ssh://b.example.com", pool: "lab" } };
    assert.deepEqual(await orderOf({ hosts }), ["a: ", "b: a", "c: a"]);
  });

  it("covers each host with the fleet's daemons and its own", async () => {
    const hosts = { ...hostsOf("a"), b: { address: "ssh://b.example.com", daemons: [{ ...AGENT, name: "extra" }] } };
    const { result } = await deploy(() => new DockerFleet("edge", { hosts, daemons: [AGENT] }));
    assert.deepEqual(
      result.coverage.map(({ daemon, target }) => `${daemon} ${target}`),
      ["agent docker:edge-a", "agent docker:edge-b", "extra docker:edge-b"],
    );
  });

  for (const [args, expected] of [
    [{ batchSize: 0 }, /batchSize: is 0, but needs at least 1/],
    [
      { hosts: { ...hostsOf("a"), b: { address: "ssh://a.example.com" } } },
      /hosts\.b\.address: is also the address of "a"/,
    ],
    [{ hosts: { a: { address: "a" } } }, /DockerHost "edge-a" of DockerFleet "edge".*address: "a" is not an address/s],
    [{ transform: { hosts: { z: { opts: {} } } } }, /transform\.hosts\.z: has nothing to change/],
  ] as const) {
    it(`refuses ${JSON.stringify(args)}`, async () => {
      assert.match(
        await refusal(() => new DockerFleet("edge", { hosts: hostsOf("a"), daemons: [AGENT], ...args })),
        expected,
      );
    });
  }
});
