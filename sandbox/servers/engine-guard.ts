import * as http from "node:http";
import * as net from "node:net";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { request } from "../http";
import { SANDBOX_LABEL } from "../paths";

const CREATE = /^\/(containers|volumes|networks)\/create$/;
const DESCRIBE = /^\/(containers\/(.+\/)?json$|volumes|networks)/;
/** These add an image, or act inside a container that has already passed the guard. */
const HARMLESS = /^\/(auth|build|session|exec\/.+|images\/(load|create|.+\/push))$/;
const TARGET = /^\/(?:(containers|volumes|networks)\/([^/]+)|(images)\/(.+?)(?:\/tag)?$)/;

const routeOf = (incoming: http.IncomingMessage): string => (incoming.url ?? "").replace(/^\/v[\d.]+|\?.*/g, "");

/** Stands before an engine: labels what is created through it, and refuses to change what lacks the label. */
export class EngineGuard {
  constructor(
    private readonly socketPath: string,
    private readonly owner: string,
  ) {}

  attach<T extends http.Server>(server: T): T {
    server.requestTimeout = 0;
    server.on("request", (incoming, outgoing) => this.relay(incoming, outgoing).catch(() => outgoing.destroy()));
    server.on("upgrade", (incoming, socket, head) => this.tunnel(incoming, socket, head).catch(() => socket.destroy()));
    return server;
  }

  /** Removes everything that has the label. */
  async sweep(): Promise<void> {
    const filters = encodeURIComponent(JSON.stringify({ label: [`${SANDBOX_LABEL}=${this.owner}`] }));
    for (const list of ["containers/json", "networks", "volumes", "images/json"]) {
      const found = JSON.parse((await this.ask("GET", `/${list}?all=true&filters=${filters}`)).text);
      for (const { Id, Name } of (list === "volumes" ? found.Volumes : found) ?? []) {
        await this.ask("DELETE", `/${list.replace("/json", "")}/${Id ?? Name}?force=true&v=true`);
      }
    }
  }

  private ask(method: string, path: string, body?: object): ReturnType<typeof request> {
    const options = { method, socketPath: this.socketPath, headers: { "content-type": "application/json" } };
    return request(`http://docker${path}`, options, body && JSON.stringify(body));
  }

  /** The engine would create the volumes that a container binds by name, with no label. An existing one keeps its own. */
  private async createBoundVolumes(binds: string[]): Promise<void> {
    for (const bind of binds.filter((each) => !each.startsWith("/"))) {
      await this.ask("POST", "/volumes/create", { Name: bind.split(":")[0], Labels: { [SANDBOX_LABEL]: this.owner } });
    }
  }

  private async allows(incoming: http.IncomingMessage): Promise<boolean> {
    const route = routeOf(incoming);
    if (["GET", "HEAD"].includes(incoming.method ?? "") && !incoming.headers.upgrade) return true;
    if (incoming.method === "POST" && (CREATE.test(route) || HARMLESS.test(route))) return true;
    const [kind, name] = TARGET.exec(route)?.slice(1).filter(Boolean) ?? [];
    if (!kind || name === "prune") return false;
    const found = await this.ask("GET", `/${kind}/${name}${["containers", "images"].includes(kind) ? "/json" : ""}`);
    if (found.status === 404) return true;
    const object = JSON.parse(found.text);
    return (object.Config ?? object).Labels?.[SANDBOX_LABEL] === this.owner;
  }

  private async relay(incoming: http.IncomingMessage, outgoing: http.ServerResponse): Promise<void> {
    const route = routeOf(incoming);
    if (!(await this.allows(incoming))) {
      const message = `The sandbox changes only what it created on this machine's engine, and refuses ${incoming.method} ${route}.`;
      outgoing.writeHead(409, { "content-type": "application/json" }).end(JSON.stringify({ message }));
      return;
    }
    const { method, url: path, headers } = incoming;
    const upstream = http.request({ socketPath: this.socketPath, method, path, headers, agent: false });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    upstream.on("response", (reply) => this.answer(route, reply, outgoing).catch(() => outgoing.destroy()));
    if (method !== "POST" || !CREATE.test(route)) {
      incoming.pipe(upstream);
      return;
    }
    const object = JSON.parse((await text(incoming)) || "{}");
    await this.createBoundVolumes(object.HostConfig?.Binds ?? []);
    upstream.removeHeader("content-length");
    upstream.setHeader("transfer-encoding", "chunked");
    upstream.end(JSON.stringify({ ...object, Labels: { ...object.Labels, [SANDBOX_LABEL]: this.owner } }));
  }

  /** Hides the label, which a provider would take for drift. */
  private async answer(route: string, reply: http.IncomingMessage, outgoing: http.ServerResponse): Promise<void> {
    if (!DESCRIBE.test(route) || reply.statusCode === 204) {
      outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      reply.on("error", () => outgoing.destroy()).pipe(outgoing);
      return;
    }
    const body = JSON.parse(await text(reply), (key, value) => (key === SANDBOX_LABEL ? undefined : value));
    outgoing.writeHead(reply.statusCode ?? 502, { "content-type": "application/json" }).end(JSON.stringify(body));
  }

  /** `attach` and `exec` turn the connection into a raw stream. */
  private async tunnel(incoming: http.IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    if (!(await this.allows(incoming))) {
      socket.end("HTTP/1.1 409 Conflict\r\ncontent-length: 0\r\n\r\n");
      return;
    }
    const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const upstream = net.connect({ path: this.socketPath, allowHalfOpen: true }).on("error", () => socket.destroy());
    upstream.write(`${incoming.method} ${incoming.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    upstream.write(head);
    socket.pipe(upstream).pipe(socket);
  }
}
