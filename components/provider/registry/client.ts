import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../digest";
import { bodyOf, type Request, TransientError } from "./http";
import { refusalOf, Session, type SessionOptions } from "./session";

/** The media type of the manifests that are pushed. */
export const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";

/** Without these a registry converts a manifest, which changes its digest, or denies having it. */
const ACCEPTED = [
  OCI_MANIFEST,
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
].join(", ");

const RETRY_DELAYS = [200, 1000, 3000];

/** Content with its digest. */
export interface Content {
  digest: string;
  bytes: Buffer;
}

async function retried<T>(delays: readonly number[], work: () => Promise<T>): Promise<T> {
  for (const delay of delays) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      await sleep(Math.max(delay, error.wait));
    }
  }
  return work();
}

/** The calls of the OCI distribution API that a push needs. Each is retried through cut connections and throttling. */
export class RegistryClient {
  private constructor(
    private readonly session: Session,
    private readonly name: string,
    private readonly delays: readonly number[],
  ) {}

  /** Signs in. `delays` are the milliseconds before each further attempt of a call. */
  static async connect(options: SessionOptions, delays = RETRY_DELAYS): Promise<RegistryClient> {
    return new RegistryClient(await retried(delays, () => Session.open(options)), options.repository.name, delays);
  }

  private url(path: string): URL {
    return new URL(`/v2/${this.name}/${path}`, this.session.origin);
  }

  /** Whether the repository has this blob. */
  hasBlob(digest: string): Promise<boolean> {
    return retried(this.delays, async () => {
      const reply = await this.session.request({ method: "HEAD", url: this.url(`blobs/${digest}`) });
      if (reply.status !== 200 && reply.status !== 404) throw refusalOf(reply, `look for ${digest}`);
      return reply.status === 200;
    });
  }

  /** The content of a small blob, or nothing if the repository lacks it. */
  blob(digest: string): Promise<Content | undefined> {
    return this.get(`blobs/${digest}`, {});
  }

  /** The manifest with this tag or digest, or nothing if the repository lacks it. */
  manifest(reference: string): Promise<Content | undefined> {
    return this.get(`manifests/${reference}`, { accept: ACCEPTED });
  }

  private get(path: string, headers: Record<string, string>): Promise<Content | undefined> {
    return retried(this.delays, async () => {
      const reply = await this.session.request({ method: "GET", url: this.url(path), headers });
      if (reply.status === 404) return undefined;
      if (reply.status !== 200) throw refusalOf(reply, `read ${path}`);
      return { digest: digestOf(reply.body), bytes: reply.body };
    });
  }

  /** Uploads a blob, which the registry checks against `digest`. */
  putBlob(digest: string, body: NonNullable<Request["body"]>): Promise<void> {
    return retried(this.delays, async () => {
      const start = this.url("blobs/uploads/");
      const started = await this.session.request({ method: "POST", url: start });
      if (started.status !== 202 || !started.headers.location) throw refusalOf(started, "start an upload");
      const url = new URL(started.headers.location, start);
      // The query is the registry's own state, and must come back byte for byte.
      url.search = `${url.search}${url.search === "" ? "" : "&"}digest=${encodeURIComponent(digest)}`;
      const headers = { "content-type": "application/octet-stream" };
      const reply = await this.session.request({ method: "PUT", url, headers, body });
      if (reply.status !== 201) throw refusalOf(reply, `upload ${digest}`);
    });
  }

  /** Points `tag` at this manifest, unless it does already: a repository with immutable tags would refuse that. */
  putManifest(tag: string, { digest, bytes }: Content): Promise<void> {
    return retried(this.delays, async () => {
      if ((await this.manifest(tag))?.digest === digest) return;
      const url = this.url(`manifests/${tag}`);
      const headers = { "content-type": OCI_MANIFEST };
      const reply = await this.session.request({ method: "PUT", url, headers, body: bodyOf(bytes) });
      if (reply.status !== 201) throw refusalOf(reply, `set the tag ${tag}`);
      const stored = reply.headers["docker-content-digest"] ?? digest;
      if (stored !== digest) throw new Error(`the registry stored ${stored} in place of the manifest ${digest}.`);
    });
  }
}
