// Seeded faults against the real engine. For a long run, set LONGSHORE_FAULT_ROUNDS (rounds that call the provider
// directly), LONGSHORE_FAULT_PULUMI_ROUNDS and LONGSHORE_FAULT_SEED. Round n has the seed LONGSHORE_FAULT_SEED + n.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually } from "../../sandbox";
import { buildPackage } from "../../sandbox/testing/project";
import { modelOf, savedEntries, scratchFolder, writeArchive } from "../unit/provider/support/archives";
import { captureMessages } from "../unit/provider/support/managed";
import { FAULTS } from "./faults/faults";
import { type Command, DirectStack, type FaultStack, type Plan, PulumiStack } from "./faults/stacks";
import { AWKWARD, unique, useRig } from "./hosts/rig";
import { randomFrom } from "./support/random";

type Fault = keyof typeof FAULTS;

const setting = (name: string, usual: number) => Number(process.env[`LONGSHORE_FAULT_${name}`] ?? usual);
const SEED = setting("SEED", 0);
const ALL_FAULTS = Object.keys(FAULTS) as Fault[];
const DIRECT_FAULTS = ALL_FAULTS.filter((fault) => fault !== "pulumi is killed");
const PULUMI_FAULTS: Fault[] = ["pulumi is killed", ...ALL_FAULTS];
const PHASES = ["update", "create", "delete"] as const;

describe("Faults on a real host", () => {
  const rig = useRig();
  const said = captureMessages();
  const [archives, temporary] = [scratchFolder(), scratchFolder()];
  const shared = unique("shared");
  const treasure = randomBytes(4096);
  const struck: boolean[] = [];
  /** The latest time of an undisturbed command, which spreads the faults over the whole of one on any machine. */
  const durations = { up: 500, destroy: 150 };
  let treasureFile: string;

  before(async function () {
    if (!rig.sandbox.hasPrivateDocker) this.skip();
    buildPackage();
    await rig.docker.createVolume({ Name: shared });
    treasureFile = path.join((await rig.volume(shared))!.Mountpoint, "treasure");
    fs.writeFileSync(treasureFile, treasure);
  });
  after(async () => {
    if (!rig.sandbox.hasPrivateDocker) return;
    await rig.docker.getVolume(shared).remove({ force: true });
    console.log(`    ${struck.filter(Boolean).length} of ${struck.length} faults struck while the command was running`);
  });

  async function hostHolds(tag: string, ids: string[], directory: string) {
    const { Volumes } = await rig.docker.listVolumes({ filters: { label: [`shared=${shared}`] } });
    const folder = path.join(rig.root, directory);
    assert.deepEqual(fs.readFileSync(treasureFile), treasure);
    return {
      tagged: await rig.imageId(tag),
      images: (await Promise.all(ids.map((id) => rig.imageId(id)))).filter(Boolean),
      releases: Volumes.map(({ Labels }) => Labels.release),
      mode: fs.statSync(folder, { throwIfNoEntry: false })?.mode.toString(8),
    };
  }

  async function timed(command: Command, stack: FaultStack, plan: Plan) {
    const startedAt = Date.now();
    await stack.run(command, plan);
    if (stack instanceof DirectStack && !stack.env) durations[command] = Date.now() - startedAt;
  }

  async function round(seed: number, fault: Fault, phase: (typeof PHASES)[number], stack: FaultStack) {
    const random = randomFrom(seed);
    const { relay, host: relayed } = await rig.relayed("ssh");
    const host = fault === "SSH is cut" || random() < 0.5 ? relayed : rig.socket;
    const [tag, directory, base] = [`${unique("app")}:1`, `/${unique(AWKWARD)}`, randomBytes(2e6)];
    const models = [await modelOf(tag, [base, randomBytes(2e5)]), await modelOf(tag, [base, randomBytes(2e5)])];
    const [earlier, plan] = (await Promise.all(
      models.map(async (model, release) => {
        const archive = await writeArchive(path.join(archives, `${release}.tar`), savedEntries([model]));
        return { host, shared, directory, archive, release: String(release) };
      }),
    )) as [Plan, Plan];
    const command = phase === "delete" ? "destroy" : "up";
    if (phase !== "create") await timed("up", stack, phase === "update" ? earlier : plan);

    // Its connection is another, so that nothing in this process puts the two stacks in order.
    const neighbour = new DirectStack();
    const onOtherLink = { host: host === relayed ? rig.socket : relayed };
    const neighbourCommand = fault === "a second stack runs at once" && random() < 0.6 ? "up" : "destroy";
    if (fault === "a second stack runs at once" && (neighbourCommand === "destroy" || phase === "update")) {
      await neighbour.run("up", { ...(phase === "update" ? earlier : plan), ...onOtherLink });
    }
    struck.push(
      await FAULTS[fault]({
        ...{ rig, relay, plan, tag, random },
        duration: durations[command] * 0.7,
        start: () => stack.start(command, plan),
        runNeighbour: () => neighbour.run(neighbourCommand, { ...plan, ...onOtherLink }),
      }),
    );
    // Two stacks must not need any recovery.
    if (fault !== "a second stack runs at once") await stack.recover(command, plan);

    const ids = models.map(({ id }) => id);
    const nothing = { tagged: undefined, images: [], releases: [], mode: undefined };
    const releases = [command, neighbourCommand].filter((one) => one === "up").map(() => "1");
    const deployed = { tagged: ids[1], images: [ids[1]], releases, mode: "40750" };
    assert.deepEqual(await hostHolds(tag, ids, directory), releases.length > 0 ? deployed : nothing);
    if (command === "up") assert.ok(await stack.isSettled(plan), "another update would change something");

    await Promise.all([command === "up" && timed("destroy", stack, plan), neighbour.run("destroy", plan)]);
    assert.deepEqual(await hostHolds(tag, ids, directory), nothing);
    assert.deepEqual(fs.readdirSync(path.join(rig.root, "var/lib/longshore/directories")), []);
    await eventually(() => assert.deepEqual(fs.readdirSync(temporary), []));
  }

  function rounds(
    count: number,
    faults: Fault[],
    label: string,
    stackFor: (fault: Fault) => FaultStack | Promise<FaultStack>,
  ) {
    for (let seed = SEED; seed < SEED + count; seed++) {
      const fault = faults[seed % faults.length]!;
      const phases = fault === "the disk is full" ? PHASES.slice(0, 2) : PHASES;
      const phase = phases[(seed + Math.floor(seed / faults.length)) % phases.length]!;
      it(`recovers when ${fault} during ${phase}, ${label} (seed ${seed})`, async () => {
        await round(seed, fault, phase, await stackFor(fault)).catch((error) => {
          console.log(`The provider said:\n${said.text}`);
          throw error;
        });
      });
    }
  }

  rounds(setting("ROUNDS", 12), DIRECT_FAULTS, "calling the provider", (fault) =>
    fault === "the provider is killed" ? new DirectStack({ ...rig.sandbox.env, TMPDIR: temporary }) : new DirectStack(),
  );
  rounds(setting("PULUMI_ROUNDS", 1), PULUMI_FAULTS, "under Pulumi", () => PulumiStack.create(rig.sandbox));
});
