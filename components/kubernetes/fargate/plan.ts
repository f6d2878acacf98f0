import type { Problem } from "../../base/problem";
import { type CoverageRow, coveredRow, skippedRow, type Target } from "../../daemon/coverage";
import type { Daemon } from "../../daemon/define";
import type { EffectiveSettings } from "../../daemon/effective-settings";
import { gapProblem, placeDaemon } from "../../daemon/placement";
import type { FargateCluster, PodSelector } from "../cluster";
import { SYSTEM_NAMESPACE } from "../names";
import { type AsPodSettings, podSettings } from "../pod/settings";

/** A daemon as a sidecar. It is the same in every profile. */
export type SidecarSettings = AsPodSettings<EffectiveSettings<"eksFargate">>;

/** A profile whose pods get the sidecar. */
export interface InjectedProfile {
  name: string;
  target: Target<"eksFargate">;
  /** Without those of `kube-system`. */
  selectors: PodSelector[];
}

/** What becomes of one daemon on the Fargate profiles of one cluster. */
export interface SidecarPlan {
  /** Absent if no pod gets it. */
  settings?: SidecarSettings;
  profiles: InjectedProfile[];
  targets: Target[];
  coverage: CoverageRow[];
  problems: Problem[];
}

const NO_LOGS =
  "a sidecar cannot read the logs of the pod's other containers. Give the daemon to an EksCluster, which sets up the built-in log router from on.eksFargate.logRouter.";

/** Decides, for each profile, whether its pods get the daemon. */
export function planSidecar(daemon: Daemon, cluster: FargateCluster): SidecarPlan {
  const plan: SidecarPlan = { profiles: [], targets: [], coverage: [], problems: [] };
  for (const [name, profile] of Object.entries(cluster.profiles)) {
    const target: Target<"eksFargate"> = { kind: "eksFargate", name: `${cluster.name}/${name}` };
    const placement = placeDaemon(daemon, target);
    const selectors = profile.selectors.filter(({ namespace }) => namespace !== SYSTEM_NAMESPACE);
    plan.targets.push(target);
    if (placement.outcome === "skip") plan.coverage.push(skippedRow(daemon, target, placement.reason));
    else if (daemon.collects === "logs") plan.problems.push(gapProblem(daemon, target, "collects", NO_LOGS));
    else if (placement.outcome === "gap") plan.problems.push(...placement.problems);
    else if (selectors.length === 0) {
      plan.coverage.push(skippedRow(daemon, target, `pods in ${SYSTEM_NAMESPACE} never get a sidecar`));
    } else {
      plan.settings = podSettings(placement.settings);
      plan.profiles.push({ name, target, selectors });
      plan.coverage.push(coveredRow(daemon, target, "sidecar"));
    }
  }
  return plan;
}
