import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { ArchiveError } from "../archive";
import { normalPlatform } from "../archive/platform";
import { type Engine, ifReachable, withEngine } from "../engine";
import { hasUnknown, type ResourceKind } from "../kind";
import { type OnHost, onHost } from "../on-host";
import { inform } from "../report";
import {
  allFailedMessage,
  type Contents,
  identitiesFor,
  identityOf,
  imageFor,
  openCandidate,
  readCandidates,
} from "./candidates";
import { claimName, claimsOn, configMark, type HeldClaim, release } from "./claims";
import { inspectImage, isNameless, listTags } from "./docker-images";
import { install, type OwnClaim } from "./install";
import { candidatesOf, type ImageSettings, imageProblems } from "./settings";

interface ImageInputs extends ImageSettings {
  /** What each readable candidate holds. Absent in a preview that cannot read the archives yet. */
  offers?: Contents[];
  /** A preview shows these two as outputs. They are set if the candidates hold only one image. */
  imageId?: string;
  reference?: string;
}

interface ImageState extends OnHost {
  reference: string;
  configDigest: string;
  imageId: string;
  loadedFrom: string;
  enginePlatform: string;
  nonce: string;
  tagWasThere: boolean;
  /** The identities of earlier candidates that the engine would not load, which are not tried on every update. */
  refused: string[];
  /** What a refresh found changed. */
  drift?: string;
}

function claimOf({ reference, owner, configDigest, nonce, tagWasThere, imageId }: ImageState): HeldClaim {
  return { tag: reference, owner, config: configMark(configDigest), nonce, found: tagWasThere, imageId };
}

/** Lets a preview refuse the wrong architecture. */
async function platformIfKnown(settings: ImageSettings): Promise<string | undefined> {
  return settings.platform ?? ifReachable(settings.host, async ({ facts }) => facts.platform);
}

/** The id that the host has for an image. In the containerd store it is not the digest of the config. */
async function idOnHost(settings: ImageSettings, tag: string, configDigest: string): Promise<string> {
  const claims = claimsOn(tag, (await ifReachable(settings.host, listTags)) ?? new Map());
  const own = claims.find(({ owner, config }) => owner === settings.owner && config === configMark(configDigest));
  return own?.imageId ?? configDigest;
}

async function loadFirst(engine: Engine, inputs: ImageInputs, own: OwnClaim, only?: string): Promise<ImageState> {
  const { host, owner, offers, platform = engine.facts.platform } = inputs;
  const faults: string[] = [];
  const refused: string[] = [];
  for (const candidate of candidatesOf(inputs)) {
    let identity: string | undefined;
    try {
      const source = await openCandidate(inputs, candidate);
      const image = imageFor(source, platform);
      identity = identityOf(source.tag, image.id);
      if (only !== undefined && identity !== only) continue;
      if (offers && !identitiesFor(offers, platform).includes(identity)) {
        throw new Error(`The archive ${source.archive.label} changed during the update. Run the update again.`);
      }
      const { imageId, found } = await install(engine, { settings: inputs, path: candidate.path, source, image }, own);
      for (const fault of faults) inform(fault);
      if (inputs.candidates) inform(`${source.tag} on ${engine.label} comes from ${JSON.stringify(candidate.path)}.`);
      const loaded = { reference: source.tag, configDigest: image.id, imageId, loadedFrom: candidate.path };
      const claim = { owner, nonce: own.nonce, tagWasThere: found };
      const others = refused.filter((other) => other !== identity);
      return { host, ...claim, ...loaded, enginePlatform: engine.facts.platform, refused: others };
    } catch (error) {
      if (!(error instanceof ArchiveError)) throw error;
      faults.push(error.message);
      if (identity !== undefined) refused.push(identity);
    }
  }
  throw new Error(
    faults.length > 0 ? allFailedMessage(faults) : "The archive changed during the update. Run the update again.",
  );
}

function withImageLock<T>({ host }: OnHost, work: (engine: Engine) => Promise<T>): Promise<T> {
  return withEngine(host, (engine) => engine.imageLock.run(() => work(engine)));
}

function read({ drift: _drift, ...state }: ImageState): Promise<ImageState | undefined> {
  return withEngine(state.host, async (engine) => {
    const names = [state.reference, claimName(claimOf(state))];
    const [tagged, claimed] = await Promise.all(names.map((name) => inspectImage(engine, name)));
    if (tagged?.Id === state.imageId) return claimed ? state : { ...state, drift: "the claim was removed" };
    if (claimed === undefined && !(await isNameless(engine, state.imageId))) return undefined;
    return { ...state, drift: tagged ? `the tag points at ${tagged.Id}` : "the tag was removed" };
  });
}

export const imageTar: ResourceKind<ImageInputs, ImageState> = onHost<ImageInputs, ImageState>({
  async check(inputs, previous) {
    const problems = imageProblems(inputs);
    const isUnreadable = hasUnknown([candidatesOf(inputs), inputs.platform, inputs.onHost && inputs.host]);
    if (problems.length > 0 || isUnreadable) return { problems };
    const { offers, faults } = await readCandidates(inputs);
    const isNew = !isDeepStrictEqual(offers, previous.offers) || inputs.platform !== previous.platform;
    const platform = isNew && offers.length > 0 ? await platformIfKnown(inputs) : undefined;
    if (offers.length === 0 || (platform !== undefined && identitiesFor(offers, platform).length === 0)) {
      const message = allFailedMessage(offers.length === 0 ? faults : (await readCandidates(inputs, platform)).faults);
      return { problems: [{ path: inputs.candidates ? "candidates" : "path", message }] };
    }
    const [only, ...others] = offers.flatMap(({ tag, images }) =>
      images.map(({ id }) => ({ reference: tag, imageId: id })),
    );
    if (only === undefined || others.length > 0) return { inputs: { ...inputs, offers } };
    // A new connection is an update, and its preview must not show containers moving to another image.
    const isReconnected = !isNew && !isDeepStrictEqual(inputs.host, previous.host);
    const imageId = isReconnected ? await idOnHost(inputs, only.reference, only.imageId) : only.imageId;
    return { inputs: { ...inputs, offers, ...only, imageId } };
  },
  // Another image is a replacement, so that the old one is removed last, when its containers have moved on.
  async diff(state, { offers = [], platform = state.enginePlatform }) {
    const first = identitiesFor(offers, normalPlatform(platform)).find((identity) => !state.refused.includes(identity));
    if (first !== identityOf(state.reference, state.configDigest)) return { updates: [], replaces: ["offers"] };
    return { updates: state.drift === undefined ? [] : ["reference"], replaces: [] };
  },
  async create(inputs) {
    const nonce = randomBytes(6).toString("hex");
    const state = await withImageLock(inputs, (engine) => loadFirst(engine, inputs, { nonce }));
    return { id: identityOf(state.reference, state.configDigest), state };
  },
  read,
  isThere: (state) =>
    withEngine(state.host, async (engine) => (await inspectImage(engine, claimName(claimOf(state)))) !== undefined),
  async update(state, inputs) {
    if (state.drift === undefined) return { ...state, host: inputs.host };
    const identity = identityOf(state.reference, state.configDigest);
    const repaired = await withImageLock(inputs, (engine) =>
      loadFirst(engine, { ...inputs, owner: state.owner }, claimOf(state), identity),
    );
    return { ...repaired, refused: state.refused };
  },
  delete: (state) => withImageLock(state, (engine) => release(engine, claimOf(state))),
});
