// ECS rewrites parts of a task definition as it registers it. The provider then finds a difference in every `up`, and
// makes a new revision and a rollout of it. So those parts are sent as ECS will give them back.
import type { Input } from "@pulumi/pulumi";
import { isDeferred } from "../../base/unknown";
import type { EcsContainerDefinition } from "./container";
import { derive } from "./values";

type Entries = readonly { name?: Input<string> }[];

/** The sort is stable, so of two entries with one name the last still wins. */
function byName(entries: Entries): unknown {
  const sorted = (known: Entries): Entries =>
    known.toSorted(({ name: a = "" }, { name: b = "" }) => (a < b ? -1 : Number(a > b)));
  return isDeferred(entries) || entries.some(({ name }) => isDeferred(name))
    ? derive(entries, sorted)
    : sorted(entries);
}

/** ECS keeps both lists of capabilities, or neither. */
function withBothLists({ capabilities, ...rest }: NonNullable<EcsContainerDefinition["linuxParameters"]>): unknown {
  const { add = [], drop = [] } = capabilities ?? {};
  if (add.length + drop.length > 0) return { ...rest, capabilities: { add, drop } };
  return Object.keys(rest).length > 0 ? rest : undefined;
}

/** A container as ECS stores it. The order in which its variables and secrets were written changes nothing. */
export function canonicalContainer(container: EcsContainerDefinition, networkMode: string): object {
  const { environment, secrets, logConfiguration, linuxParameters, portMappings, user = "0" } = container;
  return {
    ...container,
    ...(environment && { environment: byName(environment) }),
    ...(secrets && { secrets: byName(secrets) }),
    ...(logConfiguration?.secretOptions && {
      logConfiguration: { ...logConfiguration, secretOptions: byName(logConfiguration.secretOptions) },
    }),
    ...(linuxParameters && { linuxParameters: withBothLists(linuxParameters) }),
    ...(container.firelensConfiguration && { user }),
    // The provider allows for this one in `awsvpc` mode only.
    ...(networkMode === "host" && {
      portMappings: portMappings?.map((mapping) => ({
        ...mapping,
        hostPort: mapping.hostPort || mapping.containerPort,
      })),
    }),
  };
}

/** A task's `cpu` or `memory` as ECS stores it: "1024" for "1 vCPU". */
export function canonicalAmount(
  amount: Input<string> | undefined,
  parse: (amount: string) => number | undefined,
): Input<string> | undefined {
  return amount === undefined ? undefined : derive(amount, (text) => String(parse(text) ?? text));
}
