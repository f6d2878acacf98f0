// Kubernetes expands `$(NAME)` in a variable only if `NAME` is listed before it.

type Values = Readonly<Record<string, unknown>>;
/** By variable, those that its value refers to. */
type Uses = ReadonlyMap<string, readonly string[]>;

/** `$$` is an escaped `$`. */
const REFERENCE = /\$\$|\$\(([^)]*)\)/g;

function usesOf(values: Values): Uses {
  const namesIn = (value: unknown): string[] =>
    typeof value === "string" ? [...value.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []) : [];
  return new Map(Object.entries(values).map(([name, value]) => [name, namesIn(value)]));
}

function leadsTo(uses: Uses, from: string, to: string): boolean {
  const reached = new Set(uses.get(from));
  for (const name of reached) for (const next of uses.get(name) ?? []) reached.add(next);
  return reached.has(to);
}

/** The variables that no order could expand fully, as they refer to themselves. */
export function variablesInCycles(values: Values): string[] {
  const uses = usesOf(values);
  return [...uses.keys()].filter((name) => leadsTo(uses, name, name));
}

/** Moves each variable before the first that refers to it. Nothing else moves, since a new order replaces the pods. */
export function inExpansionOrder<Variable extends { name: string }>(
  variables: readonly Variable[],
  values: Values,
): Variable[] {
  const uses = usesOf(values);
  const places = new Map(variables.map(({ name }, place) => [name, place]));
  const listed = new Set<Variable>();
  const list = (place: number): void => {
    const variable = variables[place];
    if (variable === undefined || listed.has(variable)) return;
    for (const name of uses.get(variable.name) ?? []) {
      const used = places.get(name);
      // Within a cycle the order stays, since another would only leave another reference unexpanded.
      if (used !== undefined && (used < place || !leadsTo(uses, name, variable.name))) list(used);
    }
    listed.add(variable);
  };
  for (const place of variables.keys()) list(place);
  return [...listed];
}
