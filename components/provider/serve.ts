// Turns a `ResourceKind` into what Pulumi's dynamic provider host calls.
import type { dynamic } from "@pulumi/pulumi";
import { type ResourceKind, stored } from "./kind";
import { messageOf } from "./report";

/** The format of the state that this version writes. Every later version must read it. */
export const STATE_FORMAT = 1;

type Properties = Record<string, unknown>;

/** The methods that Pulumi calls. */
export type Provider = Required<Omit<dynamic.ResourceProvider<Properties, Properties>, "configure">>;

function inputsOf<Inputs>({ __provider, ...inputs }: Properties): Inputs {
  return inputs as Inputs;
}

function stateOf<State>({ __provider, format, ...state }: Properties): State {
  if (format === STATE_FORMAT) return state as State;
  throw new Error(
    `Its state has format ${format}, and this version of pulumi-longshore reads format ${STATE_FORMAT}. ` +
      "Upgrade pulumi-longshore to the version that last updated the stack.",
  );
}

const toStore = (state: unknown): Properties => stored({ ...(state as object), format: STATE_FORMAT });

/** Rethrows only an error's message. Pulumi would print its stack, and take an `id` on it for a half-made resource. */
async function withoutStack<T>(operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    if (error instanceof TypeError || error instanceof ReferenceError) throw error;
    throw Object.assign(new Error(messageOf(error)), { stack: "" });
  }
}

/** The provider of one kind. */
export function serve<Inputs, State>(kind: ResourceKind<Inputs, State>): Provider {
  return {
    check: (olds, news) =>
      withoutStack(async () => {
        const { inputs = news, problems = [] } = await kind.check(inputsOf(news), inputsOf(olds));
        const failures = problems.map(({ path, message }) => ({ property: path, reason: message }));
        return { inputs: stored(inputs as Properties), failures };
      }),
    diff: (_id, olds, news) =>
      withoutStack(async () => {
        const { updates, replaces } = await kind.diff(stateOf(olds), inputsOf(news));
        // A changed stub counts as a change, because only an update writes it to state.
        const changes = updates.length + replaces.length > 0 || olds.__provider !== news.__provider;
        return { changes, replaces, deleteBeforeReplace: false };
      }),
    create: (news) =>
      withoutStack(async () => {
        const { id, state } = await kind.create(inputsOf(news));
        return { id, outs: toStore(state) };
      }),
    read: (id, olds = {}) =>
      withoutStack(async () => {
        const state = await kind.read(stateOf(olds));
        return state === undefined ? { id: "", props: {} } : { id, props: toStore(state) };
      }),
    update: (_id, olds, news) =>
      withoutStack(async () => ({ outs: toStore(await kind.update(stateOf(olds), inputsOf(news))) })),
    delete: (_id, olds) => withoutStack(() => kind.delete(stateOf(olds))),
  };
}
