/** How bytes are packed. */
export type Compression = "none" | "gzip" | "zstd";

/** A stream of bytes. */
export type Chunks = AsyncIterable<Buffer>;

/** The archive itself is at fault, and not the connection to it. */
export class ArchiveError extends Error {
  override readonly name: string = "ArchiveError";
}

/** A file that can be read at any offset, on this machine or on a host. */
export interface Source {
  size: number;
  /** Ends early where the file does. */
  read(start: number, length: number): Chunks;
}

/** A file within an archive. */
export interface Member {
  /** Its path in the archive, with links followed. */
  name: string;
  size: number;
  /** Where its bytes start in the uncompressed tar. */
  offset: number;
  compression: Compression;
}

/** The files of an archive, which is a tar or a folder. */
export interface Members {
  /** Of the archive as a whole. */
  compression: Compression;
  find(name: string): Promise<Member | undefined>;
  /** The whole of a manifest or a config. */
  document(member: Member): Promise<Buffer>;
  /** The bytes of each of `members`, which come in the order of their offsets. */
  read<M extends Member>(members: readonly M[]): AsyncIterable<[M, Chunks]>;
}

/** One layer of an image. */
export interface ArchiveLayer extends Member {
  /** The digest of the uncompressed layer, as the image's config states it. */
  diffId: string;
  /** The digest of the bytes as they are stored, where the archive states it. */
  digest?: string;
}

/** One image for one platform. */
export interface ArchiveImage {
  /** The digest of its config, which covers every layer. */
  id: string;
  /** Its names, such as `app:1.4`. An OCI layout may give a bare tag, which is written `:1.4`. */
  tags: string[];
  /** Such as `linux/amd64` or `linux/arm/v7`. */
  platform: string;
  config: Buffer;
  /** Lowest first. */
  layers: ArchiveLayer[];
}

/** An archive whose index has been read and checked. The layers' own bytes have not. */
export interface Archive {
  /** How messages name it. */
  label: string;
  /** Of the archive as a whole. */
  compression: Compression;
  images: ArchiveImage[];
  /**
   * The stored bytes of each distinct file among `layers`, in the archive's own order, so that a compressed archive
   * is unpacked once. Finish with each stream, or leave it untouched, before asking for the next.
   */
  readLayers(layers: readonly ArchiveLayer[]): AsyncIterable<[ArchiveLayer, Chunks]>;
}
