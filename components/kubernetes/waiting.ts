// What a deployment waits for after it has made an object, and what it does not.
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { settle } from "../core/settle";

/** Turns the wait for readiness off. */
export const SKIP_AWAIT = "pulumi.com/skipAwait";
/** Gives a condition in place of the provider's own idea of readiness. */
export const WAIT_FOR = "pulumi.com/waitFor";

/** For these, `skipAwait` also skips the wait for a delete, and a replacement would be applied to the dying object. */
const SKIPS_DELETE_TOO = /^(Namespace|Pod|ReplicationController|DaemonSet|Deployment|StatefulSet|Job)$/;

/** Has the provider go on before an object of `kind` is ready, but not before a deleted one is gone. */
export function withoutWaitForReadiness(kind: string): Record<string, string> {
  // Every object meets this condition. But only skipAwait keeps a refresh from warning of one that is not ready.
  return SKIPS_DELETE_TOO.test(kind) ? { [WAIT_FOR]: "jsonpath={.metadata.name}" } : { [SKIP_AWAIT]: "true" };
}

/**
 * Resolves once `resource` exists, and `milliseconds` later if this update created it. An admission policy or a Pod
 * Identity association takes a moment to work and gives no sign of it, and a pod that is created sooner never gets it.
 */
export async function afterCreation(
  resource: pulumi.CustomResource,
  createdAt: pulumi.Output<string>,
  milliseconds: number,
): Promise<void> {
  if (pulumi.runtime.isDryRun()) return;
  const outputs = [createdAt, resource.id];
  const [date = ""] = (await settle(outputs, outputs)).open as string[];
  if (Date.parse(date) >= performance.timeOrigin) await sleep(milliseconds);
}
