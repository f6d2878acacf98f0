// The annotations that tell Pulumi's Kubernetes provider what to wait for.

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
