// The vocabulary in which AWS's requests are described. The compiler holds each description to the SDK's type.

/** What a value of an AWS request looks like. */
export type ApiShape = { required?: boolean } & (
  | { kind: "text" | "integer" | "decimal" | "boolean" | "document" }
  | { kind: "amount"; of: "cpu" | "memory" }
  | { kind: "choice"; values: readonly string[]; fallback?: string }
  | { kind: "list"; item: ApiShape }
  | { kind: "map" }
  | ObjectShape
);

/** An object of a request. */
export interface ObjectShape {
  kind: "object";
  fields: ReadonlyMap<string, ApiShape>;
  /** The names of its fields by their lowercase, for readers that ignore case. */
  spellings: ReadonlyMap<string, string>;
}

/** The shape of exactly `T`: `describes` never exists at run time, and makes a wider or narrower type an error. */
export type ShapeOf<T> = ApiShape & { describes?: (value: T) => T };

type Optional<T> = ShapeOf<T> & { required?: false };
type Mandatory<T> = ShapeOf<T> & { required: true };
type FieldShapes<T> = {
  [Key in keyof Required<T>]: object extends Pick<T, Key>
    ? Optional<NonNullable<T[Key]>>
    : Mandatory<NonNullable<T[Key]>>;
};

export const text: Optional<string> = { kind: "text" };
export const integer: Optional<number> = { kind: "integer" };
export const decimal: Optional<number> = { kind: "decimal" };
export const flag: Optional<boolean> = { kind: "boolean" };
export const textMap: Optional<Record<string, string>> = { kind: "map" };

/** A task's size, which is a number or text with a unit. */
export const amount = (of: "cpu" | "memory"): Optional<string> => ({ kind: "amount", of });

/** Any JSON. */
export const document = <T>(): Optional<T> => ({ kind: "document" });

export const listOf = <T>(item: ShapeOf<T>): Optional<T[]> => ({ kind: "list", item });

export const required = <T>(shape: ShapeOf<T>): Mandatory<T> => ({ ...shape, required: true });

export function oneOf<const Values extends readonly string[]>(...values: Values): Optional<Values[number]> {
  return { kind: "choice", values };
}

/** A choice for which AWS takes any other word as the first. */
export function firstOr<const Values extends readonly string[]>(...values: Values): Optional<Values[number]> {
  return { kind: "choice", values, fallback: values[0] };
}

function objectShape(fields: Record<string, ApiShape>): ObjectShape {
  const spellings = new Map(Object.keys(fields).map((name) => [name.toLowerCase(), name]));
  return { kind: "object", fields: new Map(Object.entries(fields)), spellings };
}

export function object<T>(fields: FieldShapes<NoInfer<T>>): Optional<T> {
  return objectShape(fields);
}

/** A union of the SDK: an object that holds one of its fields. */
export function union<T>(fields: Record<Exclude<keyof NoInfer<T>, "$unknown">, ApiShape>): Optional<T> {
  return objectShape(fields);
}

/** The shape of one field, if `shape` is an object that has it. */
export function fieldOf(shape: ApiShape | undefined, name: string): ApiShape | undefined {
  return shape?.kind === "object" ? shape.fields.get(name) : undefined;
}

const EXPECTED: Record<Exclude<ApiShape["kind"], "choice">, string> = {
  text: "text",
  integer: "a whole number",
  decimal: "a number",
  boolean: "true or false",
  document: "JSON",
  amount: 'a whole number, or text such as "1 vCPU" or "2 GB"',
  list: "a list",
  map: "a map",
  object: "an object",
};

/** How a message names the values that fit `shape`. */
export function expectation(shape: ApiShape): string {
  return shape.kind === "choice" ? `one of ${shape.values.join(", ")}` : EXPECTED[shape.kind];
}
