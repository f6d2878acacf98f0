// Finds the images in the two formats: the manifest.json of `docker save`, and the index.json of an OCI layout.
import { z } from "zod";
import { digestOf } from "../digest";
import { normalPlatform } from "./platform";
import { shortReference, TAG } from "./reference";
import { ArchiveError, type ArchiveImage, type ArchiveLayer, type Member, type Members } from "./types";

const MOST_DOCUMENTS = 2000;
const MOST_DOCUMENT_BYTES = 64 * 1024 * 1024;
const IMAGE_CONFIG = /image\.config\.v1\+json$|container\.image\.v1\+json$/;

const digest = z.string().regex(/^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/);
const descriptor = z.object({
  mediaType: z.string().optional(),
  digest,
  size: z.number(),
  annotations: z.record(z.string(), z.string()).nullish(),
});
const savedShape = z.array(
  z.object({ Config: z.string(), RepoTags: z.array(z.string()).nullish(), Layers: z.array(z.string()).nullish() }),
);
const nodeShape = z.object({
  manifests: z.array(descriptor).nullish(),
  config: descriptor.optional(),
  layers: z.array(descriptor).nullish(),
});
const configShape = z.object({
  os: z.string().optional(),
  architecture: z.string().optional(),
  variant: z.string().optional(),
  rootfs: z.object({ diff_ids: z.array(digest).nullish() }),
});

type Descriptor = z.infer<typeof descriptor>;

/** A file that an image needs, with what the archive says of it. */
interface Part {
  name: string;
  size?: number;
}

const partOf = ({ digest, size }: Descriptor): Part => ({ name: `blobs/${digest.replace(":", "/")}`, size });

/** Blobs and configs are named after their digests. The folders of old layers are not. */
function digestInName(name: string): string | undefined {
  const [, algorithm = "sha256", hex] =
    /^(?:blobs\/(sha256|sha512)\/|sha256:)?([0-9a-f]{64,128})(?:\.json)?$/.exec(name) ?? [];
  return hex && `${algorithm}:${hex}`;
}

/** The names that an entry of index.json gives its image. */
function tagsOf({ annotations }: Descriptor): string[] {
  const name = annotations?.["io.containerd.image.name"] ?? annotations?.["org.opencontainers.image.ref.name"];
  if (name === undefined) return [];
  return [TAG.test(name) ? `:${name}` : name];
}

class Reader {
  readonly images = new Map<string, ArchiveImage>();
  private documents = 0;
  private bytes = 0;

  constructor(private readonly members: Members) {}

  private async member({ name, size }: Part): Promise<Member> {
    const member = await this.members.find(name);
    if (member === undefined) throw new ArchiveError(`it lacks ${name}, which its manifest lists. Save it again`);
    if (size !== undefined && size !== member.size) {
      throw new ArchiveError(`its ${name} has ${member.size} bytes, where its manifest says ${size}. Save it again`);
    }
    return member;
  }

  private async json<T>(part: Part, shape: z.ZodType<T>): Promise<{ content: Buffer; value: T }> {
    const content = await this.members.document(await this.member(part));
    this.bytes += content.length;
    if (++this.documents > MOST_DOCUMENTS || this.bytes > MOST_DOCUMENT_BYTES) {
      throw new ArchiveError("it has too many manifests. Save fewer images in it");
    }
    const stated = digestInName(part.name);
    if (stated !== undefined && stated !== digestOf(content, stated.split(":")[0])) {
      throw new ArchiveError(`its ${part.name} is corrupt: it does not match its digest. Save it again`);
    }
    try {
      return { content, value: shape.parse(JSON.parse(content.toString())) };
    } catch {
      throw new ArchiveError(`its ${part.name} is not a valid manifest or image config. Save it again`);
    }
  }

  private async addImage(config: Part, parts: readonly Part[], names: readonly string[]): Promise<void> {
    const { content, value } = await this.json(config, configShape);
    // BuildKit stores attestations as images of no platform.
    if (value.os === "unknown") return;
    const diffIds = value.rootfs.diff_ids ?? [];
    if (diffIds.length !== parts.length) {
      throw new ArchiveError(
        `its manifest lists ${parts.length} layers, and its config ${diffIds.length}. Save it again`,
      );
    }
    const layers: ArchiveLayer[] = [];
    for (const [index, part] of parts.entries()) {
      const member = await this.member(part);
      const diffId = diffIds[index] ?? "";
      layers.push({ ...member, diffId, digest: member.compression === "none" ? diffId : digestInName(part.name) });
    }
    const id = digestOf(content);
    const platform = normalPlatform([value.os || "linux", value.architecture, value.variant].filter(Boolean).join("/"));
    const image = this.images.get(id) ?? { id, tags: [], platform, config: content, layers };
    const tags = names.flatMap((name) => (name.startsWith(":") ? name : (shortReference(name) ?? [])));
    this.images.set(id, { ...image, tags: [...new Set([...image.tags, ...tags])] });
  }

  async addSaved(): Promise<void> {
    for (const { Config, RepoTags, Layers } of (await this.json({ name: "manifest.json" }, savedShape)).value) {
      const layers = (Layers ?? []).map((name) => ({ name }));
      await this.addImage({ name: Config }, layers, RepoTags ?? []);
    }
  }

  /** Adds the images under an index. One that is incomplete goes to `faults`, as engines save only some platforms. */
  async addLayout(part: Part, tags: readonly string[], faults: ArchiveError[]): Promise<void> {
    const { manifests, config, layers } = (await this.json(part, nodeShape)).value;
    if (config && IMAGE_CONFIG.test(config.mediaType ?? "")) {
      await this.addImage(partOf(config), (layers ?? []).map(partOf), tags);
    }
    for (const child of manifests ?? []) {
      if (!/manifest|index/.test(child.mediaType ?? "manifest")) continue;
      await this.addLayout(partOf(child), tags.length > 0 ? tags : tagsOf(child), faults).catch((error: unknown) => {
        if (!(error instanceof ArchiveError) || !error.message.startsWith("it lacks")) throw error;
        faults[0] ??= error;
      });
    }
  }
}

/** Every complete image among `members`. */
export async function imagesIn(members: Members): Promise<ArchiveImage[]> {
  const reader = new Reader(members);
  const faults: ArchiveError[] = [];
  if (await members.find("manifest.json")) await reader.addSaved();
  if (await members.find("index.json")) {
    // Beside a manifest.json, which is what `docker load` has always read, the index only adds platforms.
    const isOptional = reader.images.size > 0;
    await reader.addLayout({ name: "index.json" }, [], faults).catch((error: unknown) => {
      if (!isOptional || !(error instanceof ArchiveError)) throw error;
    });
  }
  if (reader.images.size > 0) return [...reader.images.values()];
  throw (
    faults[0] ??
    new ArchiveError(
      "it has no manifest.json or index.json that lists an image. Use `docker save`, not `docker export`",
    )
  );
}
