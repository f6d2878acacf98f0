import { randomBytes } from "node:crypto";
import { underRoot } from "../connection";
import { shortDigest } from "../digest";
import { ScriptError, withEngine, withShell } from "../engine";
import { listContainers, nameOf } from "../engine/containers";
import { changedFields, hasUnknown, type ResourceKind } from "../kind";
import { onHost } from "../on-host";
import { inform, warn } from "../report";
import { ENSURE, READ, RELEASE } from "./scripts";
import { type DirectoryInputs, directoryProblems } from "./settings";

interface Claimed extends DirectoryInputs {
  hostPath: string;
  nonce: string;
}

interface DirectoryState extends Claimed {
  /** Whether this resource created the directory. */
  created: boolean;
  /** What is on the host. */
  found: { uid: number; gid: number; mode: string; isClaimed: boolean; hasBootEntry: boolean };
}

const DEFAULT_MODE = "0755";
const SETTINGS = ["path", "uid", "gid", "mode", "manage", "recreateAtBoot"] as const;

const fourDigits = (mode: string): string => mode.padStart(4, "0").slice(-4);
const hostPathOf = ({ host, path }: DirectoryInputs): string => underRoot(host.root, path);

async function run(verb: string, text: string, directory: Claimed, isMounted = false): Promise<string> {
  const { host, hostPath, owner, nonce, uid, gid, mode, manage, recreateAtBoot } = directory;
  const variables = {
    root: underRoot(host.root, "/").replace(/\/$/, ""),
    path: hostPath,
    key: shortDigest(16, hostPath),
    owner,
    nonce,
    uid,
    gid,
    mode: mode && fourDigits(mode),
    manage: manage ? "yes" : "",
    mounted: isMounted ? "yes" : "",
    // tmpfiles.d reads C escapes within quotes, and `%` as a specifier.
    boot_path: recreateAtBoot ? hostPath.replace(/["\\]/g, "\\$&").replaceAll("%", "%%") : "",
  };
  try {
    return await withShell(host, (shell) => shell.run({ text, variables, sudo: host.sudo }));
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    const fix = !host.sudo && /denied|not permitted/.test(error.message) ? " Set sudo on the host." : "";
    throw new Error(
      `Cannot ${verb} the directory ${JSON.stringify(hostPath)} on ${host.address}: ${error.message}.${fix}`,
    );
  }
}

function stateOf(directory: Claimed, description: string): DirectoryState {
  const [, made, claimed, boot, uid, gid, mode] =
    /(yes|no) (yes|no) (yes|no) (\d+) (\d+) (\d+)$/.exec(description) ?? [];
  if (mode === undefined) throw new Error(`${directory.host.address} answered ${JSON.stringify(description)} to stat.`);
  const found = { uid: Number(uid), gid: Number(gid), mode: fourDigits(mode) };
  return {
    ...directory,
    created: made === "yes",
    found: { ...found, isClaimed: claimed === "yes", hasBootEntry: boot === "yes" },
  };
}

/** The fields in which the directory is not what `inputs` ask for. */
function driftedFields({ found, created }: DirectoryState, { uid, gid, mode }: DirectoryInputs): string[] {
  const wantedMode = mode ?? (created ? DEFAULT_MODE : found.mode);
  const wanted = { ...found, uid: uid ?? found.uid, gid: gid ?? found.gid, mode: fourDigits(wantedMode) };
  return changedFields(found, wanted, ["uid", "gid", "mode"]);
}

async function ensure(inputs: DirectoryInputs, nonce: string): Promise<DirectoryState> {
  const directory = { ...inputs, hostPath: hostPathOf(inputs), nonce };
  const state = stateOf(directory, await run("set up", ENSURE, directory));
  if (!state.created && !inputs.manage && driftedFields(state, inputs).length > 0) {
    const { uid, gid, mode } = state.found;
    const subject = `The directory ${JSON.stringify(state.hostPath)} on ${inputs.host.address}`;
    warn(`${subject} existed, and keeps its owner ${uid}:${gid} and mode ${mode}. Set manage to change them.`);
  }
  return state;
}

async function read(state: DirectoryState): Promise<DirectoryState | undefined> {
  const description = await run("read", READ, state);
  return description === "" ? undefined : stateOf(state, description);
}

/** An empty directory can be removed from under a container, whose later writes would then fail. */
async function containersMounting({ host, hostPath }: DirectoryState): Promise<string[]> {
  const containers = await withEngine(host, (engine) => listContainers(engine));
  return containers.filter(({ Mounts }) => Mounts?.some(({ Source }) => Source === hostPath)).map(nameOf);
}

export const hostDirectory: ResourceKind<DirectoryInputs, DirectoryState> = onHost<DirectoryInputs, DirectoryState>({
  async check(inputs) {
    const problems = directoryProblems(inputs);
    if (problems.length > 0 || hasUnknown(inputs.path)) return { problems };
    return { inputs: Object.assign({ hostPath: hostPathOf(inputs) }, inputs) };
  },
  async diff(state, inputs) {
    if (hasUnknown(inputs.path) || hostPathOf(inputs) !== state.hostPath) return { updates: [], replaces: ["path"] };
    const drift = state.created || inputs.manage ? driftedFields(state, inputs) : [];
    if (state.found.hasBootEntry !== Boolean(inputs.recreateAtBoot)) drift.push("recreateAtBoot");
    return { updates: [...changedFields<DirectoryInputs>(state, inputs, SETTINGS), ...drift], replaces: [] };
  },
  async create(inputs) {
    const state = await ensure(inputs, randomBytes(8).toString("hex"));
    return { id: state.hostPath, state };
  },
  read,
  isThere: async (state) => (await read(state))?.found.isClaimed === true,
  update: (state, inputs) => ensure({ ...inputs, owner: state.owner }, state.nonce),
  async delete(state) {
    const users = await containersMounting(state);
    if ((await run("release", RELEASE, state, users.length > 0)) === "") return;
    const why = users.length > 0 ? `is mounted by ${users.join(", ")}` : "is not empty";
    inform(`The directory ${JSON.stringify(state.hostPath)} on ${state.host.address} ${why}, and stays.`);
  },
});
