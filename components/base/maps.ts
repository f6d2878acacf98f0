/** The entries of a map by key, so that the order in which it was written changes nothing. */
export function sortedEntries<Value>(map: Readonly<Record<string, Value>> = {}): [string, Value][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A copy of `map` with its keys in that order. */
export function sortedByKey<Value>(map: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(sortedEntries(map));
}

/** What `make` gives for each of `items`, under the item's name. */
export function byName<T extends { name: string }, V>(items: readonly T[], make: (item: T) => V): Record<string, V> {
  return Object.fromEntries(items.map((item) => [item.name, make(item)]));
}
