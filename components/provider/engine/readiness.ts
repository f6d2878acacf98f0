// Waits for a host that is still booting, and repeats what a lost connection interrupted.
import { setTimeout as sleep } from "node:timers/promises";
import { GONE_HOSTS } from "../connection";
import { inform } from "../report";
import { ConnectionError, EngineError, StoppingError } from "./errors";

const DEFAULT_WAIT_SECONDS = 120;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;
const MOST_ATTEMPTS = 3;
const STOPPING_PAUSE_MS = 1000;
/**
 * A probe that fails this slowly has timed out. Its error is reused for a while, so that other resources fail at once.
 */
const SLOW_FAILURE_MS = 5000;
const SLOW_FAILURE_HOLDS_MS = 30_000;

/** State holds the keys that a resource was last deployed with, and only the program can bring it new ones. */
const IF_CHANGED =
  "If a key has changed, run `pulumi up` with the new one, without --refresh and with the host's daemons and other " +
  "resources still in the program: refresh and destroy use the one in state.";

/** Failures with a known fix, and how long to wait for each: a new machine may get its keys just after sshd starts. */
const KNOWN_FAILURES = [
  {
    pattern: /Host key verification failed/,
    seconds: 0,
    fix: `Check the host's key, and give it in ssh.knownHosts or add it to your known_hosts file. ${IF_CHANGED}`,
  },
  {
    pattern: /Permission denied \(/,
    seconds: 10,
    fix: `Check the user and the key. A key cannot have a passphrase. ${IF_CHANGED}`,
  },
  {
    pattern: /certificate|SSL routines|:PEM routines|DECODER|key values mismatch|to an HTTPS server/i,
    seconds: 0,
    fix: `Check tls.ca, tls.cert and tls.key, and that the engine's certificate names this address. ${IF_CHANGED}`,
  },
  { pattern: /EACCES/, seconds: 0, fix: "Give this account access to the socket, as the docker group does." },
  { pattern: /^ssh cannot be run/, seconds: 0, fix: "Install OpenSSH's client." },
];

/** Tracks whether a host's engine, or its shell, answers. */
export class Readiness {
  private answered?: Promise<void>;
  private isReady = false;
  /** Shared by all resources, so that a dead host is waited for once and not once for each. */
  private failingSince?: number;
  private slowFailure?: { error: unknown; until: number };

  constructor(
    private readonly address: string,
    private readonly probe: () => Promise<unknown>,
  ) {}

  private probeOnce(isLastChance: boolean): Promise<void> {
    const startedAt = Date.now();
    if (isLastChance && this.slowFailure && startedAt < this.slowFailure.until)
      return Promise.reject(this.slowFailure.error);
    this.answered ??= this.probe().then(
      () => {
        this.isReady = true;
        this.failingSince = undefined;
        this.slowFailure = undefined;
      },
      (error: unknown) => {
        this.answered = undefined;
        const now = Date.now();
        if (now - startedAt > SLOW_FAILURE_MS) this.slowFailure = { error, until: now + SLOW_FAILURE_HOLDS_MS };
        throw error;
      },
    );
    return this.answered;
  }

  private async wait(seconds: number): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const startedAt = Date.now();
      try {
        return await this.probeOnce(startedAt >= (this.failingSince ?? startedAt) + seconds * 1000);
      } catch (error) {
        if (!(error instanceof ConnectionError || error instanceof EngineError)) throw error;
        const known = KNOWN_FAILURES.find(({ pattern }) => pattern.test(error.message));
        const limitSeconds = Math.min(seconds, known?.seconds ?? seconds);
        if (limitSeconds > 0 && this.failingSince === undefined) {
          this.failingSince = startedAt;
          inform(`Waiting up to ${limitSeconds} s for ${this.address}: ${error.message}`);
        }
        const left = (this.failingSince ?? 0) + limitSeconds * 1000 - Date.now();
        const fix =
          known?.fix ?? `If the host no longer exists, set ${GONE_HOSTS}=${this.address} to drop its resources.`;
        if (left <= 0) throw new Error(`Cannot reach ${this.address}: ${error.message.replace(/\.$/, "")}. ${fix}`);
        await sleep(Math.min(pause, left));
      }
    }
  }

  /** Runs `work`, which must be safe to repeat, once the host answers. */
  async run<T>(waitSeconds: number | undefined, work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      await this.wait(waitSeconds ?? DEFAULT_WAIT_SECONDS);
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        if (this.isReady) this.answered = undefined;
        this.isReady = false;
        const lost = `The connection to ${this.address} was lost (${error.message})`;
        if (attempt === MOST_ATTEMPTS)
          throw new Error(`${lost}, ${attempt} times. It is safe to run the command again.`);
        inform(`${lost}. Trying again.`);
        if (error instanceof StoppingError) await sleep(attempt * STOPPING_PAUSE_MS);
      }
    }
  }
}
