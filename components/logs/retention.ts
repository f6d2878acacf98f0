import type * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../core/scope";
import type { EffectiveSettings } from "../daemon/effective-settings";
import { RETENTION_VARIABLE } from "../daemon/presets/aws";
import type { Destination } from "../daemon/presets/destinations";
import { dynamicProviderFor, ProvidedResource } from "../provider/stub";
import { AWS_PROVIDER, awsIdentityOf } from "../registry/aws-identity";
import { type Destinations, destinationsOf, flatMapped } from "./destinations";

/**
 * The retention of log groups that agents make, and give a retention only then. It is no `LogGroup`, which would fail
 * on a group that exists and would delete its events.
 */
class LogRetention extends ProvidedResource {
  constructor(name: string, { groups }: { groups: Destinations }, opts: pulumi.CustomResourceOptions = {}) {
    const aws = awsIdentityOf(opts.parent?.getProvider(AWS_PROVIDER), "logs");
    super("LogRetention", name, { groups, aws }, { ...opts, additionalSecretOutputs: ["aws"] });
  }
}

/** Whether the deployment keeps the retention of a daemon's groups as its configuration says. */
export function hasRetention({ environment }: { environment?: object | null }): boolean {
  return Object.hasOwn(environment ?? {}, RETENTION_VARIABLE);
}

/** Makes `<name>-<role>` for those of `destinations` that their agent gives a retention, if there can be any. */
export function createRetention(scope: Scope, role: string, destinations: Destinations): void {
  const groups = flatMapped(destinations, (group: Destination) => (group.retentionDays && group.region ? [group] : []));
  if (Array.isArray(groups) && groups.length === 0) return;
  scope.create(LogRetention, role, { groups }, { provider: dynamicProviderFor(scope, role) });
}

/** Makes `<name>-log-retention` for a daemon's settings on hosts or nodes, whose references are filled in. */
export function createHostRetention(
  scope: Scope,
  allSettings: readonly Pick<EffectiveSettings, "environment" | "files">[],
): void {
  const destinations = flatMapped(allSettings.filter(hasRetention), ({ files, environment }) =>
    destinationsOf(files, (name) => environment[name]),
  );
  createRetention(scope, "log-retention", destinations);
}
