// Ways to lose a volume's data that volume-sequences.test.ts does not draw, and the plainest of those that it does.
import assert from "node:assert/strict";
import { hasRelease } from "../../sandbox";
import { useRig } from "./hosts/rig";
import { Estate, store, useVolumeMark, type Wanted, warnedOf } from "./volumes/estate";

describe("A volume's data", () => {
  const rig = useRig();
  const { mark, left } = useVolumeMark(rig);
  const volume = (resource: string, more: Partial<Wanted> = {}): Wanted => ({
    resource,
    name: `${mark}-${resource}`,
    ...more,
  });
  const renamed = (one: Wanted): Wanted => ({
    ...one,
    resource: `${one.resource}-new`,
    aliases: [{ resource: one.resource }],
  });

  async function filled(estate: Estate) {
    const states = [...(await estate.volumes()).values()];
    const checks = states.map(store);
    return { sources: states.map(({ source }) => source).sort(), areThere: () => checks.map((isThere) => isThere()) };
  }
  const sourcesOf = async (estate: Estate) => [...(await estate.volumes()).values()].map(({ source }) => source).sort();

  it("stays through a forced replacement or a new provider, whatever was renamed or stopped being secret", async () => {
    const estate = await Estate.create(rig);
    const [a, b, c] = [volume("a"), volume("b"), volume("c", { label: "x", isSecret: true })];
    const d = volume("d", { deleteBeforeReplace: "transformation" });
    await estate.up([a, b, c, d]);
    const { sources, areThere } = await filled(estate);
    const edited = [renamed(a), renamed(b), { ...c, isSecret: false }, d];
    await estate.up(edited);
    await estate.rename();
    edited[1]!.provider = "one";
    await estate.up(edited, { replace: ["a-new", "c", "d"] });
    assert.deepEqual([await sourcesOf(estate), areThere()], [sources, [true, true, true, true]]);
    await estate.stack.destroy();
    assert.deepEqual(await left(), []);
  });

  it("stays when the update that renames or moves its parent fails before it gets to the volume", async () => {
    const estate = await Estate.create(rig);
    const [a, b] = [volume("left-a", { parent: "left" }), volume("b", { parent: "right" })];
    await estate.up([a, b]);
    const { sources, areThere } = await filled(estate);
    const program = [{ ...a, resource: "port-a" }, b];
    await estate.up(program, { areParentsMoved: true, failure: "first" });
    await estate.up(program, { areParentsMoved: true });
    assert.deepEqual([await sourcesOf(estate), areThere()], [sources, [true, true]]);
    await estate.stack.destroy();
  });

  it("is out of reach of a new stack that takes its stack's old name", async () => {
    const estate = await Estate.create(rig);
    await estate.up([volume("a")]);
    const { sources, areThere } = await filled(estate);
    const namesake = await (await estate.rename())();
    await namesake.up([volume("a")]);
    assert.notDeepEqual(await sourcesOf(namesake), sources);
    await namesake.stack.destroy();
    assert.deepEqual(areThere(), [true]);
    await estate.stack.destroy();
  });

  it("stays once the volume is shared, also by another resource, in an update that fails", async () => {
    const estate = await Estate.create(rig);
    await estate.up([volume("a"), volume("b"), volume("c")]);
    const { sources, areThere } = await filled(estate);
    const shared = [
      volume("a", { name: sources[0], scope: "shared" }),
      volume("b", { name: sources[1], autoprovision: true, deleteBeforeReplace: "transformation" }),
      volume("other", { name: sources[2], scope: "shared" }),
    ];
    await estate.up(shared, { failure: "last" });
    await estate.stack.destroy();
    assert.deepEqual(areThere(), [true, true, true]);
  });

  it("is named by the preview of what discards it, which also says when it cannot ask the host", async () => {
    const estate = await Estate.create(rig);
    await estate.up([volume("a")]);
    const { sources, areThere } = await filled(estate);
    const { relay, host } = await rig.relayed("tls");
    relay.isDown = true;
    const changed = [volume("a", { label: "x" })];
    const preview = await estate.preview(changed, { replace: ["a"], connection: host });
    assert.match(
      preview.output,
      new RegExp(`cannot be asked. If this replaces the task volume "${mark}-a" .* loses its data`),
    );
    assert.deepEqual(warnedOf(await estate.preview(changed)), sources);
    assert.deepEqual(areThere(), [true]);
    await estate.stack.destroy();
  });

  it("is safe in a stack of the last release from the first command on", async function () {
    if (!hasRelease()) this.skip();
    const estate = await Estate.create(rig);
    const [a, b, c] = [volume("a"), volume("b", { label: "x", isSecret: true }), volume("c")];
    estate.project.install("release");
    await estate.up([a, b, c]);
    await estate.up([renamed(a), b, renamed(c)]);
    const { sources, areThere } = await filled(estate);
    estate.project.install("checkout");
    const program = [renamed(a), b, renamed(c)];
    const { steps } = await estate.preview(program);
    assert.deepEqual([...new Set(steps.map(({ op }) => op))].sort(), ["create", "update"]);

    // Nothing on the host tells the stack's own volume from that of a stack which had its name.
    const namesake = await (await estate.rename())();
    assert.match(
      (await namesake.up([b], { isRefused: true })).output,
      /Run `pulumi up` once, without --replace, on the stack that has it/,
    );
    await namesake.stack.destroy();

    const { output } = await estate.up([{ ...renamed(a), provider: "one" }, b, renamed(c)], { replace: ["c-new"] });
    assert.match(output, new RegExp(`${sources[2]} on .* stays with its data`));
    assert.deepEqual([(await sourcesOf(estate)).slice(0, 2), areThere()], [sources.slice(0, 2), [true, true, true]]);

    // A released volume that has become shared is no longer in the way of a new task volume.
    await estate.up([{ ...b, name: sources[1]!, autoprovision: true }]);
    await estate.up([b]);
    await estate.stack.destroy();
    assert.deepEqual((await left()).sort(), sources.slice(1));
  });
});
