import * as https from "node:https";
import { type Reply, request } from "./http";

export interface Connection {
  server: string;
  ca?: string;
  cert?: string;
  key?: string;
  token?: string;
}

// biome-ignore lint/suspicious/noExplicitAny: callers read any field of any kind of object
export type KubernetesObject = Record<string, any>;

export class KubernetesError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The API server's REST interface, by path. */
export class KubernetesApi {
  private readonly agent: https.Agent;

  constructor(readonly connection: Connection) {
    const { ca, cert, key } = connection;
    this.agent = new https.Agent({ ca, cert, key, keepAlive: true, maxSockets: 8 });
  }

  send(method: string, path: string, body?: unknown, contentType = "application/json"): Promise<Reply> {
    const { server, token } = this.connection;
    const headers = { "content-type": contentType, ...(token && { authorization: `Bearer ${token}` }) };
    const options = { method, headers, agent: this.agent, timeout: 60_000 };
    return request(server + path, options, body === undefined ? undefined : JSON.stringify(body));
  }

  /** Throws the server's own message when it refuses. */
  async call(method: string, path: string, body?: unknown, contentType?: string): Promise<KubernetesObject> {
    const { status, text } = await this.send(method, path, body, contentType);
    if (status < 300) return JSON.parse(text);
    throw new KubernetesError(status, text.startsWith("{") ? JSON.parse(text).message : text);
  }

  get(path: string): Promise<KubernetesObject> {
    return this.call("GET", path);
  }

  /** Like `get`, but an object that does not exist is `undefined`. */
  find(path: string): Promise<KubernetesObject | undefined> {
    return this.get(path).catch(unlessMissing);
  }

  async list(path: string): Promise<KubernetesObject[]> {
    return (await this.get(path)).items;
  }

  create(collection: string, object: KubernetesObject): Promise<KubernetesObject> {
    return this.call("POST", collection, object);
  }

  /** A JSON merge patch. */
  patch(path: string, changes: KubernetesObject): Promise<KubernetesObject> {
    return this.call("PATCH", path, changes, "application/merge-patch+json");
  }

  /** Succeeds when the object is already gone. */
  async delete(path: string): Promise<void> {
    await this.call("DELETE", path).catch(unlessMissing);
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof KubernetesError && error.status === 404) return undefined;
  throw error;
}
