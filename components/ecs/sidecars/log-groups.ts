// What a task's sidecars need for the log groups that they write, read from its containers after the user's overrides.

import type { Input } from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import { derive } from "../../core/settle";
import { type Destination, outputDestinations } from "../../daemon/presets/destinations";
import { narrowedResources } from "../../daemon/presets/service-scope";
import { fillReferences } from "../../daemon/references";
import type { PolicyStatement } from "../../daemon/statements";
import { type Destinations, destinationsOf, flatMapped, type Variables } from "../../logs/destinations";
import { hasRetention } from "../../logs/retention";
import type { EcsContainerDefinition } from "../container/container";
import { containerNameOf } from "../container/daemon";
import { isRouter, type Sidecar } from "./containers";

type Container = EcsContainerDefinition;
type Variable = { name?: Input<string>; value?: Input<string> };

/** Where the embedded metrics libraries tell the CloudWatch agent to write. */
const METRICS_GROUP = "AWS_EMF_LOG_GROUP_NAME";

function variablesOf(container: Container | undefined): Variables {
  const all = (container?.environment ?? []) as Input<readonly Variable[]>;
  return (wanted) => {
    const values = flatMapped(all, ({ name, value }: Variable) => derive(name, (it) => (it === wanted ? [value] : [])));
    return Array.isArray(values) ? values.at(-1) : derive(values, (known) => known.at(-1));
  };
}

function routedBy({ logConfiguration }: Container): Destinations {
  const { logDriver, options = {} } = logConfiguration ?? {};
  if (logDriver !== "awsfirelens") return [];
  return isDeferred(options) ? derive(options, outputDestinations) : outputDestinations(options);
}

function metricsOf(container: Container): Destinations {
  return [{ name: derive(variablesOf(container)(METRICS_GROUP), (name) => name ?? "") }];
}

/** The groups that `sidecar` writes for itself, and for the others of the task's `containers`. */
function sidecarDestinations(sidecar: Sidecar, containers: readonly Container[]): Destinations {
  const { daemon, settings } = sidecar;
  const own = containers.find(({ name }) => name === containerNameOf(daemon));
  const given = flatMapped<Container, Destination>(containers, isRouter(sidecar) ? routedBy : metricsOf);
  return destinationsOf(settings.files, variablesOf(own), given);
}

/** A sidecar with its references filled in. */
export interface ScopedSidecar extends Sidecar {
  /** For each of its statements, the start of the log groups that it would share with other services, if any. */
  prefixes: readonly (string | undefined)[];
}

/** What the sidecars of a task need. */
export interface SidecarNeeds {
  /** What they add to the task role. */
  daemonStatements: readonly PolicyStatement[];
  /** The log groups whose retention the deployment keeps, by daemon. */
  retained: Readonly<Record<string, Destinations>>;
}

/** What `{{longshore.cluster}}` and its like stand for in a task. */
export interface TaskValues {
  cluster?: Input<string>;
  region: Input<string>;
  service: Input<string>;
}

function statementsOf(
  { daemon, settings, prefixes }: ScopedSidecar,
  written: Destinations,
  values: TaskValues,
): PolicyStatement[] {
  const names = flatMapped(written, ({ name }: Destination) => [name]);
  // IAM refuses a policy in which two statements have one id.
  const idPrefix = daemon.name.replace(/[^A-Za-z0-9]/g, "");
  return settings.statements.map((statement, index) => {
    const prefix = prefixes[index];
    if (prefix === undefined) return statement.sid ? { ...statement, sid: idPrefix + statement.sid } : statement;
    const resources = derive({ ...values, names }, ({ names, ...known }) =>
      narrowedResources({ ...known, names, prefix: fillReferences(prefix, known) }),
    );
    return { ...statement, resources };
  });
}

/** What `sidecars` need in the task that has these `containers`, their own among them. */
export function sidecarNeeds(
  sidecars: readonly ScopedSidecar[],
  containers: readonly Container[],
  values: TaskValues,
): SidecarNeeds {
  const daemonStatements: PolicyStatement[] = [];
  const retained: Record<string, Destinations> = {};
  for (const sidecar of sidecars) {
    const isRetained = hasRetention(sidecar.settings);
    const written = isRetained || sidecar.prefixes.some(Boolean) ? sidecarDestinations(sidecar, containers) : [];
    daemonStatements.push(...statementsOf(sidecar, written, values));
    if (isRetained) retained[sidecar.daemon.name] = written;
  }
  return { daemonStatements, retained };
}
