/** The entries of a map by key, so that the order in which it was written changes nothing. */
export function sortedEntries<Value>(map: Readonly<Record<string, Value>> = {}): [string, Value][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A copy of `map` with its keys in that order. */
export function sortedByKey<Value>(map: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(sortedEntries(map));
}
