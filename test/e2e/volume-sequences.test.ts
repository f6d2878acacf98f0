// Seeded sequences of edits to volumes, under the real Pulumi and Docker engines. A stack holds many sequences, which share
// its failures and renames. For a long run, set LONGSHORE_SEQUENCE_STACKS, _VOLUMES (in each), _STEPS and _SEED.
import assert from "node:assert/strict";
import { hasRelease } from "../../sandbox";
import { useRig } from "./hosts/rig";
import { randomFrom } from "./support/random";
import { Estate, type Plan, store, useVolumeMark, type Wanted, warnedOf } from "./volumes/estate";

const setting = (name: string, usual: number) => Number(process.env[`LONGSHORE_SEQUENCE_${name}`] ?? usual);
const [STACKS, VOLUMES, STEPS, SEED] = [
  setting("STACKS", 1),
  setting("VOLUMES", 25),
  setting("STEPS", 6),
  setting("SEED", 1),
];

interface Sequence {
  wanted: Wanted;
  /** Its resource's outputs in state. */
  state?: any;
  isRemoved?: boolean;
  isReplaced?: boolean;
  history: string[];
}

type Pick = <T>(...choices: T[]) => T;

function move(sequence: Sequence, changes: Partial<Wanted>, pick: Pick) {
  const { resource, parent, aliases = [] } = sequence.wanted;
  const moved = { ...sequence.wanted, ...changes };
  const isFirst = aliases.length === 0 && sequence.state;
  const all = [...aliases, pick<any>({ resource, parent }, isFirst ? sequence.state.urn : { resource, parent })];
  sequence.wanted = {
    ...moved,
    aliases: all.filter((one) => one.resource !== moved.resource || one.parent !== moved.parent),
  };
}

const EDITS: Record<string, (sequence: Sequence, pick: Pick) => unknown> = {
  rename: (sequence, pick) => move(sequence, { resource: `${sequence.wanted.resource}r` }, pick),
  parent: (sequence, pick) => move(sequence, { parent: pick("left", "right", undefined) }, pick),
  provider: ({ wanted }, pick) => (wanted.provider = pick("one", "two", undefined)),
  replace: (sequence) => (sequence.isReplaced = true),
  replaceAgain: (sequence) => (sequence.isReplaced = true),
  label: ({ wanted }, pick) => (wanted.label = pick("a", "b", undefined)),
  secret: ({ wanted }) => (wanted.isSecret = !wanted.isSecret),
  deleteFirst: ({ wanted }) => (wanted.deleteBeforeReplace = wanted.deleteBeforeReplace ? undefined : "option"),
  scope({ wanted, state }, pick) {
    const isShared = wanted.scope === "shared";
    const name = isShared
      ? wanted.name.replace(/^ecs-longshore-1-|-[0-9a-f]{20}$/g, "")
      : pick(state?.source, state?.source, undefined);
    Object.assign(wanted, { scope: isShared ? "task" : "shared", autoprovision: !isShared, name: name ?? wanted.name });
  },
};

/** The model: whether a resource in `state` that now wants this has to keep its volume. */
function keepsVolume(state: any, { scope = "task", name, label }: Wanted): boolean {
  if (scope === "shared") return name === state.source;
  const version = state.labels?.version;
  const stored = version?.plaintext ? JSON.parse(version.plaintext) : version;
  return state.scope === "task" && state.name === name && stored === label;
}

describe("Random sequences of edits to volumes", () => {
  const rig = useRig();
  const { mark, left } = useVolumeMark(rig);

  for (let seed = SEED; seed < SEED + STACKS; seed++) {
    it(`discard data only by a delete, or after a warning that names the volume (seed ${seed})`, async () => {
      const random = randomFrom(seed);
      const pick: Pick = (...choices) => choices[Math.floor(random() * choices.length)]!;
      const estate = await Estate.create(rig);
      const sequences = Array.from({ length: VOLUMES }, (_, at): Sequence => {
        const wanted = {
          resource: `v${at}`,
          name: `${mark}-${at}`,
          label: pick("a", undefined),
          isSecret: pick(true, false),
        };
        return { wanted, history: [] };
      });
      const present = () => sequences.filter(({ isRemoved }) => !isRemoved);
      const program = () => present().map(({ wanted }) => wanted);
      /** By volume: whether its data is there, and whose it is. */
      const data = new Map<string, { isThere: () => boolean; sequence: Sequence }>();
      const [forfeit, shared] = [new Set<string>(), new Set<string>()];
      const told = ({ history }: Sequence) => history.join("\n");

      async function verify(isComplete: boolean) {
        for (const [name, { isThere, sequence }] of data) {
          if (isThere()) continue;
          assert.ok(forfeit.has(name) && !shared.has(name), `${name} lost its data:\n${told(sequence)}`);
          data.delete(name);
        }
        const volumes = await estate.volumes();
        for (const sequence of present()) {
          const { wanted, state: before } = sequence;
          const names = [wanted, ...(wanted.aliases ?? [])].map((one: any) => one.resource ?? one.split("::").at(-1));
          const state = names.map((name) => volumes.get(name)).find(Boolean);
          if (before && keepsVolume(before, wanted)) assert.equal(state.source, before.source, told(sequence));
          if (isComplete) assert.ok(keepsVolume(state, wanted), told(sequence));
          assert.ok(
            await rig.volume(state.source),
            `${state.source} is in state, and not on the host:\n${told(sequence)}`,
          );
          if (!data.has(state.source)) data.set(state.source, { isThere: store(state), sequence });
          if (state.scope === "shared") shared.add(state.source);
          forfeit.delete(state.source);
          sequence.state = state;
          if (isComplete) wanted.aliases = [];
        }
      }

      if (seed % 2 === 1 && hasRelease()) {
        estate.project.install("release");
        await estate.up(program());
        await verify(true);
        estate.project.install("checkout");
      }
      await estate.up(program());
      await verify(true);

      for (let step = 0; step < STEPS; step++) {
        const failure = pick<Plan["failure"]>(undefined, undefined, undefined, "last", "midway");
        const stackEdit = pick("", "", "stack renamed", "stack renamed and made again");
        if (stackEdit) {
          const makeAgain = await estate.rename();
          if (stackEdit.endsWith("again")) {
            const namesake = await makeAgain();
            await namesake.up(
              program()
                .filter(({ scope }) => scope !== "shared")
                .map((one) => ({ ...one, aliases: [] })),
            );
            for (const { source } of (await namesake.volumes()).values())
              assert.ok(!data.has(source), `${source} was adopted`);
            await namesake.stack.destroy();
          }
          const volumes = await estate.volumes();
          for (const { state, wanted } of present()) {
            state.urn = volumes.get(state.urn.split("::").at(-1)).urn;
            wanted.aliases = wanted.aliases?.map((one) =>
              typeof one === "string" ? one.replace(/^[^:]+:[^:]+:[^:]+/, `urn:pulumi:${estate.stack.name}`) : one,
            );
          }
        }
        for (const sequence of present()) {
          sequence.isReplaced = false;
          const edits = Array.from({ length: pick(1, 2, 3) }, () => pick(...Object.keys(EDITS)));
          for (const edit of edits) EDITS[edit]!(sequence, pick);
          sequence.isRemoved = random() < 0.02;
          if (sequence.isRemoved) forfeit.add(sequence.state.source);
          const what = [stackEdit, ...edits, sequence.isRemoved && "removed", failure && `fails ${failure}`];
          sequence.history.push(`${what.filter(Boolean).join(", ")}: ${JSON.stringify(sequence.wanted)}`);
        }
        const replace = present().flatMap(({ isReplaced, wanted }) => (isReplaced ? wanted.resource : []));
        const warned = warnedOf(await estate.preview(program(), { replace, failure }));
        for (const name of warned) forfeit.add(name);
        for (const sequence of present()) {
          const { state, wanted } = sequence;
          const isLost = state.scope === "task" && !keepsVolume(state, wanted);
          assert.equal(warned.includes(state.source), isLost, `the warning about ${state.source}:\n${told(sequence)}`);
        }
        await estate.up(program(), { replace, failure });
        await verify(failure === undefined);
      }

      await estate.stack.destroy();
      for (const name of shared) assert.ok(data.get(name)!.isThere(), `${name}:\n${told(data.get(name)!.sequence)}`);
      for (const name of await left())
        assert.ok(shared.has(name), `${name} is left:\n${told(data.get(name)!.sequence)}`);
    });
  }
});
