// Image names, by the grammar of the distribution project.
const DOMAIN = /^(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[a-fA-F0-9:]+\])(?::\d+)?$/;
/** One segment of a repository's path. */
export const PATH_SEGMENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
export const TAG = /^\w[\w.-]{0,127}$/;
export const LONGEST_NAME = 255;

/** A reference as its repository and its tag, which is `latest` where none is given. */
export function splitReference(reference: string): { repository: string; tag: string } {
  const colon = reference.lastIndexOf(":");
  if (colon <= reference.lastIndexOf("/")) return { repository: reference, tag: "latest" };
  return { repository: reference.slice(0, colon), tag: reference.slice(colon + 1) };
}

/** `name:tag` as Docker prints it, or `undefined` if that is not what `reference` is. */
export function shortReference(reference: string): string | undefined {
  const { repository, tag } = splitReference(reference);
  if (repository.length > LONGEST_NAME || !TAG.test(tag) || /^(sha256|[0-9a-f]{64})$/.test(repository))
    return undefined;
  const [first = "", ...rest] = repository.split("/");
  const hasDomain = rest.length > 0 && (/[.:A-Z]/.test(first) || first === "localhost");
  const components = hasDomain ? rest : [first, ...rest];
  if ((hasDomain && !DOMAIN.test(first)) || !components.every((component) => PATH_SEGMENT.test(component)))
    return undefined;
  return `${repository.replace(/^(index\.)?docker\.io\//, "").replace(/^library\/(?=[^/]+$)/, "")}:${tag}`;
}
