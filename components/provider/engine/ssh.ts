// One OpenSSH connection to a host, with every command as a session of it.
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Address, Connection } from "../connection";
import { type Child, removeAtExit, startChild } from "./child";
import { ConnectionError } from "./errors";
import { keyFileText, keyOptions, knownHostsOptions, optionArguments, SSH_OPTIONS } from "./ssh-options";

/** Keeps the master connection open until this process ends. With `ControlPersist` it would outlive the process. */
const HOLD_OPEN = "sh -c 'echo; exec cat >/dev/null'";
const LOGIN_TIMEOUT_MS = 60_000;

interface Master {
  child: Child;
  socket: string;
  loggedIn: Promise<void>;
}

/**
 * A folder with a short, plain path: a socket's path has a length limit, and ssh interprets spaces and `%` in options.
 */
function privateFolder(): string {
  const folder = mkdtempSync(join(/^[\w/.-]{1,55}$/.test(tmpdir()) ? tmpdir() : "/tmp", "longshore-"));
  removeAtExit(folder);
  return folder;
}

export class Ssh {
  private readonly folder = privateFolder();
  private readonly options = [...SSH_OPTIONS, "ControlPersist=no"];
  private master?: Master;
  private logins = 0;

  constructor(
    private readonly address: Address,
    { privateKey, knownHosts }: Connection["ssh"] = {},
  ) {
    if (privateKey !== undefined) this.options.push(...keyOptions(this.write("key", keyFileText(privateKey))));
    if (knownHosts !== undefined) this.options.push(...knownHostsOptions(this.write("known_hosts", `${knownHosts}\n`)));
  }

  private write(name: string, text: string): string {
    const file = join(this.folder, name);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }

  private run(command: string, socket: string, role: "yes" | "no"): Child {
    const { user, host, port } = this.address;
    return startChild("ssh", [
      ...optionArguments([...this.options, `ControlMaster=${role}`, `ControlPath=${socket}`]),
      ...(user === undefined ? [] : ["-l", user]),
      ...(port === undefined ? [] : ["-p", String(port)]),
      "--",
      host,
      command,
    ]);
  }

  // `ControlMaster=auto` would have each of the first sessions log in for itself.
  private logIn(): Master {
    const socket = join(this.folder, String(this.logins++));
    const child = this.run(HOLD_OPEN, socket, "yes");
    const timer = setTimeout(() => child.process.kill(), LOGIN_TIMEOUT_MS);
    const failed = child.ended.then(({ stderr }) => {
      if (this.master?.child === child) this.master = undefined;
      throw new ConnectionError(stderr || "ssh ended without logging in");
    });
    const loggedIn = Promise.race([once(child.process.stdout, "data"), failed])
      .then(() => child.hold(false))
      .finally(() => clearTimeout(timer));
    return { child, socket, loggedIn };
  }

  /** Runs `command` in the account's login shell. */
  async start(command: string): Promise<Child> {
    this.master ??= this.logIn();
    const { socket, loggedIn } = this.master;
    await loggedIn;
    return this.run(command, socket, "no");
  }

  /** Lets the connection end with its last session. The next command logs in again, and so sees new groups. */
  retire(): void {
    this.master?.child.process.stdin.end();
    this.master = undefined;
  }
}
