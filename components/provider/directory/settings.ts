// What a HostDirectory asks for. Programs load this too.
import type { Problem } from "../../base/problem";
import { hostPathProblems, shellProblems, underRoot } from "../connection";
import type { OnHost } from "../on-host";
import { formatProblems, isKnown, problemIf } from "../problems";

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

function idProblems(path: string, id: number | undefined): Problem[] {
  if (!isKnown(id) || (Number.isInteger(id) && id >= 0 && id <= LARGEST_ID)) return [];
  return [{ path, message: `is ${id}, but must be a whole number from 0 to ${LARGEST_ID}.` }];
}

/** The faults among a directory's settings. Any value may be unknown. */
export function directoryProblems({ host, path, uid, gid, mode, manage }: DirectoryInputs): Problem[] {
  const isRoot = isKnown(path) && path.startsWith("/") && underRoot("/", path) === "/";
  const hasNothingToManage = manage && (uid ?? gid ?? mode) === undefined;
  return [
    ...shellProblems("host", host, "a HostDirectory"),
    ...hostPathProblems("path", path),
    ...problemIf(isRoot, "path", "is the root directory. Name a directory in it."),
    ...idProblems("uid", uid),
    ...idProblems("gid", gid),
    ...formatProblems("mode", mode, /^[0-7]{3,4}$/, 'is not a mode. Write it in octal, such as "0755".'),
    ...problemIf(hasNothingToManage, "manage", "has no effect without uid, gid or mode. Give one, or remove it."),
  ];
}
