import { randomBytes } from "node:crypto";
import { UNKNOWN } from "../../base/unknown";
import { type Claim, dropClaims, listClaims } from "../claims";
import { type Engine, ifReachable, withEngine } from "../engine";
import { type Change, changedFields, hasUnknown, type ResourceKind } from "../kind";
import { onHost } from "../on-host";
import { inform, warn } from "../report";
import { differences, inspectVolume, isOwn, matchesInputs, removeVolume, type Volume } from "./docker-volumes";
import { sharedVolume, taskVolume } from "./ensure";
import { heldVolumes, holdersOf, isShared, takeOver } from "./holders";
import { announceLoss, isReserved, isUnannounced, noteCreated, previewReplacement } from "./replacement";
import {
  ebsSource,
  OWNER_LABEL,
  specOf,
  taskNamePrefix,
  taskVolumeName,
  type VolumeInputs,
  volumeProblems,
} from "./settings";

/** What a preview can know of the outputs. An EBS volume has no Docker name. */
interface Names {
  dockerVolumeName?: string;
  source?: string;
}

type Inputs = VolumeInputs & Names;

interface VolumeState extends Inputs {
  mountpoint?: string;
  nonce?: string;
  /** The settings in which a shared volume differs from what is asked for. */
  differs?: string[];
  /** Whether a refresh found that the host does not name this resource as the task volume's holder. */
  isUnclaimed?: true;
}

const SETTINGS = [
  "autoprovision",
  "matchFullConfig",
  "timeoutSeconds",
  "hasSecrets",
  "task",
  "name",
  "identity",
] as const;

/** The old inputs of each resource. Before a replacement, Pulumi calls `check` a second time without them. */
const replaced = new Map<string | undefined, Partial<Inputs>>();

const named = (name: string | undefined): Names => ({ dockerVolumeName: name, source: name });

/** The names of a volume that is yet to be made. */
function newNames(inputs: VolumeInputs): Names {
  const { host, identity, ...settings } = inputs;
  if (inputs.ebs) return hasUnknown(inputs.ebs) ? {} : { source: ebsSource(inputs) };
  if (inputs.scope === "shared") return named(inputs.name);
  if (inputs.hasSecrets || hasUnknown(settings)) return {};
  return named(hasUnknown(identity) ? UNKNOWN : taskVolumeName(inputs));
}

/**
 * The names of an existing volume. A preview shows them as outputs, so a wrong one would show containers as replaced.
 */
async function presentNames(inputs: VolumeInputs, previous: Partial<Inputs>): Promise<Names> {
  if (inputs.ebs || inputs.scope === "shared") return newNames(inputs);
  const isUpdated = changedFields<Partial<Inputs>>(previous, inputs, [...SETTINGS, "host"]).length > 0;
  const holder = previous.identity ?? previous.owner;
  const held = isUpdated ? await ifReachable(inputs.host, (engine) => heldVolumes(engine, [holder])) : undefined;
  return named(held?.find((volume) => matchesInputs(volume, inputs))?.Name ?? previous.dockerVolumeName);
}

async function checked({ isPreview = false, ...given }: Inputs, previous: Partial<Inputs>): Promise<Inputs> {
  const inputs = { ...given, identity: given.identity ?? given.owner };
  if (previous.owner !== undefined) {
    if (inputs.resource !== undefined) replaced.set(inputs.resource, previous);
    return { ...inputs, ...(await presentNames(inputs, previous)) };
  }
  const { identity, owner, host = inputs.host } = replaced.get(inputs.resource) ?? {};
  const successor = { ...inputs, formerly: identity ?? owner };
  const kept = await previewReplacement(
    successor,
    host.address === inputs.host.address ? inputs.host : host,
    isPreview,
  );
  return { ...successor, ...(kept === undefined ? newNames(inputs) : named(kept)) };
}

function stateOf(inputs: VolumeState, volume: Volume): VolumeState {
  const differs = inputs.autoprovision ? Object.keys(differences(volume, inputs)) : [];
  const owner = (inputs.scope === "task" && volume.Labels?.[OWNER_LABEL]) || inputs.owner;
  return { ...inputs, ...named(volume.Name), mountpoint: volume.Mountpoint, differs, owner };
}

async function ensureVolume(inputs: VolumeInputs, nonce = ""): Promise<VolumeState> {
  if (inputs.ebs) return { ...inputs, source: ebsSource(inputs), mountpoint: ebsSource(inputs), nonce };
  const volume = await withEngine(inputs.host, (engine) =>
    inputs.scope === "shared" ? sharedVolume(engine, inputs) : taskVolume(engine, inputs, nonce),
  );
  return stateOf({ ...inputs, nonce }, volume);
}

function claimOf({ dockerVolumeName: subject = "", identity: holder = "", nonce = "" }: VolumeState): Claim {
  return { subject, holder, nonce };
}

async function read({ isUnclaimed: _, ...state }: VolumeState): Promise<VolumeState | undefined> {
  const name = state.dockerVolumeName;
  if (name === undefined) return state;
  return withEngine(state.host, async (engine) => {
    const volume = await inspectVolume(engine, name, state);
    if (state.scope === "shared") return volume && stateOf(state, volume);
    if (!volume || !isOwn(volume, state)) return void (await dropClaims(engine, [claimOf(state)]));
    const isOther = ({ holder, nonce }: Claim): boolean => holder !== state.identity || nonce !== state.nonce;
    const isUnclaimed = state.identity && holdersOf(volume, await listClaims(engine, name)).some(isOther);
    return { ...stateOf(state, volume), ...(isUnclaimed && { isUnclaimed }) };
  });
}

/** Removes a task volume, unless another resource has claimed it or no warning announced the loss of its data. */
async function release(engine: Engine, name: string, state: VolumeState): Promise<void> {
  const [volume, claims] = await Promise.all([inspectVolume(engine, name, state), listClaims(engine, name)]);
  const others = claims.filter(({ nonce }) => nonce !== state.nonce);
  const subject = `The volume ${name} on ${engine.label}`;
  if (others.some(isShared)) inform(`${subject} has been used as a shared volume, and stays.`);
  else if (volume !== undefined && others.length === 0) {
    if (!isOwn(volume, state)) warn(`${subject} was made by something else, and is left alone.`);
    else if (state.efs || !isUnannounced(name, state)) await removeVolume(engine, name, state);
    else {
      const fix = 'Use it again with scope: "shared" and that name, or remove it with `docker volume rm`.';
      warn(`${subject} stays with its data, as the preview could not tell that its replacement is empty. ${fix}`);
    }
  }
  await dropClaims(
    engine,
    claims.filter((claim) => !others.includes(claim)),
  );
}

function changeOf(state: VolumeState, inputs: VolumeInputs): Change {
  const updates = changedFields<VolumeInputs>(state, inputs, SETTINGS);
  const kindChanges = changedFields<VolumeInputs>(state, inputs, ["scope"]);
  if (state.isUnclaimed) updates.push("identity");
  if (kindChanges.length > 0) {
    const isKept = inputs.scope === "shared" && inputs.name === state.dockerVolumeName;
    return isKept ? { updates: [...updates, ...kindChanges], replaces: [] } : { updates, replaces: kindChanges };
  }
  if (state.ebs || inputs.ebs) {
    const changes = changedFields<VolumeInputs>(state, inputs, ["ebs"]);
    return state.ebs && inputs.ebs
      ? { updates: [...updates, ...changes], replaces: [] }
      : { updates, replaces: changes };
  }
  const [before, after] = [specOf(state), specOf(inputs)];
  const changes = changedFields(before, after, ["driver", "options", "labels"]).map((field) =>
    state.efs || inputs.efs ? "efs" : field.replace("options", "driverOpts"),
  );
  if (inputs.scope === "task") {
    const renamed =
      taskNamePrefix(state) === taskNamePrefix(inputs) ? [] : [state.name === inputs.name ? "task" : "name"];
    return { updates, replaces: [...new Set([...renamed, ...changes])] };
  }
  const refused = (state.differs ?? []).filter((field) => field === "driver" || inputs.matchFullConfig);
  return { updates: [...updates, ...changes, ...refused], replaces: state.name === inputs.name ? [] : ["name"] };
}

const volumeOnHost = onHost<Inputs, VolumeState>({
  async check(inputs, previous) {
    const problems = volumeProblems(inputs);
    return problems.length > 0 ? { problems } : { inputs: await checked(inputs, previous) };
  },
  diff: async (state, inputs) => changeOf(state, inputs),
  async create(inputs) {
    const state = await ensureVolume(inputs, randomBytes(6).toString("hex"));
    const id = state.dockerVolumeName ?? inputs.name;
    noteCreated(id, state);
    return { id, state };
  },
  read,
  isThere: async (state) => (await read(state)) !== undefined,
  async update(state, inputs) {
    if (inputs.ebs || inputs.scope === "shared") return ensureVolume(inputs, state.nonce);
    const { dockerVolumeName, source, mountpoint, differs, owner, nonce } = state;
    const updated = { ...inputs, dockerVolumeName, source, mountpoint, differs, owner, nonce };
    if (state.isUnclaimed || state.identity !== inputs.identity) {
      await withEngine(inputs.host, (engine) => takeOver(engine, claimOf(updated)));
    }
    return updated;
  },
  async delete(state) {
    const name = state.dockerVolumeName;
    if (name === undefined || state.scope === "shared" || isReserved(name)) return;
    await withEngine(state.host, (engine) => release(engine, name, state));
  },
});

export const hostVolume: ResourceKind<Inputs, VolumeState> = {
  ...volumeOnHost,
  async diff(state, inputs) {
    const change = await volumeOnHost.diff(state, inputs);
    const { dockerVolumeName: name, scope, efs, host } = state;
    if (change.replaces.length > 0 && name !== undefined && scope === "task" && !efs) {
      const isCertain = !hasUnknown(change.replaces.map((field) => inputs[field as keyof Inputs]));
      announceLoss(
        name,
        host,
        `a change of ${change.replaces.join(" and ")}${isCertain ? "" : ", if there is one,"} replaces it`,
      );
    }
    return change;
  },
};
