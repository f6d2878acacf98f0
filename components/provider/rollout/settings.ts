// What a rollout is given. Programs load this too.
import type { OnHost } from "../on-host";

/** Every container that Longshore renders has this label. */
export const SETTINGS_LABEL = "longshore.settings";

export interface RolloutInputs extends OnHost {
  /** A container that `@pulumi/docker` has made, and has not started. */
  containerId: string;
  /** The name that it runs under. */
  name: string;
  restart?: string;
  maxRetryCount?: number;
  /** How long the container has to start running steadily. With 0, it is started and not watched. */
  waitSeconds: number;
  awaitsHealth: boolean;
  /** The variables whose values are kept out of messages. */
  secretVariables: string[];
}
