// With --continue-on-error, Pulumi deletes what it has replaced even after a failure, unless something that depends on it
// cannot be deleted. This is that something, for a container that a failed rollout has gone back to.
import type { ResourceKind } from "../kind";

interface Fallback {
  containerId: string;
}

const inService = new Set<string>();

/** Keeps that container from being deleted by this command. */
export function fallBackOn(containerId: string): void {
  inService.add(containerId);
}

export const fallback: ResourceKind<Fallback, Fallback> = {
  check: async () => ({}),
  diff: async (state, { containerId }) => ({
    updates: [],
    replaces: state.containerId === containerId ? [] : ["containerId"],
  }),
  create: async (inputs) => ({ id: inputs.containerId, state: inputs }),
  read: async (state) => state,
  update: async (_state, inputs) => inputs,
  async delete({ containerId }) {
    if (inService.has(containerId))
      throw new Error("The previous container is kept, since its replacement has failed.");
  },
};
