import { jsonIn } from "../json";
import { basicAuthorization, type Login, parseChallenge, tokenUrl } from "./auth";
import { type HttpOptions, type Reply, type Request, send, TransientError } from "./http";
import { isLoopback, type Repository } from "./repository";

/** How to reach one repository. */
export interface SessionOptions extends HttpOptions {
  repository: Repository;
  /** What the session will do, which is all that it asks a token service for. */
  actions: "pull" | "pull,push";
  /** Called only when the registry asks, and again when it stops accepting the answer. */
  login?: () => Promise<Login>;
  plainHttp?: boolean;
}

const MOST_REDIRECTS = 5;
const LONGEST_WAIT = 60_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** The milliseconds that `Retry-After` asks for, in seconds or as a date, up to a limit. */
function waitOf({ headers: { "retry-after": after = "" } }: Reply): number {
  const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return wait > 0 ? Math.min(wait, LONGEST_WAIT) : 0;
}

/** The error for a reply that was not the expected one, in the registry's own words. */
export function refusalOf(reply: Reply, action: string): Error {
  const { errors } = jsonIn(reply.body) ?? {};
  const reasons = (Array.isArray(errors) ? errors : []).map((error) => `${error?.code}: ${error?.message}`);
  const hint =
    reply.status === 401 || reply.status === 403
      ? " Check the credentials, and that they may push and pull there."
      : "";
  const isTransient = reply.status === 429 || reply.status === 408 || reply.status >= 500;
  const said = reasons.length > 0 ? ` (${reasons.join("; ").slice(0, 500)})` : "";
  const message = `could not ${action}: the registry answered HTTP ${reply.status}${said}.${hint}`;
  return isTransient ? Object.assign(new TransientError(message), { wait: waitOf(reply) }) : new Error(message);
}

/** Requests to one registry, signed in as it demands. Tokens live only here, in memory. */
export class Session {
  private authorization?: string;

  private constructor(
    readonly origin: string,
    private readonly options: SessionOptions,
  ) {}

  /** Signs in. A registry on loopback that has no TLS is reached by plain HTTP. */
  static async open(options: SessionOptions): Promise<Session> {
    const { host } = options.repository;
    const handshake = async (scheme: string): Promise<Session> => {
      const session = new Session(new URL(`${scheme}://${host}`).origin, options);
      const reply = await session.request({ method: "GET", url: new URL("/v2/", session.origin) });
      if (reply.status !== 200) throw refusalOf(reply, `sign in to ${host}`);
      return session;
    };
    if (options.plainHttp) return handshake("http");
    return handshake("https").catch((error: { cause?: NodeJS.ErrnoException }) => {
      const hasNoTls = error.cause?.code === "EPROTO";
      if (hasNoTls && isLoopback(new URL(`https://${host}`))) return handshake("http");
      throw error;
    });
  }

  /** Sends `request`, following redirects. Only the registry's own origin is sent its authorization. */
  async request(request: Request): Promise<Reply> {
    let { url } = request;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const next = { ...request, url };
      const reply = await (url.origin === this.origin ? this.signed(next) : this.plain(next));
      if (!REDIRECTS.has(reply.status) || reply.headers.location === undefined) return reply;
      url = new URL(reply.headers.location, url);
    }
    throw new Error(`${this.origin} redirects without end.`);
  }

  private plain(request: Request): Promise<Reply> {
    const { url } = request;
    const mayBePlain = this.options.plainHttp || (isLoopback(url) && isLoopback(new URL(this.origin)));
    if (url.protocol !== "https:" && !(url.protocol === "http:" && mayBePlain)) {
      throw new Error(`the registry sends its clients to ${url.origin}, which has no TLS. Set plainHttp to allow it.`);
    }
    return send(request, this.options);
  }

  private async signed(request: Request): Promise<Reply> {
    const attempt = (authorization = this.authorization): Promise<Reply> =>
      this.plain({ ...request, headers: { ...request.headers, ...(authorization && { authorization }) } });
    const reply = await attempt();
    if (reply.status !== 401) return reply;
    // This also renews a token that expires during a long push.
    this.authorization = await this.answer(reply.headers["www-authenticate"]);
    return attempt();
  }

  private async answer(header: string | undefined): Promise<string> {
    const { repository, actions } = this.options;
    const { scheme, parameters } = parseChallenge(header);
    const login = await this.options.login?.();
    if (scheme !== "bearer") {
      if (login === undefined)
        throw new Error(`${repository.host} asks for a user name and password. Give credentials.`);
      return basicAuthorization(login);
    }
    const url = tokenUrl(parameters, `repository:${repository.name}:${actions}`);
    const headers = login && { authorization: basicAuthorization(login) };
    const reply = await this.plain({ method: "GET", url, headers });
    if (reply.status !== 200) throw refusalOf(reply, `get a token from ${url.origin}`);
    const { token, access_token: accessToken } = jsonIn(reply.body) ?? {};
    const bearer = token || accessToken;
    if (typeof bearer !== "string") throw new Error(`the token service at ${url.origin} answered without a token.`);
    return `Bearer ${bearer}`;
  }
}
