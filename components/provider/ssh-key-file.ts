// `@pulumi/docker` can give ssh only the path of a key, and `refresh` and `destroy` run no program that could write
// one. So every operation on this resource writes the key, which stays until the Pulumi command ends.
import { lstatSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { removeAtExit } from "./engine/child";
import { keyFileText, keyFolder } from "./engine/ssh-options";
import { changedFields, hasUnknown, type ResourceKind } from "./kind";

interface KeyFile {
  owner: string;
  privateKey: string;
}

const written = new Map<string, string>();

function write({ owner, privateKey }: KeyFile): KeyFile {
  if (hasUnknown(privateKey)) return { owner, privateKey };
  const { uid } = userInfo();
  const folder = keyFolder(uid, owner);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== uid || (found.mode & 0o077) !== 0) {
    throw new Error(`${folder} is not a private folder of this account, so no key is written there. Remove it.`);
  }
  if (!written.has(owner)) removeAtExit(folder);
  written.set(owner, privateKey);
  writeFileSync(`${folder}/${process.pid}`, keyFileText(privateKey), { mode: 0o600 });
  renameSync(`${folder}/${process.pid}`, `${folder}/key`);
  return { owner, privateKey };
}

/** Writes the key from state, unless this command has already written the program's, which is newer. */
function writeStored(state: KeyFile): KeyFile {
  write({ owner: state.owner, privateKey: written.get(state.owner) ?? state.privateKey });
  return state;
}

export const sshKeyFile: ResourceKind<KeyFile, KeyFile> = {
  check: async (inputs) => ({ inputs: write(inputs) }),
  diff: async (state, inputs) => ({ updates: changedFields(state, inputs, ["owner", "privateKey"]), replaces: [] }),
  create: async (inputs) => ({ id: inputs.owner, state: write(inputs) }),
  read: async (state) => writeStored(state),
  update: async (_state, inputs) => write(inputs),
  delete: async (state) => void writeStored(state),
};
