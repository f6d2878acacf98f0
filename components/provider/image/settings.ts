// What an ImageTar asks for. Programs load this too.
import { type Problem, pathTo } from "../../base/problem";
import { PLATFORM } from "../archive/platform";
import { shortReference } from "../archive/reference";
import { hostPathProblems, shellProblems } from "../connection";
import type { OnHost } from "../on-host";
import { formatProblems, isKnown, problemIf } from "../problems";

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
  if (!isKnown(tag) || shortReference(tag) !== undefined) return [];
  const message = `${JSON.stringify(tag)} is not an image's name. Write one such as "app:1.4", with no digest.`;
  return [{ path: field, message }];
}

/** The faults among an image's settings. Any value may be unknown. */
export function imageProblems({ host, path, tag, candidates, onHost, platform }: ImageSettings): Problem[] {
  const pathProblems = (field: string, value: string | undefined): Problem[] =>
    onHost ? hostPathProblems(field, value) : problemIf(value === "", field, "is empty. Give the archive's path.");
  const hasOneSource = (path === undefined) !== (candidates === undefined);
  const isTagUnused = tag !== undefined && candidates?.every((candidate) => candidate.tag !== undefined);
  return [
    ...(onHost ? shellProblems("onHost", host, "an archive on the host") : []),
    ...pathProblems("path", path),
    ...tagProblems("tag", tag),
    ...(candidates ?? []).flatMap((candidate, index) => [
      ...pathProblems(pathTo("candidates", index, "path"), candidate.path),
      ...tagProblems(pathTo("candidates", index, "tag"), candidate.tag),
    ]),
    ...problemIf(!hasOneSource, "path", "or candidates is required, and only one of the two."),
    ...problemIf(isTagUnused, "tag", "has no effect, as every candidate has its own. Remove it."),
    ...formatProblems("platform", platform, PLATFORM, 'is not valid. Write one such as "linux/arm64".'),
  ];
}
