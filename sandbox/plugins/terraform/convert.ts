// Values between Pulumi's shape and Terraform's, and the parts of planning that Terraform itself would do.
import { isObject, mapValues, type Properties, UNKNOWN } from "../values";
import { elementOf, type Field, fieldsOf, isCollection } from "./schema";

const isAbsent = (value: unknown): value is null | undefined => value === null || value === undefined;

function objectToTerraform(value: Properties, field: Field, at: string): Properties {
  const known = fieldsOf(field).map(([, each]) => each.pulumiName);
  const stray = Object.keys(value).find(
    (key) => !known.includes(key) && !key.startsWith("__") && !isAbsent(value[key]),
  );
  if (stray) throw new Error(`The sandbox's version of the provider has no property ${`${at}.${stray}`.slice(1)}.`);
  return mapValues(field.fields ?? {}, (each) =>
    toTerraform(value[each.pulumiName ?? ""], each, `${at}.${each.pulumiName}`),
  );
}

export function toTerraform(value: unknown, field: Field, at = ""): unknown {
  if (isAbsent(value)) return field.isBlock && isCollection(field) ? [] : null;
  if (value === UNKNOWN) return value;
  if (isCollection(field))
    return [value].flat().map((item, index) => toTerraform(item, elementOf(field), `${at}[${index}]`));
  if (field.kind === "object") return objectToTerraform(value as Properties, field, at);
  if (field.kind === "map") {
    const present = Object.fromEntries(Object.entries(value).filter(([, item]) => !isAbsent(item)));
    return mapValues(present, (item, key) => toTerraform(item, elementOf(field), `${at}.${key}`));
  }
  if (field.kind === "string") {
    // Pulumi lets a policy document be an object.
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    return text.includes(UNKNOWN) ? UNKNOWN : text;
  }
  // Provider settings arrive as text.
  return typeof value === "string" && field.kind !== "dynamic" ? JSON.parse(value) : value;
}

export function toPulumi(value: unknown, field: Field): unknown {
  if (isAbsent(value) || value === UNKNOWN) return value ?? undefined;
  if (Array.isArray(value) && isCollection(field)) {
    const items = value.map((item) => toPulumi(item, elementOf(field)));
    return field.single ? items[0] : items;
  }
  if (!isObject(value) || field.kind === "dynamic") return value;
  if (field.kind === "map") return mapValues(value, (item) => toPulumi(item, elementOf(field)));
  return Object.fromEntries(fieldsOf(field).map(([name, each]) => [each.pulumiName, toPulumi(value[name], each)]));
}

/** Equal for equal values, whatever the order of sets and keys. */
export function canonical(value: unknown, field: Field): string {
  if (Array.isArray(value)) {
    const items = value.map((item) => canonical(item, elementOf(field)));
    return `[${field.kind === "set" ? items.sort() : items}]`;
  }
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const entry = (key: string): string => `${key}:${canonical(value[key], field.fields?.[key] ?? elementOf(field))}`;
  return `{${Object.keys(value).sort().map(entry)}}`;
}

/** The state that Terraform proposes: the config, with each unset computed attribute as it was. */
export function propose(prior: unknown, config: unknown, object: Field): unknown {
  if (!isObject(config)) return config;
  return mapValues(object.fields ?? {}, (field, name) => {
    const [before, wanted] = [isObject(prior) ? (prior[name] ?? null) : null, config[name]];
    if (!field.isBlock) return field.computed && wanted === null ? before : wanted;
    if (field.kind === "object") return propose(before, wanted, field);
    if (!Array.isArray(wanted)) return wanted;
    const [olds, element] = [Array.isArray(before) ? before : [], elementOf(field)];
    const sameInSet = (item: unknown): unknown =>
      olds.find((old) => canonical(propose(old, item, element), element) === canonical(old, element));
    return wanted.map((item, index) => propose(field.kind === "list" ? olds[index] : sameInSet(item), item, element));
  });
}

/** Providers may return null for "no blocks", and rely on Terraform to store an empty list. */
export function withEmptyBlocks(state: Properties, object: Field): Properties {
  return mapValues(state, (value, name) => {
    const field = object.fields?.[name];
    if (!field?.isBlock || !isCollection(field) || value === UNKNOWN) return value;
    const blocks = (value ?? []) as unknown[];
    return blocks.map((block) => (isObject(block) ? withEmptyBlocks(block, elementOf(field)) : block));
  });
}

/** Whether the provider marks any part of this value as sensitive. */
export function holdsSensitive(value: unknown, field: Field): boolean {
  if (isAbsent(value)) return false;
  if (field.sensitive) return true;
  if (typeof value !== "object") return false;
  return Object.entries(value).some(([key, item]) => holdsSensitive(item, field.fields?.[key] ?? elementOf(field)));
}
