// What a HostDirectory asks for. Programs load this too.
import type { Problem } from "../../base/problem";
import { isUnknown } from "../../base/unknown";
import { hostPathProblems, shellProblems, underRoot } from "../connection";
import type { OnHost } from "../on-host";

/** The largest id that `chown` takes. The next is its "leave as it is". */
const LARGEST_ID = 2 ** 32 - 2;

/** `HostDirectoryArgs`, with its values resolved. */
export interface DirectoryInputs extends OnHost {
  path: string;
  uid?: number;
  gid?: number;
  mode?: string;
  manage?: boolean;
  recreateAtBoot?: boolean;
}

/** The faults among a directory's settings. Any value may be unknown. */
export function directoryProblems({ host, path, uid, gid, mode, manage }: DirectoryInputs): Problem[] {
  const problems = [...shellProblems("host", host, "a HostDirectory"), ...hostPathProblems("path", path)];
  if (!isUnknown(path) && path.startsWith("/") && underRoot("/", path) === "/") {
    problems.push({ path: "path", message: "is the root directory. Name a directory in it." });
  }
  for (const [field, id] of Object.entries({ uid, gid })) {
    if (id === undefined || isUnknown(id) || (Number.isInteger(id) && id >= 0 && id <= LARGEST_ID)) continue;
    problems.push({ path: field, message: `is ${id}, but must be a whole number from 0 to ${LARGEST_ID}.` });
  }
  if (mode !== undefined && !isUnknown(mode) && !/^[0-7]{3,4}$/.test(mode)) {
    problems.push({
      path: "mode",
      message: `${JSON.stringify(mode)} is not a mode. Write it in octal, such as "0755".`,
    });
  }
  if (manage && (uid ?? gid ?? mode) === undefined) {
    problems.push({ path: "manage", message: "has no effect without uid, gid or mode. Give one, or remove it." });
  }
  return problems;
}
