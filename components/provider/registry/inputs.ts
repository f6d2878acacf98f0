import { X509Certificate } from "node:crypto";
import { type Problem, pathTo } from "../../base/problem";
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
import { formatProblems, isKnown, problemIf } from "../problems";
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

/** The problem that `fault` finds in a value, once that is known. */
function check(path: string, value: string | undefined, fault: (value: string) => string | false | undefined) {
  const message = isKnown(value) && fault(value);
  return message ? [{ path, message }] : [];
}

/** The faults that show without the archive or the registry. */
export function inputProblems(inputs: Inputs): Problem[] {
  const { repository, repositoryTags = [], platform, credentials, ecrRegion, plainHttp, caCertificate } = inputs;
  const noTag = 'is not a tag. Use up to 128 letters, digits, "_", "." and "-", with no "." or "-" first.';
  const noPlatform = 'is not a platform. Write it as "linux/arm64".';
  const isRegionUnused = credentials !== undefined && ecrRegion !== undefined;
  const isCertificateUnused = plainHttp && caCertificate !== undefined;
  const exposesToken = plainHttp && ecrRegionOf(repository) !== undefined;
  return [
    ...check("repository", repository, repositoryFault),
    ...repositoryTags.flatMap((tag, index) => formatProblems(pathTo("repositoryTags", index), tag, TAG, noTag)),
    ...formatProblems("platform", platform, PLATFORM, noPlatform),
    ...check("credentials.username", credentials?.username, (name) => name.includes(":") && 'has a ":". Remove it.'),
    ...problemIf(credentials?.password === "", "credentials.password", "is empty. Give the password."),
    ...check(
      "caCertificate",
      caCertificate,
      (pem) => !isCertificate(pem) && "is not PEM. Give the certificate's text.",
    ),
    ...problemIf(isRegionUnused, "ecrRegion", "has no effect beside credentials. Remove one of the two."),
    ...problemIf(isCertificateUnused, "caCertificate", "has no effect with plainHttp. Remove one of the two."),
    ...problemIf(exposesToken, "plainHttp", "would send an ECR token in the clear, and ECR has TLS. Remove it."),
  ];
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
