// Gets one image onto an engine, under a name of Longshore's own.
import { ArchiveError, type ArchiveImage, unusable } from "../archive";
import { type Engine, EngineError } from "../engine";
import { inform, progressOf, showBytes } from "../report";
import type { OpenedCandidate } from "./candidates";
import { depthOnHost, isComplete } from "./docker-images";
import { canLoadOnHost, loadOnHost } from "./load-on-host";
import { canBeLayout, type Payload, payloadBytes } from "./payload";
import type { ImageSettings } from "./settings";

const DEFAULT_STALL_SECONDS = 120;
/** No other archive would fare better, so these do not move on to the next candidate. */
const HOST_FAULT =
  /no space left|quota exceeded|read-only file system|input\/output error|cannot allocate|authorization denied/i;

export interface Transfer {
  settings: ImageSettings;
  path: string;
  source: OpenedCandidate;
  image: ArchiveImage;
  /** The only name that the load gives the image. */
  name: string;
}

async function sendFrom(
  engine: Engine,
  { settings, path, source, image, name }: Transfer,
  depth: number,
): Promise<void> {
  const layers = [...new Map(image.layers.slice(depth).map((layer) => [layer.diffId, layer])).values()];
  const isLayout = depth > 0 && engine.facts.usesContainerdStore;
  const payload: Payload = { archive: source.archive, image, name, layers, isLayout };
  const size = layers.reduce((total, layer) => total + layer.size, 0);
  const subject = `Loading ${source.tag} on ${engine.label}`;
  inform(`${subject}: ${image.layers.length - depth} of ${image.layers.length} layers, ${showBytes(size)}`);
  const { host, onHost, timeoutSeconds: stallSeconds = DEFAULT_STALL_SECONDS } = settings;
  const onRead = progressOf(subject, size);
  if (onHost && canLoadOnHost(host, payload)) await loadOnHost(host, path, payload, { stallSeconds, onRead });
  else await engine.load(await payloadBytes(payload, onRead), stallSeconds);
  // The store may hold a layer under another compression. The image would run, but could not be saved or pushed.
  if (isLayout && !(await isComplete(engine, name))) throw new EngineError("it holds the others in another form", 200);
}

function canSendPart({ facts }: Engine, image: ArchiveImage): boolean {
  return !facts.usesContainerdStore || (facts.listsManifests && canBeLayout(image));
}

const isRefusal = ({ status, message }: EngineError): boolean =>
  [200, 400, 500].includes(status) && !HOST_FAULT.test(message);

/** Sends only the layers that the engine lacks, or all of them if it refuses that. The engine checks their digests. */
export async function transferImage(engine: Engine, transfer: Transfer): Promise<void> {
  const { archive, tag } = transfer.source;
  const depth = canSendPart(engine, transfer.image) ? await depthOnHost(engine, transfer.image) : 0;
  try {
    await sendFrom(engine, transfer, depth).catch((error: unknown) => {
      if (depth === 0 || !(error instanceof EngineError && isRefusal(error))) throw error;
      inform(`${engine.label} refused the missing layers of ${tag} alone (${error.message}).`);
      return sendFrom(engine, transfer, 0);
    });
  } catch (error) {
    if (error instanceof ArchiveError) throw unusable(archive.label, error.message);
    if (!(error instanceof EngineError)) throw error;
    const reason = error.message.replaceAll(transfer.name, tag);
    if (isRefusal(error)) throw unusable(archive.label, `it is refused by the engine (${reason})`);
    throw new Error(`${engine.label} could not load ${tag}: ${reason}`);
  }
}
