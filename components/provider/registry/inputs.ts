import { X509Certificate } from "node:crypto";
import { type Problem, pathTo } from "../../base/problem";
import { isUnknown } from "../../base/unknown";
import {
  type Archive,
  ArchiveError,
  type ArchiveImage,
  forPlatform,
  openLocalArchive,
  selectImages,
  unusable,
} from "../archive";
import { PLATFORM } from "../archive/platform";
import { TAG } from "../archive/reference";
import type { AwsIdentity } from "../aws-identity";
import type { Login } from "./auth";
import { ecrRegionOf, repositoryFault } from "./repository";

/** How to reach a repository. State keeps it, so that a refresh needs no program. */
export interface Access {
  repository: string;
  credentials?: Login;
  plainHttp?: boolean;
  caCertificate?: string;
  ecrRegion?: string;
  aws?: AwsIdentity;
}

/** What the program sends, and what `check` adds to it. */
export interface Inputs extends Access {
  paths: string[];
  tag?: string;
  platform?: string;
  repositoryTags?: string[];
  imageId?: string;
  imagePlatform?: string;
}

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}

/** The faults that show without the archive or the registry. */
export function inputProblems(inputs: Inputs): Problem[] {
  const problems: Problem[] = [];
  const check = (
    path: string,
    value: string | undefined,
    fault: (value: string) => string | false | undefined,
  ): void => {
    const message = value !== undefined && !isUnknown(value) && fault(value);
    if (message) problems.push({ path, message });
  };
  const { repository, credentials, ecrRegion } = inputs;
  check("repository", repository, repositoryFault);
  for (const [index, tag] of (inputs.repositoryTags ?? []).entries()) {
    const fix = 'Use up to 128 letters, digits, "_", "." and "-", with no "." or "-" first.';
    check(pathTo("repositoryTags", index), tag, () => !TAG.test(tag) && `${JSON.stringify(tag)} is not a tag. ${fix}`);
  }
  check("platform", inputs.platform, (platform) =>
    PLATFORM.test(platform) ? undefined : `"${platform}" is not a platform. Write it as "linux/arm64".`,
  );
  check("credentials.username", credentials?.username, (name) => name.includes(":") && 'has a ":". Remove it.');
  check("credentials.password", credentials?.password, (password) => password === "" && "is empty. Give the password.");
  check(
    "caCertificate",
    inputs.caCertificate,
    (pem) => !isCertificate(pem) && "is not PEM. Give the certificate's text.",
  );
  if (credentials !== undefined && ecrRegion !== undefined) {
    problems.push({ path: "ecrRegion", message: "has no effect beside credentials. Remove one of the two." });
  }
  if (inputs.plainHttp && inputs.caCertificate !== undefined) {
    problems.push({ path: "caCertificate", message: "has no effect with plainHttp. Remove one of the two." });
  }
  if (inputs.plainHttp && ecrRegionOf(repository) !== undefined) {
    problems.push({ path: "plainHttp", message: "would send an ECR token in the clear, and ECR has TLS. Remove it." });
  }
  return problems;
}

/** The image of an archive that the inputs ask for. */
export interface Chosen {
  archive: Archive;
  image: ArchiveImage;
}

async function chooseIn(path: string, { tag, platform }: Inputs): Promise<Chosen> {
  const archive = await openLocalArchive(path);
  const images = selectImages(archive, tag);
  const image = platform === undefined ? (images.length === 1 ? images[0] : undefined) : forPlatform(images, platform);
  if (image) return { archive, image };
  const has = `its image is for ${images.map((choice) => choice.platform).join(" and ")}`;
  const fix = platform === undefined ? ". Choose one with `platform`" : `, not ${platform}. Build it for that platform`;
  throw unusable(archive.label, has + fix);
}

/** The image in the first of the candidates that has one. */
export async function chooseImage(inputs: Inputs): Promise<Chosen> {
  const faults: string[] = [];
  for (const path of inputs.paths) {
    try {
      return await chooseIn(path, inputs);
    } catch (error) {
      if (!(error instanceof ArchiveError)) throw error;
      faults.push(error.message);
    }
  }
  throw new ArchiveError(faults.join("\n"));
}
