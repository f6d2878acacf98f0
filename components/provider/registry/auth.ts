// How to sign in to a registry: with a password, with a token from its token service, or through ECR.
import { type AwsIdentity, clientConfigOf } from "../aws-identity";
import { sentenceOf } from "../report";

/** A user name and password for a registry. */
export interface Login {
  username: string;
  password: string;
}

/** The first challenge of a `WWW-Authenticate` header. Its scheme and the names of its parameters are in lower case. */
export function parseChallenge(header = ""): { scheme: string; parameters: Record<string, string> } {
  const parameters: Record<string, string> = {};
  for (const [, name = "", quoted, bare = ""] of header.matchAll(/(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g)) {
    parameters[name.toLowerCase()] ??= quoted?.replace(/\\(.)/g, "$1") ?? bare;
  }
  return { scheme: (/^\s*(\w+)/.exec(header)?.[1] ?? "").toLowerCase(), parameters };
}

/** The `Authorization` header of basic authentication. */
export function basicAuthorization({ username, password }: Login): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** Where the parameters of a bearer challenge say that a token for `scope` can be had. */
export function tokenUrl({ realm = "", service }: Record<string, string>, scope: string): URL {
  if (!URL.canParse(realm)) throw new Error(`the registry names no token service, only ${JSON.stringify(realm)}.`);
  const url = new URL(realm);
  if (service !== undefined) url.searchParams.set("service", service);
  url.searchParams.set("scope", scope);
  return url;
}

/** A fresh ECR login, which is good for every registry of `region` that the identity may use. */
export async function ecrLogin(identity: AwsIdentity, region: string): Promise<Login> {
  const { ECR }: typeof import("@aws-sdk/client-ecr") = require("@aws-sdk/client-ecr");
  try {
    const reply = await new ECR(await clientConfigOf(identity, "ecr", region)).getAuthorizationToken({});
    const token = Buffer.from(reply.authorizationData?.[0]?.authorizationToken ?? "", "base64").toString();
    const [username = "", ...password] = token.split(":");
    return { username, password: password.join(":") };
  } catch (cause) {
    const who = identity.assumeRoles?.at(-1)?.roleArn ?? identity.profile ?? "the deployment's AWS identity";
    const reason = sentenceOf(cause);
    throw new Error(`could not get an ECR token in ${region} as ${who}: ${reason} It needs ecr:GetAuthorizationToken.`);
  }
}
