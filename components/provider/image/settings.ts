// What an ImageTar asks for. Programs load this too.
import { type Problem, pathTo } from "../../base/problem";
import { isUnknown } from "../../base/unknown";
import { PLATFORM } from "../archive/platform";
import { shortReference } from "../archive/reference";
import { hostPathProblems, shellProblems } from "../connection";
import type { OnHost } from "../on-host";

/** An archive to try. */
export interface Candidate {
  path: string;
  tag?: string;
}

/** `ImageTarArgs`, with its values resolved. */
export interface ImageSettings extends OnHost {
  path?: string;
  tag?: string;
  candidates?: Candidate[];
  onHost?: boolean;
  platform?: string;
  timeoutSeconds?: number;
}

/** The archives to try, in order. */
export function candidatesOf({ path, tag, candidates }: ImageSettings): Candidate[] {
  if (candidates === undefined) return path === undefined ? [] : [{ path, tag }];
  return candidates.map((candidate) => ({ path: candidate.path, tag: candidate.tag ?? tag }));
}

function tagProblems(field: string, tag: string | undefined): Problem[] {
  if (tag === undefined || isUnknown(tag) || shortReference(tag) !== undefined) return [];
  return [
    {
      path: field,
      message: `${JSON.stringify(tag)} is not an image's name. Write one such as "app:1.4", with no digest.`,
    },
  ];
}

/** The faults among an image's settings. Any value may be unknown. */
export function imageProblems({ host, path, tag, candidates, onHost, platform }: ImageSettings): Problem[] {
  const pathProblems = (field: string, value: string | undefined): Problem[] => {
    if (onHost) return hostPathProblems(field, value);
    return value === "" ? [{ path: field, message: "is empty. Give the archive's path." }] : [];
  };
  const problems = [
    ...(onHost ? shellProblems("onHost", host, "an archive on the host") : []),
    ...pathProblems("path", path),
    ...tagProblems("tag", tag),
    ...(candidates ?? []).flatMap((candidate, index) => [
      ...pathProblems(pathTo("candidates", index, "path"), candidate.path),
      ...tagProblems(pathTo("candidates", index, "tag"), candidate.tag),
    ]),
  ];
  if ((path === undefined) === (candidates === undefined)) {
    problems.push({ path: "path", message: "or candidates is required, and only one of the two." });
  }
  if (tag !== undefined && candidates?.every((candidate) => candidate.tag !== undefined)) {
    problems.push({ path: "tag", message: "has no effect, as every candidate has its own. Remove it." });
  }
  if (platform !== undefined && !isUnknown(platform) && !PLATFORM.test(platform)) {
    problems.push({
      path: "platform",
      message: `${JSON.stringify(platform)} is not valid. Write one such as "linux/arm64".`,
    });
  }
  return problems;
}
