// A volume needs an id that survives renames of itself, its parents and its stack. A URN changes with those, and a new
// stack can reuse one. The volume's own state cannot hold the id, as Pulumi hides it from the provider under
// `--replace`.
import * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../base/unknown";
import { shortDigest } from "../provider/digest";

const TYPE = "pulumi:providers:pulumi";

/** The engine gives each provider a random id and keeps it. Its built-in one needs no plugin and starts no process. */
class Identity extends pulumi.ProviderResource {
  constructor(name: string, opts: pulumi.ResourceOptions) {
    super("pulumi", name, {}, opts);
  }
}

/** A digest of a provider's id. A preview gives a new provider the marker for "unknown" as if it were an id. */
export function idOf(provider: pulumi.ProviderResource, ...more: readonly string[]): pulumi.Output<string> {
  return provider.id.apply((id) => (id === UNKNOWN ? id : shortDigest(16, id, ...more)));
}

const nameOf = (name: string): string => `${name}-identity`;

/** What the identity was called when its resource was called `alias`. */
function identityAlias(alias: pulumi.URN | pulumi.Unwrap<pulumi.Alias>): pulumi.URN | pulumi.Alias {
  if (typeof alias === "string") return nameOf(alias.replace(/^((?:.*?::){2}(?:(?:(?!::).)*\$)?).*?::/, `$1${TYPE}::`));
  const { type, name, ...place } = alias;
  return { ...place, ...(name !== undefined && { name: nameOf(name) }) };
}

/** A stable id for the resource `name`. It is unknown in the preview that first has the resource. */
export function identityOf(name: string, opts: pulumi.CustomResourceOptions = {}): pulumi.Output<string> {
  const { parent, dependsOn, protect } = opts;
  const aliases = opts.aliases?.map((alias) => pulumi.output(alias).apply(identityAlias));
  return idOf(new Identity(nameOf(name), { parent, dependsOn, protect, aliases }));
}
