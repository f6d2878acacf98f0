// The log groups that a daemon writes, with its variables filled in. What is plain stays plain, for the policy pack.
import type { Input } from "@pulumi/pulumi";
import { isDeferred } from "../base/unknown";
import { derive } from "../core/settle";
import { COLLECTOR_CONFIG, configDestinations, type Destination } from "../daemon/presets/destinations";

/** A list that is an `Output` only if its length is not known. Its items may hold `Output`s. */
export type Destinations = Input<readonly Destination[]>;

/** What a container's variable holds, if the deployment knows. */
export type Variables = (name: string) => Input<string | undefined>;

/** `${NAME}`, or the collector's `${env:NAME}` and `${env:NAME:-default}`. */
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

/** `change` of each item of `list`, which waits for no `Output` inside an item. */
export function flatMapped<Item, Result>(
  list: Input<readonly Item[]>,
  change: (item: Item) => Input<readonly Result[]>,
): Input<readonly Result[]> {
  if (isDeferred(list)) return derive(list, (known) => flatMapped(known as Item[], change)) as Input<Result[]>;
  const parts = (list as readonly Item[]).map(change);
  return parts.some(isDeferred)
    ? (derive(parts, (known) => known.flat()) as Input<Result[]>)
    : (parts.flat() as Result[]);
}

/** A variable that has no value here stays as it is written. So does the mark of one that a pod fills in. */
function expanded(text: Input<string>, variables: Variables): Input<string> {
  return derive(text, (written) => {
    const used = Object.fromEntries([...written.matchAll(VARIABLE)].map(([, name = ""]) => [name, variables(name)]));
    return derive(used, (values) =>
      written
        .replace(VARIABLE, (whole, name: string, fallback?: string) => values[name] ?? fallback ?? whole)
        .replace(/\0(\w+)\0/g, "$${$1}"),
    );
  }) as Input<string>;
}

/** The groups of an agent's `files` and variables, and of the `outputs` that it is given besides. */
export function destinationsOf(
  files: Readonly<Record<string, Input<string>>>,
  variables: Variables,
  outputs: Destinations = [],
): Destinations {
  const configs = [...Object.values(files), variables(COLLECTOR_CONFIG)];
  const lists = [...configs.map((config) => derive(config, (text) => configDestinations(text ?? ""))), outputs];
  return flatMapped(lists, (list: Destinations) =>
    flatMapped(list, (destination: Destination) => {
      const given = Object.entries(destination).filter(([, text]) => text !== undefined);
      return [
        Object.fromEntries(given.map(([key, text]) => [key, expanded(text, variables)])) as unknown as Destination,
      ];
    }),
  );
}
