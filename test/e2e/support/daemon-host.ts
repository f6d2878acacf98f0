// What the tests of daemons and the relay share: a root prefix of their own, and a reboot of it.
import * as fs from "node:fs";
import * as path from "node:path";
import type { Sandbox } from "../../../sandbox";

export function newRoot(sandbox: Sandbox): string {
  return fs.mkdtempSync(path.join(sandbox.hostRoot, "a $(root) "));
}

/** Such as `20000 700`. */
export function ownerAndMode(file: string): string {
  const { uid, mode } = fs.statSync(file);
  return `${uid} ${(mode & 0o7777).toString(8)}`;
}

/** Restarts the engine with `/var/run` emptied, and then does systemd's part: the `d` lines of tmpfiles.d. */
export function reboot(sandbox: Sandbox, root: string): Promise<void> {
  return sandbox.restartDocker(() => {
    fs.rmSync(path.join(root, "var/run"), { recursive: true });
    const folder = path.join(root, "etc/tmpfiles.d");
    const entries = fs.readdirSync(folder).map((file) => fs.readFileSync(path.join(folder, file), "utf8"));
    for (const [, directory = "", mode = "", uid, gid] of entries
      .join("\n")
      .matchAll(/^d "?(.+?)"? (\d+) (\d+) (\d+)/gm)) {
      fs.mkdirSync(directory, { recursive: true });
      fs.chmodSync(directory, mode);
      fs.chownSync(directory, Number(uid), Number(gid));
    }
  });
}
