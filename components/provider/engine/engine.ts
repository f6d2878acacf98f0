// The Docker Engine API of one host.

import { createInterface } from "node:readline";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import type Modem from "docker-modem";
import type Docker from "dockerode";
import { normalPlatform } from "../archive/platform";
import type { Chunks } from "../archive/types";
import { messageOf } from "../report";
import { type EngineAgent, MOST_SOCKETS } from "./agent";
import { ConnectionError, EngineError, engineFailure } from "./errors";
import { Limit } from "./limit";

/** The versions of the API that the requests here are written for. */
const OLDEST_API = "1.25";
const NEWEST_API = "1.47";
const MANIFESTS_API = "1.47";
const DEFAULT_TIMEOUT_SECONDS = 300;
const GREETING_TIMEOUT_SECONDS = 75;
const SUCCESS = { 200: true, 201: true, 204: true };
const SLOWEST_BYTES_A_SECOND = 5e6;

/** The limit on an engine that is silent while it unpacks: `stallSeconds`, and the time that a slow disk would take. */
export function unpackingSeconds(stallSeconds: number, bytes: number): number {
  return Math.ceil(stallSeconds + bytes / SLOWEST_BYTES_A_SECOND);
}

/** What an engine says of itself. */
export interface EngineFacts {
  id: string;
  apiVersion: string;
  platform: string;
  /** Such an engine names an image by its manifest, not its config, and loads one whose layers are missing. */
  usesContainerdStore: boolean;
  /** Whether it can say that an image in that store has all its layers. */
  listsManifests: boolean;
}

export interface RequestOptions {
  query?: Record<string, string>;
  body?: object;
  timeoutSeconds?: number;
}

interface Dialled extends Omit<RequestOptions, "timeoutSeconds"> {
  file?: Readable;
  isStream?: boolean;
  abortSignal: AbortSignal;
}

const rank = (version: string): number => version.split(".").reduce((total, part) => total * 1000 + Number(part), 0);

/** The newest version that both sides know, or the engine's oldest where that is newer still. */
export function negotiate({ ApiVersion, MinAPIVersion }: { ApiVersion?: string; MinAPIVersion?: string }): string {
  if (typeof ApiVersion !== "string" || !(rank(ApiVersion) >= rank(OLDEST_API))) {
    throw new Error(
      `The engine has API version ${ApiVersion}, and ${OLDEST_API} is the oldest supported. Upgrade Docker.`,
    );
  }
  const shared = rank(ApiVersion) < rank(NEWEST_API) ? ApiVersion : NEWEST_API;
  return MinAPIVersion && rank(MinAPIVersion) > rank(shared) ? MinAPIVersion : shared;
}

/** docker-modem reads `DOCKER_HOST` and the files of `DOCKER_CERT_PATH` even when it is told where to connect. */
function modemOver(agent: EngineAgent): Modem {
  // dockerode's transport alone: the rest brings a gRPC client, which takes longer to load than a small layer does to send.
  const Transport: typeof Modem = require("docker-modem");
  const { DOCKER_HOST } = process.env;
  Reflect.deleteProperty(process.env, "DOCKER_HOST");
  const modem = new Transport({ protocol: "http", host: "docker", agent } as Modem.ConstructorOptions);
  if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
  return modem;
}

function failureOf(error: Error & { statusCode?: number }): Error {
  if (error.statusCode === undefined) return new ConnectionError(messageOf(error));
  return engineFailure(error.message.replace(/^\(HTTP code \d+\) \w+ - /, "").trim(), error.statusCode);
}

/** The error in one line of a reply's stream, if it holds one. */
function errorIn(line: string): string | undefined {
  if (!line.startsWith("{")) return undefined;
  const { errorDetail, error, stream } = JSON.parse(line);
  // The containerd store reports a layer that it cannot unpack as ordinary output.
  return errorDetail?.message ?? error ?? (/^Error unpacking/.test(stream ?? "") ? stream.trim() : undefined);
}

export class Engine {
  /** Set by `greet`, which comes before any request. */
  facts!: EngineFacts;
  /** For changes to images, one at a time: a later load then finds the layers of an earlier one. */
  readonly imageTurn: Limit = new Limit(1);
  private readonly sockets = new Limit(MOST_SOCKETS);
  private readonly modem: Modem;

  constructor(
    /** The host's address, for messages. */
    readonly label: string,
    agent: EngineAgent,
  ) {
    this.modem = modemOver(agent);
  }

  private dial<T>(method: string, path: string, { query, body, file, isStream, abortSignal }: Dialled): Promise<T> {
    return new Promise((resolve, reject) => {
      abortSignal.addEventListener("abort", () => reject(abortSignal.reason));
      const options = body && { _body: body };
      const target = query ? `${path}?${new URLSearchParams(query)}&` : path;
      const request = {
        method,
        path: target,
        options,
        file,
        abortSignal,
        isStream,
        statusCodes: SUCCESS,
      };
      // With no options of its own to add, docker-modem drops the last character of a path that has a query.
      this.modem.dial(request, (error, reply) => (error ? reject(failureOf(error)) : resolve(reply as T)));
    });
  }

  /**
   * Runs `exchange` on one of the sockets, and aborts it when it has not called `progressed` for that long.
   * That call may set another limit for the rest of the exchange.
   */
  private watched<T>(
    what: string,
    seconds: number,
    exchange: (abort: AbortController, progressed: (newSeconds?: number) => void) => Promise<T>,
  ): Promise<T> {
    return this.sockets.run(async () => {
      const abort = new AbortController();
      const silence = (limit: number): Error =>
        new Error(`${this.label} made no progress with ${what} for ${limit} s.`);
      const allow = (limit: number): NodeJS.Timeout => setTimeout(() => abort.abort(silence(limit)), limit * 1000);
      let timer = allow(seconds);
      try {
        return await exchange(abort, (newSeconds) => {
          if (newSeconds === undefined) return void timer.refresh();
          clearTimeout(timer);
          // It may be set just after the exchange has failed, and must not keep the process alive then.
          timer = allow(newSeconds).unref();
        });
      } catch (error) {
        throw abort.signal.aborted ? abort.signal.reason : error;
      } finally {
        clearTimeout(timer);
      }
    });
  }

  private send<T>(method: string, path: string, { timeoutSeconds, ...options }: RequestOptions): Promise<T> {
    return this.watched(`${method} ${path}`, timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, ({ signal }) =>
      this.dial<T>(method, path, { ...options, abortSignal: signal }),
    );
  }

  /** Agrees on the API's version, and learns what engine this is. */
  async greet(): Promise<void> {
    const options = { timeoutSeconds: GREETING_TIMEOUT_SECONDS };
    const version = await this.send<Docker.DockerVersion>("GET", "/version", options);
    const apiVersion = negotiate(version);
    const info = await this.send<{ ID?: string; DriverStatus?: string[][] }>("GET", `/v${apiVersion}/info`, options);
    this.facts = {
      id: info.ID || this.label,
      apiVersion,
      platform: normalPlatform(`${version.Os}/${version.Arch}`),
      usesContainerdStore: (info.DriverStatus ?? []).flat().includes("io.containerd.snapshotter.v1"),
      listsManifests: rank(apiVersion) >= rank(MANIFESTS_API),
    };
  }

  /** One request, and its parsed reply. */
  request<T>(method: "GET" | "POST" | "DELETE", path: string, options: RequestOptions = {}): Promise<T> {
    return this.send(method, `/v${this.facts.apiVersion}${path}`, options);
  }

  /** A reply that is not one JSON value. The log of a container with no terminal is multiplexed. */
  text(path: string, query: Record<string, string>, isMultiplexed = false): Promise<string> {
    return this.watched(`GET ${path}`, DEFAULT_TIMEOUT_SECONDS, async ({ signal: abortSignal }) => {
      const reply = await this.dial<Readable>("GET", `/v${this.facts.apiVersion}${path}`, {
        query,
        isStream: true,
        abortSignal,
      });
      const plain = new PassThrough();
      if (isMultiplexed) this.modem.demuxStream(reply, plain, plain);
      else reply.on("data", (chunk) => plain.write(chunk));
      await finished(reply).catch((error) => Promise.reject(failureOf(error)));
      return text(plain.end());
    });
  }

  /** Streams an archive to `docker load`. The limit is on time in which neither side sends anything. */
  load(archive: Chunks, stallSeconds: number): Promise<void> {
    return this.watched("loading the image", stallSeconds, async (abort, progressed) => {
      const { usesContainerdStore } = this.facts;
      async function* watch(): Chunks {
        try {
          let sent = 0;
          for await (const chunk of archive) {
            progressed();
            sent += chunk.length;
            yield chunk;
          }
          // That store reports no progress, and answers only when every layer is unpacked.
          if (usesContainerdStore) progressed(unpackingSeconds(stallSeconds, sent));
        } catch (error) {
          abort.abort(error);
        }
      }
      const file = Readable.from(watch(), { objectMode: false });
      let reply: Readable | undefined;
      try {
        const options = { query: { quiet: "0" }, file, isStream: true, abortSignal: abort.signal };
        reply = await this.dial<Readable>("POST", `/v${this.facts.apiVersion}/images/load`, options);
        for await (const line of createInterface({ input: reply })) {
          progressed();
          const error = errorIn(line);
          if (error !== undefined) throw engineFailure(error, 200);
        }
      } catch (error) {
        throw error instanceof EngineError || error instanceof ConnectionError
          ? error
          : new ConnectionError(messageOf(error));
      } finally {
        file.destroy();
        // An engine that gives up answers at once, and the half-sent request must not keep its socket.
        if (!file.readableEnded) (reply as { req?: { destroy(): void } } | undefined)?.req?.destroy();
        reply?.destroy();
      }
    });
  }
}
