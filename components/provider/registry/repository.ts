import { LONGEST_NAME, PATH_SEGMENT } from "../archive/reference";

/** A repository, split as the registry's API needs it. */
export interface Repository {
  /** The registry's host and port. */
  host: string;
  /** The path in that registry. */
  name: string;
}

const HOST = /^([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:\d{1,5})?$/i;
const ECR_HOST =
  /^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$/;

/** Why `repository` is not `registry/path`, if it is not. */
export function repositoryFault(repository: string): string | undefined {
  if (/^[^/]*:[^/]*@|:\/\/.*@/.test(repository)) return "holds a user name or password. Give them as credentials.";
  const shown = JSON.stringify(repository);
  if (repository.includes("://")) return `${shown} is a URL. Leave out the scheme; plainHttp turns TLS off.`;
  const [host = "", ...segments] = repository.split("/");
  if (segments.length === 0 || !HOST.test(host) || !(/[.:]/.test(host) || host === "localhost")) {
    return `${shown} names no registry. Write it as "registry.example.com/team/app".`;
  }
  if (!URL.canParse(`https://${host}`)) return `${shown} has an invalid host or port. Correct it.`;
  const name = segments.join("/");
  if (/[:@]/.test(name)) return `${shown} has a tag or digest. Leave it out, and list tags in repositoryTags.`;
  if (name.length > LONGEST_NAME || !segments.every((segment) => PATH_SEGMENT.test(segment))) {
    return `${shown} is not a valid name. Use up to ${LONGEST_NAME} lower-case letters and digits, with ".", "_", "-" or "/" between them.`;
  }
  return undefined;
}

/** Splits a repository that `repositoryFault` has passed. */
export function parseRepository(repository: string): Repository {
  const [host = "", ...segments] = repository.split("/");
  // Docker Hub is named by one host and served by another.
  return { host: host === "docker.io" ? "registry-1.docker.io" : host, name: segments.join("/") };
}

/** The region of a private ECR repository, or nothing for any other. */
export function ecrRegionOf(repository: string): string | undefined {
  return ECR_HOST.exec(parseRepository(repository).host)?.[1];
}

/** Whether what is sent to `url` stays on this machine. */
export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}
