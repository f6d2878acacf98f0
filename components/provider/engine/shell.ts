// Runs scripts on a host's machine: through SSH, or here when its engine is a local socket.
import { collect } from "../archive/cursor";
import type { Chunks } from "../archive/types";
import { startChild } from "./child";
import { ConnectionError } from "./errors";
import { Semaphore } from "./semaphore";
import type { Ssh } from "./ssh";

const MOST_SHELLS = 4;
const DEFAULT_STALL_SECONDS = 300;
const SSH_FAILED = 255;

/** A script that ran and failed. Its message is what it wrote to stderr. */
export class ScriptError extends Error {
  override readonly name: string = "ScriptError";
}

export interface Script {
  /** POSIX shell. Values from users must go in `variables`, which are quoted. */
  text: string;
  variables?: Record<string, string | number | undefined>;
  sudo?: boolean;
  /** The longest that it may go without output. */
  stallSeconds?: number;
}

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The script is sent on stdin, so no login shell parses it. It is wrapped in a function, so a partial one does not run.
 */
function programOf({ text, variables = {} }: Script): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quote(String(value ?? ""))}`);
  return ["main() {", "set -eu", "export LC_ALL=C", ...assignments, text, "}", "main </dev/null", ""].join("\n");
}

export class Shell {
  private readonly slots = new Semaphore(MOST_SHELLS);

  constructor(
    private readonly label: string,
    private readonly ssh: Ssh | undefined,
  ) {}

  /** The script's stdout, as it comes. */
  async *stream(script: Script): Chunks {
    const { sudo, stallSeconds = DEFAULT_STALL_SECONDS } = script;
    const [program, ...args] = sudo ? (["sudo", "-n", "sh", "-s"] as const) : (["sh", "-s"] as const);
    const release = await this.slots.acquire();
    try {
      const child = await (this.ssh?.start([program, ...args].join(" ")) ?? startChild(program, args));
      const silence = (): Error => new Error(`A command on ${this.label} made no progress for ${stallSeconds} s.`);
      const timer = setTimeout(() => child.process.stdout.destroy(silence()), stallSeconds * 1000);
      try {
        child.process.stdin.end(programOf(script));
        for await (const chunk of child.process.stdout) {
          yield chunk;
          timer.refresh();
        }
        const { status, stderr } = await child.ended;
        if (status === 0) return;
        const isCut = this.ssh !== undefined && (status === SSH_FAILED || status === null);
        if (isCut) throw new ConnectionError(stderr || "the connection was closed");
        throw new ScriptError(stderr || `the command ended with status ${status}`);
      } finally {
        clearTimeout(timer);
        child.process.kill();
      }
    } finally {
      release();
    }
  }

  /** The script's stdout, without its last line break. */
  async run(script: Script): Promise<string> {
    return (await collect(this.stream(script))).toString().trimEnd();
  }
}
