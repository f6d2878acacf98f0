// A provider's schema in one shape for attributes and blocks, with Pulumi's name for each field.
import * as fs from "node:fs";
import * as path from "node:path";
import { paths } from "../../paths";
import { writeFile } from "../../system";
import { mapValues } from "../values";
import type { Program, TerraformClient } from "./client";
import type { Attribute, Block } from "./protocol";

export interface Field extends Pick<Attribute, "required" | "optional" | "computed" | "sensitive"> {
  kind: "string" | "number" | "bool" | "dynamic" | "list" | "set" | "map" | "object";
  /** Of a list, set or map. */
  element?: Field;
  /** Of an object, by Terraform's names. */
  fields?: Record<string, Field>;
  isBlock?: boolean;
  /** A list of at most one item, which Pulumi shows as the item. */
  single?: boolean;
  pulumiName?: string;
}

/** Where Pulumi's names break the rules. */
export interface Names {
  /** `module:Member` → Terraform's type. */
  types?: Record<string, string>;
  /** `type.field.field` → what differs. A data source's type starts with `data.`. */
  fields?: Record<string, Pick<Field, "pulumiName" | "single">>;
  /** Type → the property that gets a generated name and its longest length, or null for none. Default: `name`, 255. */
  autoNames?: Record<string, [property: string, maxLength: number] | null>;
}

export const isCollection = (field: Field): boolean => field.kind === "list" || field.kind === "set";
export const elementOf = (field: Field): Field => field.element ?? { kind: "dynamic" };
export const fieldsOf = (field: Field): [string, Field][] => Object.entries(field.fields ?? {});

type TypeJson = Field["kind"] | ["list" | "set" | "map", TypeJson] | ["object", Record<string, TypeJson>];

function fromType(type: TypeJson): Field {
  if (typeof type === "string") return { kind: type };
  if (type[0] === "object") return { kind: "object", fields: mapValues(type[1], fromType) };
  return { kind: type[0], element: fromType(type[1]) };
}

function nest(object: Field, nesting: number): Field {
  const kind = ({ 2: "list", 3: "set", 4: "map" } as const)[nesting];
  return kind ? { kind, element: object } : object;
}

function fromBlock({ attributes, blocks }: Block): Field {
  const fields: Record<string, Field> = {};
  for (const { name, type, nested, ...flags } of attributes) {
    const shape = nested
      ? nest(fromBlock({ ...nested, blocks: [] }), nested.nesting)
      : fromType(JSON.parse(type ?? ""));
    fields[name] = { ...shape, ...flags };
  }
  for (const { name, block, nesting, maxItems } of blocks) {
    fields[name] = { ...nest(fromBlock(block), nesting), isBlock: true, single: maxItems === 1 };
  }
  return { kind: "object", fields };
}

function plural(name: string): string {
  if (/(ss|x|ch|sh|status|alias)$/.test(name)) return `${name}es`;
  if (/(s|data|ia)$/.test(name)) return name;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}

/** Pulumi's rule: camel case, and the plural for a list that may hold several items. */
export function addPulumiNames(object: Field, at: string, names: Names): Field {
  for (const [name, field] of fieldsOf(object)) {
    Object.assign(field, names.fields?.[`${at}.${name}`]);
    const pluralise = isCollection(field) && !field.single && !object.fields?.[plural(name)];
    field.pulumiName ??= (pluralise ? plural(name) : name).replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    addPulumiNames(field.element ?? field, `${at}.${name}`, names);
  }
  return object;
}

export interface Type {
  type: string;
  schema: Field;
}

/** The AWS schema takes seconds to fetch, so it is kept on disk with one file for each type. */
export class SchemaStore {
  private readonly folder: string;
  private readonly loaded = new Map<string, Type>();
  private index: Record<string, string> = {};

  constructor(
    private readonly program: Program,
    private readonly names: Names,
  ) {
    this.folder = path.join(paths.schemas, `${program.name}-${program.version}`);
  }

  async open(client: TerraformClient): Promise<void> {
    const indexFile = path.join(this.folder, "index.json");
    if (!fs.existsSync(indexFile)) {
      const { provider, resources, dataSources } = await client.call("GetSchema", {});
      const data = Object.entries(dataSources).map(([type, schema]) => [`data.${type}`, schema] as const);
      const all = [["provider", provider] as const, ...Object.entries(resources), ...data];
      for (const [type, { block }] of all) writeFile(this.file(type), JSON.stringify(fromBlock(block)));
      writeFile(indexFile, JSON.stringify(Object.fromEntries(all.map(([type]) => [type.replaceAll("_", ""), type]))));
    }
    this.index = JSON.parse(fs.readFileSync(indexFile, "utf8"));
  }

  load(key: string): Type {
    const type = this.loaded.get(key) ?? {
      type: key.replace(/^data\./, ""),
      schema: addPulumiNames(JSON.parse(fs.readFileSync(this.file(key), "utf8")), key, this.names),
    };
    this.loaded.set(key, type);
    return type;
  }

  /** `aws:ecs/service:Service` is `aws_ecs_service`, and `aws:ec2/getVpc:getVpc` is the data source `aws_vpc`. */
  resolve(token: string): Type {
    const [, module = "", member = ""] = /^\w+:(\w+)\/\w+:(\w+)$/.exec(token) ?? [];
    const prefix = /^get[A-Z]/.test(member) ? "data." : "";
    const exception = this.names.types?.[`${module}:${member}`];
    const key = exception
      ? prefix + exception
      : [module, ...(["ec2", "index", "lb"].includes(module) ? [""] : [])]
          .map((part) => `${prefix}${this.program.name}${part}${prefix ? member.slice(3) : member}`.toLowerCase())
          .map((candidate) => this.index[candidate])
          .find(Boolean);
    if (key) return this.load(key);
    throw new Error(
      `The sandbox knows no Terraform type for ${token}. If terraform-provider-${this.program.name} ` +
        `${this.program.version} has one, add it to the names in sandbox/plugins/${this.program.name}.`,
    );
  }

  private file(key: string): string {
    return path.join(this.folder, `${key}.json`);
  }
}
