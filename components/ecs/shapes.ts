// What the shapes of ECS arguments are built from.
import type { Input, Unwrap } from "@pulumi/pulumi";
import { z } from "zod";
import { type Fields, fields, input, text, textMap } from "../base/shape";
import type { ApiShape, ShapeOf } from "../rules/api/shapes";

/** A shape of the ECS API in which every text, number and flag may be an `Output`. */
export type EcsInputs<T> = [T] extends [readonly (infer Item)[]]
  ? readonly EcsInputs<Item>[]
  : [T] extends [object]
    ? { [Key in keyof T]: EcsInputs<NonNullable<T[Key]>> | Extract<T[Key], undefined> }
    : Input<T>;

/** A whole number that may be an `Output`. */
export const integer = input(z.int());

/** A flag that may be an `Output`. */
export const flag = input(z.boolean());

type Kind<T> = T extends string ? string : T extends number | boolean ? T : object;

/** A shape for each field of `T` that takes the same kind of value: any text for a choice of words, or an `Output`. */
type Kinds<T> = { [Key in keyof Required<T>]: z.ZodType<Input<Kind<Unwrap<NonNullable<T[Key]>>>>> };

/** An object with the fields of `T`, of which none is required. */
export function optionalFields<T>(shape: Kinds<T>): z.ZodType<never> & z.ZodObject {
  const optional = Object.entries<z.ZodType>(shape).map(([key, of]) => [key, of.optional()]);
  return fields<object>(Object.fromEntries(optional)) as z.ZodType<never> & z.ZodObject;
}

/** A list of such objects. */
export function listOf<T>(shape: Kinds<T>): z.ZodType<never[]> {
  return z.array(optionalFields<T>(shape));
}

/** One of several kinds of object, told apart by `type`. A wrong `type` is reported alone, with the right ones. */
export function oneKindOf<const Kinds extends readonly [z.ZodObject, ...z.ZodObject[]]>(
  kinds: Kinds,
): z.ZodType<z.output<Kinds[number]>> {
  const types = kinds.flatMap((kind) => [...(kind.shape.type as z.ZodLiteral<string>).values]);
  return z.looseObject({ type: z.literal(types) }).pipe(z.discriminatedUnion("type", kinds) as never);
}

/** A whole number from 0 that may be an `Output`. */
export const count = input(z.int().min(0));

function argumentShape(shape: ApiShape): z.ZodType {
  switch (shape.kind) {
    case "text":
    case "choice":
    case "amount":
      return text;
    case "integer":
      return integer;
    case "decimal":
      return input(z.number());
    case "boolean":
      return flag;
    case "document":
      return z.unknown();
    case "map":
      return textMap;
    case "list":
      return z.array(argumentShape(shape.item));
    case "object":
      return fields<object>(argumentFields<object>(shape));
  }
}

/**
 * The shapes of the arguments that give an object of the API. They are all optional and take `Output`s, and check only
 * the kind of a value. What ECS requires and which words it takes is for the preflight rules, which can be waived.
 */
export function argumentFields<T>(shape: ShapeOf<T>): Fields<Partial<EcsInputs<T>>> {
  const own = shape.kind === "object" ? [...shape.fields] : [];
  const shapes = own.map(([name, field]) => [name, argumentShape(field).optional()]);
  return Object.fromEntries(shapes);
}
