import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../base/problem";
import { shapeProblems } from "../base/shape";
import { portablePath } from "../provider/project";
import { ProvidedResource } from "../provider/stub";
import { type RegistryTarArgs, registryTarShape } from "./args";
import { AWS_PROVIDER, awsIdentityOf } from "./aws-identity";

/**
 * An image archive, pushed to ECR or any OCI registry without a Docker engine. Nothing that it pushed is ever removed.
 * For ECR it acts as the AWS provider in its `provider` option, or else its parent's, or else the default one.
 */
export class RegistryTar extends ProvidedResource {
  /** The image as `repository@sha256:…`. */
  declare readonly reference: pulumi.Output<string>;
  /** The digest of the image's manifest. */
  declare readonly digest: pulumi.Output<string>;
  /** The digest of the image's config, which is its identity in the archive. */
  declare readonly imageId: pulumi.Output<string>;
  /** Such as `linux/amd64`. */
  declare readonly imagePlatform: pulumi.Output<string>;
  /** The tags that point at the image: `image-<id>`, then `repositoryTags`. */
  declare readonly tags: pulumi.Output<string[]>;

  constructor(name: string, args: RegistryTarArgs, opts: pulumi.CustomResourceOptions = {}) {
    refuse(`RegistryTar "${name}"`, shapeProblems(registryTarShape, args));
    const { path, credentials, ...rest } = args;
    const given = aws.Provider.isInstance(opts.provider) ? opts.provider : undefined;
    const props = {
      ...rest,
      paths: [path].flat().map((candidate) => pulumi.output(candidate).apply(portablePath)),
      credentials: credentials && { ...credentials, password: pulumi.secret(credentials.password) },
      aws: credentials ? undefined : awsIdentityOf(given ?? opts.parent?.getProvider(AWS_PROVIDER)),
      reference: undefined,
      digest: undefined,
      imageId: undefined,
      imagePlatform: undefined,
      tags: undefined,
    };
    const additionalSecretOutputs = ["credentials", "aws", ...(opts.additionalSecretOutputs ?? [])];
    super("RegistryTar", name, props, { ...opts, additionalSecretOutputs, ...(given && { provider: undefined }) });
  }
}
