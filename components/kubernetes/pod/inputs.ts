import { createHash, scryptSync } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { canonicalJson } from "../../core/json";
import { kubernetesSdk } from "../../core/sdks";
import { deferredIn } from "../../core/settle";
import type { RegistryLogin } from "../../daemon/targets/kubernetes";
import type { PodInputsTransform } from "../args";
import { cleanName, dataKey } from "../names";
import type { DaemonObjects, ObjectMeta } from "../objects";
import type { PodSettings } from "./settings";

type Data = Record<string, pulumi.Input<string>>;

/** What a daemon's pods read from objects of its own. */
export interface PodInputs {
  config: Data;
  secret: Data;
  logins: readonly [registry: string, login: RegistryLogin][];
}

/** Sorts a daemon's files and secret values into its ConfigMap and its Secret. */
export function podInputs(settings: PodSettings, logins: PodInputs["logins"]): PodInputs {
  const inputs: PodInputs = { config: {}, secret: {}, logins };
  for (const [path, content] of Object.entries(settings.files)) {
    inputs[settings.secretFiles[path] ? "secret" : "config"][dataKey(path)] = content;
  }
  for (const [name, { value, kubernetes }] of Object.entries(settings.secrets)) {
    if (kubernetes === undefined && value !== undefined) inputs.secret[dataKey(name)] = value;
  }
  return inputs;
}

const hasEntries = (data: Data): boolean => Object.keys(data).length > 0;
const base64 = (text: string): string => Buffer.from(text).toString("base64");
const pullSecretName = (name: string, registry: string): string => `${name}-registry-${cleanName(registry)}`;

/** The pull secrets of a pod whose inputs are called `name`. */
export function pullSecretsOf(
  settings: PodSettings,
  inputs: PodInputs,
  name: string,
): { name: pulumi.Input<string> }[] {
  const made = inputs.logins.map(([registry]) => pullSecretName(name, registry));
  return [...made, ...(settings.imagePullSecrets ?? [])].map((secretName) => ({ name: secretName }));
}

/** Pod annotations that change with the inputs, and so replace the pods. `salt` differs for each DaemonSet. */
export function checksums({ config, secret }: PodInputs, labelPrefix: string, salt: string): Data {
  const annotations: Data = {};
  const digest = (data: Data): string => createHash("sha256").update(canonicalJson(data)).digest("hex");
  if (hasEntries(config)) {
    const isPlain = deferredIn(config).length === 0;
    annotations[`${labelPrefix}/files-checksum`] = isPlain ? digest(config) : pulumi.output(config).apply(digest);
  }
  if (hasEntries(secret)) {
    // Anyone who may list pods sees this, so the hash is a slow, salted one. With the Secret's uid or version here, the
    // engine would replace the whole DaemonSet whenever the provider replaces the Secret.
    annotations[`${labelPrefix}/secrets-checksum`] = pulumi
      .secret(secret)
      .apply((data) => scryptSync(canonicalJson(data), salt, 16).toString("hex"));
  }
  return annotations;
}

function dockerConfig(registry: string, login: RegistryLogin): pulumi.Output<string> {
  return pulumi.secret(login).apply(({ username, password }) => {
    const auths = { [registry]: { username, password, auth: base64(`${username}:${password}`) } };
    return base64(canonicalJson({ auths }));
  });
}

/** Makes the ConfigMap and the Secrets that `inputs` call for. Their names are stable, as running pods rely on them. */
export function createPodInputs(
  objects: DaemonObjects,
  { config, secret, logins }: PodInputs,
  metadata: ObjectMeta,
  transform: PodInputsTransform,
  pool?: string,
): pulumi.Resource[] {
  const { ConfigMap, Secret } = kubernetesSdk().core.v1;
  const made: pulumi.Resource[] = [];
  if (hasEntries(config)) {
    made.push(objects.create(ConfigMap, { metadata, data: config }, { override: transform.configMap, pool }));
  }
  if (hasEntries(secret)) {
    const entries = Object.entries(secret).map(([key, value]) => [key, pulumi.secret(value).apply(base64)]);
    const args = { metadata, type: "Opaque", data: Object.fromEntries(entries) as Data };
    made.push(objects.create(Secret, args, { override: transform.secret, pool }));
  }
  for (const [registry, login] of logins) {
    const args = {
      metadata: { ...metadata, name: pullSecretName(metadata.name, registry) },
      type: "kubernetes.io/dockerconfigjson",
      data: { ".dockerconfigjson": dockerConfig(registry, login) },
    };
    made.push(objects.create(Secret, args, { override: transform.pullSecret, pool }));
  }
  return made;
}
