import { pathTo } from "../base/problem";

/** A hidden field is one whose value is unknown, or malformed and already reported. Rules must skip it. */
export type FieldState = "known" | "absent" | "hidden";

type ItemOf<T> = T extends readonly (infer Item)[] ? Item : never;
type ScalarOf<T> = T extends string | number | boolean ? T : never;

/** A place in a request, as a finding names it. */
export interface Place {
  readonly path: string;
}

const NONE: readonly never[] = [];

/** One value of a request whose type has been checked. Reading through an absent or hidden field is safe. */
export class Field<T> implements Place {
  state: FieldState = "absent";
  /** The text, number or boolean, when it is known. */
  value: ScalarOf<T> | undefined;
  /** The items of a known list. */
  items: readonly Field<ItemOf<T>>[] = NONE;
  /** The fields of a known object or map. */
  children: Map<string, Field<unknown>> | undefined;

  constructor(
    private readonly parent: Place | undefined,
    readonly key: string | number,
  ) {}

  get path(): string {
    return this.parent === undefined ? String(this.key) : pathTo(this.parent.path, this.key);
  }

  get isHidden(): boolean {
    return this.state === "hidden";
  }

  /** Whether it is known to be left out, empty text or an empty list. */
  get isEmpty(): boolean {
    if (this.state !== "known") return this.state === "absent";
    return this.value === "" || (this.value === undefined && this.children === undefined && this.items.length === 0);
  }

  /** Whether it is known, and neither empty nor false. */
  get isSet(): boolean {
    return this.state === "known" && !this.isEmpty && this.value !== false;
  }

  /** The value, or AWS's default where it is left out. Undefined when hidden. */
  or(fallback: ScalarOf<T>): ScalarOf<T> | undefined {
    return this.state === "absent" ? fallback : this.value;
  }

  at<Key extends keyof T & string>(key: Key): Field<NonNullable<T[Key]>> {
    let child = this.children?.get(key);
    if (child === undefined) {
      child = new Field(this, key);
      if (this.isHidden) child.state = "hidden";
    }
    return child as Field<NonNullable<T[Key]>>;
  }
}

/** The items of one list, by the name in one of their fields. */
export class Named<T> {
  private readonly byName = new Map<string, Field<T>>();
  private isPartial: boolean;
  private choices: string[] | undefined;

  /** `isPartial` says that there may be items beyond `items`. */
  constructor(items: readonly Field<T>[], key: keyof T & string, isPartial: boolean) {
    this.isPartial = isPartial;
    for (const item of items) {
      const { value: name, isHidden } = item.at(key) as Field<unknown> as Field<string>;
      if (isHidden) this.isPartial = true;
      if (name !== undefined && !this.byName.has(name)) this.byName.set(name, item);
    }
  }

  get(name: string | undefined): Field<T> | undefined {
    return name === undefined ? undefined : this.byName.get(name);
  }

  /** Whether certainly no item has this name. */
  lacks(name: string): boolean {
    return !this.isPartial && !this.byName.has(name);
  }

  /** The first few names, which keeps messages short and their cost bounded. */
  get someNames(): readonly string[] {
    this.choices ??= [...this.byName.keys()].filter((name) => name.length <= 255).slice(0, 20);
    return this.choices;
  }
}

/** Indexes a list by a field of its items. */
export function named<T>(list: Field<T[]>, key: keyof T & string): Named<T> {
  return new Named(list.items, key, list.isHidden);
}
