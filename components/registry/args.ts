import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { fields, input, text } from "../base/shape";

/** A user name and password for a registry. */
export interface RegistryCredentials {
  /** Required. */
  username: pulumi.Input<string>;
  /** The password or access token. It is kept secret in state. Required. */
  password: pulumi.Input<string>;
}

/** Arguments of `RegistryTar`. */
export interface RegistryTarArgs {
  /** The archive, from the Pulumi project's root, or candidates of which the first that can be read wins. Required. */
  path: pulumi.Input<string> | readonly pulumi.Input<string>[];
  /** Where it goes, with the registry and without a tag: `registry.example.com/team/app`. Required. */
  repository: pulumi.Input<string>;
  /** Which image of the archive, as `name:tag`. Default: the only one that it holds. */
  tag?: pulumi.Input<string>;
  /** Further tags to point at the image in the repository. Default: only one that is derived from the image's id. */
  repositoryTags?: readonly pulumi.Input<string>[];
  /** The platform that the image must be for, such as `linux/arm64`. Default: any, if the archive has only one. */
  platform?: pulumi.Input<string>;
  /** For basic or token authentication. Default: for ECR, a token from the AWS provider's identity; otherwise none. */
  credentials?: RegistryCredentials;
  /** Signs in with an ECR token of this region. Default: the region in the repository's name, if that is ECR's. */
  ecrRegion?: pulumi.Input<string>;
  /** Talks to the registry without TLS. Default: `false`; a loopback registry may use either. */
  plainHttp?: boolean;
  /** The PEM certificate of a private authority that signed the registry's. Default: the system's authorities. */
  caCertificate?: pulumi.Input<string>;
}

const path = input(z.string().min(1));

/** The shape of those arguments. */
export const registryTarShape = fields<RegistryTarArgs>({
  path: z.union([path, z.array(path).min(1)]),
  repository: text,
  tag: text.optional(),
  repositoryTags: z.array(text).optional(),
  platform: text.optional(),
  credentials: fields<RegistryCredentials>({ username: text, password: text }).optional(),
  ecrRegion: text.optional(),
  plainHttp: z.boolean().optional(),
  caCertificate: text.optional(),
});
