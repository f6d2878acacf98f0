import * as aws from "@pulumi/aws";
import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { isKnownText } from "../../base/unknown";
import { regionOf } from "../../core/lookups";
import type { Scope } from "../../core/scope";
import { kubernetesSdk } from "../../core/sdks";
import { settle } from "../../core/settle";
import type { EksKubeconfigArgs } from "../args";
import type { ClusterContext } from "../context";

type Credentials = pulumi.Unwrap<EksKubeconfigArgs>;
type Connection = Record<"name" | "region" | "server" | "certificate", string> & Credentials;

function renderKubeconfig({ name, region, server, certificate, profile, roleArn }: Connection): string {
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: "aws",
    args: ["eks", "get-token", "--cluster-name", name, "--region", region, "--output", "json"].concat(
      // Not AWS_PROFILE, which the CLI ignores when the environment has keys.
      profile ? ["--profile", profile] : [],
      roleArn ? ["--role-arn", roleArn] : [],
    ),
  };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": certificate } }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}

/** What the AWS provider signs in with, as far as a program can tell, so that the token is the creator's. */
function providerCredentials(scope: Scope): pulumi.Input<Credentials> {
  const provider = scope.resource.getProvider("aws:index:Provider") as aws.Provider | undefined;
  if (provider === undefined) return { profile: aws.config.profile, roleArn: aws.config.assumeRoles?.at(-1)?.roleArn };
  // An output that was never set is unknown in every preview, and must not make the kubeconfig so.
  return settle(provider.profile, [provider.profile]).then(({ open }) => ({
    profile: isKnownText(open) ? open : undefined,
  }));
}

/** A secret kubeconfig that signs in with `aws eks get-token`. Whatever uses it waits for `access`. */
export function kubeconfigOf(
  { scope, cluster }: ClusterContext,
  credentials: EksKubeconfigArgs,
  access: readonly pulumi.Resource[],
): pulumi.Output<string> {
  const parts = pulumi.output({
    name: cluster.name,
    region: regionOf(scope),
    server: cluster.endpoint,
    certificate: cluster.certificateAuthority.data,
    given: credentials,
    inherited: providerCredentials(scope),
    // Unlike an id, a URN is known in a preview, so a new entry does not make the kubeconfig unknown.
    waits: access.map((resource) => resource.urn),
  });
  return pulumi.secret(
    parts.apply(({ given, inherited, ...connection }) => {
      // A given profile is the whole identity, so the provider's role is not assumed on top of it.
      const { profile = inherited.profile, roleArn = given.profile ? undefined : inherited.roleArn } = given;
      return renderKubeconfig({ ...connection, profile, roleArn });
    }),
  );
}

/** Makes a Kubernetes provider that is ready once `dependsOn` is, and whose resources are deleted before those. */
export function createProvider(
  { scope, transform, cluster }: ClusterContext,
  role: string,
  settings: kubernetes.ProviderArgs,
  dependsOn: readonly pulumi.Input<pulumi.Resource>[],
): kubernetes.Provider {
  return scope.create(
    kubernetesSdk().Provider,
    role,
    {
      // Without it, a change to the kubeconfig could replace all that is in the cluster.
      clusterIdentifier: cluster.endpoint,
      ...settings,
    },
    { dependsOn: [...dependsOn], override: transform.provider },
  );
}

/**
 * Makes the cluster's own provider, which acts as `kubectl apply` does: it takes over an object that exists, and changes
 * a ConfigMap or Secret in place. The provider for users does not, or renaming a resource would delete its object.
 */
export function createSystemProvider(
  context: ClusterContext,
  kubeconfig: pulumi.Output<string>,
  dependsOn: readonly pulumi.Resource[],
): kubernetes.Provider {
  const settings = { upsertExistingObjects: true, enableConfigMapMutable: true, enableSecretMutable: true };
  return createProvider(context, "system", { kubeconfig, ...settings }, dependsOn);
}
