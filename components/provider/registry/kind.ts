import { isUnknown, UNKNOWN } from "../../base/unknown";
import { ArchiveError } from "../archive";
import { changedFields, hasUnknown, type ResourceKind } from "../kind";
import { messageOf } from "../report";
import { ecrLogin } from "./auth";
import { RegistryClient } from "./client";
import { type Access, chooseImage, type Inputs, inputProblems } from "./inputs";
import { pushImage } from "./push";
import { ecrRegionOf, parseRepository } from "./repository";
import type { SessionOptions } from "./session";

/** What state keeps. It has no path, since the same image from another file is no change. */
export interface State extends Access {
  imageId: string;
  imagePlatform: string;
  digest: string;
  reference: string;
  /** The tags that point at the image. */
  tags: string[];
}

const IDLE_TIMEOUT = 120_000;
const SIGN_IN_FIELDS = ["credentials", "plainHttp", "caCertificate", "ecrRegion", "aws"] as const;

/** Every image gets a tag of its own, as registries clear untagged ones away, and a repeated push finds it by that. */
function ownTag(imageId: string): string {
  return `image-${imageId.replace("sha256:", "").slice(0, 32)}`;
}

function tagsOf({ imageId = "", repositoryTags = [] }: Inputs): string[] {
  return [...new Set([ownTag(imageId), ...[...repositoryTags].sort()])];
}

function ecrRegionFor({ repository, credentials, ecrRegion }: Access): string | undefined {
  return credentials === undefined ? (ecrRegion ?? ecrRegionOf(repository)) : undefined;
}

async function withRegistry<T>(
  access: Access,
  actions: SessionOptions["actions"],
  work: (client: RegistryClient) => Promise<T>,
): Promise<T> {
  const { repository, credentials, plainHttp, caCertificate, aws = {} } = access;
  const region = ecrRegionFor(access);
  const login = region === undefined ? credentials && (async () => credentials) : () => ecrLogin(aws, region);
  const options = { repository: parseRepository(repository), actions, login, plainHttp, caCertificate };
  try {
    return await work(await RegistryClient.connect({ ...options, idleTimeout: IDLE_TIMEOUT }));
  } catch (error) {
    throw error instanceof ArchiveError ? error : new Error(`Repository ${repository}: ${messageOf(error)}`);
  }
}

async function push(inputs: Inputs, previous?: State): Promise<State> {
  const { paths, tag, platform, repositoryTags, ...access } = inputs;
  const { archive, image } = await chooseImage(inputs);
  if (image.id !== inputs.imageId) {
    throw new Error(`The archive ${archive.label} changed during the deployment. Run it again.`);
  }
  const tags = tagsOf(inputs);
  const baseManifests = [ownTag(image.id), ...(previous ? [previous.digest] : [])];
  const digest = await withRegistry(access, "pull,push", (client) =>
    pushImage(client, { archive, image, tags, baseManifests }),
  );
  const reference = `${access.repository}@${digest}`;
  return { ...access, imageId: image.id, imagePlatform: image.platform, digest, reference, tags };
}

/** An image archive in a registry. */
export const registryTar: ResourceKind<Inputs, State> = {
  async check(given) {
    const problems = inputProblems(given);
    if (problems.length > 0) return { problems };
    // AWS keys have no place in the state of a repository that is not ECR's.
    const mayBeEcr = isUnknown(given.repository) || ecrRegionFor(given) !== undefined;
    const inputs = { ...given, aws: mayBeEcr ? given.aws : undefined };
    if (hasUnknown([given.paths, given.tag, given.platform])) {
      return { inputs: { ...inputs, imageId: UNKNOWN, imagePlatform: UNKNOWN } };
    }
    try {
      const { image } = await chooseImage(inputs);
      return { inputs: { ...inputs, imageId: image.id, imagePlatform: image.platform } };
    } catch (error) {
      if (!(error instanceof ArchiveError)) throw error;
      return { problems: [{ path: "path", message: error.message }] };
    }
  },

  async diff(state, inputs) {
    const wanted = { ...inputs, tags: tagsOf(inputs) };
    return {
      updates: changedFields<Partial<State>>(state, wanted, ["imageId", "tags", ...SIGN_IN_FIELDS]),
      replaces: changedFields<Access>(state, inputs, ["repository"]),
    };
  },

  async create(inputs) {
    return { id: inputs.repository, state: await push(inputs) };
  },

  read: (state) =>
    withRegistry(state, "pull", async (client) => {
      if ((await client.manifest(state.digest)) === undefined) return undefined;
      const found = await Promise.all(state.tags.map((tag) => client.manifest(tag)));
      return { ...state, tags: state.tags.filter((_, index) => found[index]?.digest === state.digest) };
    }),

  update: (state, inputs) => push(inputs, state),

  // Running tasks, old task revisions and rollbacks pull by digest, and nothing here can know of them.
  async delete() {},
};
