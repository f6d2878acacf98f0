// The volumes that plan.json describes, and a resource that fails if it is told to.
import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";
import type { Plan } from "./estate";

const { connection, volumes, failure, areParentsMoved }: Plan = JSON.parse(readFileSync("plan.json", "utf8"));
const host = { connection };
const outer = new pulumi.ComponentResource("test:index:Outer", "outer");
const moved = (opts: pulumi.ResourceOptions) => (areParentsMoved ? opts : {});
const parents = {
  left: new pulumi.ComponentResource(
    "test:index:Left",
    areParentsMoved ? "port" : "left",
    {},
    moved({ aliases: [{ name: "left" }] }),
  ),
  right: new pulumi.ComponentResource(
    "test:index:Right",
    "right",
    {},
    moved({ parent: outer, aliases: [{ parent: pulumi.rootStackResource }] }),
  ),
};
// The preview passes, as only an update finds that a shared volume is missing.
const fail = (dependsOn: pulumi.Resource[]) =>
  new longshore.HostVolume("broken", { host, name: "longshore-no-such-volume", scope: "shared" }, { dependsOn });
const dependsOn = failure === "first" ? fail([]) : [];
const providers: Record<string, pulumi.ProviderResource> = {};
const deleteFirst: pulumi.ResourceTransformation = ({ props, opts }) => ({
  props,
  opts: { ...opts, deleteBeforeReplace: true },
});

const made = volumes.map(
  ({ resource, parent, provider, aliases = [], label, isSecret, deleteBeforeReplace, ...args }) => {
    if (provider) providers[provider] ??= new longshore.DynamicProvider(provider);
    const labels = label === undefined ? undefined : { version: isSecret ? pulumi.secret(label) : label };
    return new longshore.HostVolume(
      resource,
      { host, ...args, labels },
      {
        dependsOn,
        parent: parent && parents[parent],
        provider: provider && providers[provider],
        aliases: aliases.map((alias) =>
          typeof alias === "string" ? alias : { name: alias.resource, parent: alias.parent && parents[alias.parent] },
        ),
        deleteBeforeReplace: deleteBeforeReplace === "option",
        transformations: deleteBeforeReplace === "transformation" ? [deleteFirst] : [],
      },
    );
  },
);

if (failure === "last") fail(made);
if (failure === "midway") fail(made.slice(0, made.length / 2));
