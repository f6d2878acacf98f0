import * as http from "node:http";
import * as https from "node:https";
import { pipeline, Readable } from "node:stream";
import { rootCertificates } from "node:tls";

/** One request. A body is opened anew for each attempt. */
export interface Request {
  method: "GET" | "HEAD" | "POST" | "PUT";
  url: URL;
  headers?: Record<string, string>;
  body?: { size: number; open(): Readable };
}

/** A whole reply. Registries send only small ones here: manifests, tokens and errors. */
export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** How requests are carried. */
export interface HttpOptions {
  caCertificate?: string;
  /** Milliseconds without a byte in either direction after which a request fails. */
  idleTimeout: number;
}

/** A failure that another attempt may get past. */
export class TransientError extends Error {
  /** The milliseconds that the registry asks its client to wait first. */
  wait = 0;
}

const LARGEST_REPLY = 8 * 1024 * 1024;
const TRANSIENT_CODES = new Set(["ECONNRESET", "ECONNREFUSED", "EPIPE", "ETIMEDOUT", "EAI_AGAIN"]);

function unreachable(url: URL, cause: NodeJS.ErrnoException): Error {
  const hint = /CERT|SIGNATURE/.test(cause.code ?? "")
    ? " If a private authority signed its certificate, give caCertificate."
    : cause.code === "EPROTO"
      ? " If the registry has no TLS, set plainHttp."
      : "";
  const Failure = TRANSIENT_CODES.has(cause.code ?? "") ? TransientError : Error;
  return new Failure(`cannot reach ${url.origin}: ${cause.message.trim() || cause.code}.${hint}`, { cause });
}

async function readReply(response: http.IncomingMessage): Promise<Reply> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_REPLY) throw new Error("its reply is too large to be a registry's");
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) };
}

/** Sends one request, and follows no redirect. */
export function send({ method, url, headers, body }: Request, options: HttpOptions): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => reject(unreachable(url, error));
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method,
      headers: {
        "user-agent": "pulumi-longshore",
        ...(method.startsWith("P") && { "content-length": body?.size ?? 0 }),
        ...headers,
      },
      timeout: options.idleTimeout,
      ...(options.caCertificate && { ca: [...rootCertificates, options.caCertificate] }),
    });
    request.on("error", fail);
    request.on("timeout", () => {
      const error = new Error(`no progress for ${options.idleTimeout / 1000} s`);
      request.destroy(Object.assign(error, { code: "ETIMEDOUT" }));
    });
    request.on("response", (response) => {
      readReply(response)
        .then(resolve, fail)
        // A registry may refuse an upload before it has read it all.
        .finally(() => request.writableFinished || request.destroy());
    });
    if (body) pipeline(body.open(), request, (error) => error && fail(error));
    else request.end();
  });
}

/** A request body that is already in memory. */
export function bodyOf(bytes: Buffer): NonNullable<Request["body"]> {
  return { size: bytes.length, open: () => Readable.from([bytes]) };
}
