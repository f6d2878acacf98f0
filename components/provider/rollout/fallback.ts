// Protects the container that a failed rollout has gone back to. With --continue-on-error, Pulumi deletes a replaced
// resource even after a failure, unless one that depends on it cannot be deleted. So this one refuses its delete.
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
