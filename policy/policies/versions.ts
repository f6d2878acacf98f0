import { z } from "zod";
import { kubernetesVersionSupport } from "../../components/eks/control-plane/version-rules";
import { type Policy, policy, violation } from "../policy";

export const kubernetesVersion: Policy = policy({
  id: "kubernetes-version",
  description: "EKS clusters name a Kubernetes version that is in standard support.",
  settings: { allowExtended: z.boolean().default(false) },
  check({ type, props }, { allowExtended }) {
    if (type !== "aws:eks/cluster:Cluster") return [];
    const version = props.at("version");
    if (version.text === undefined)
      return violation(version.isAbsent, version, "is left to AWS's default. Name a version.");
    const support = kubernetesVersionSupport(version.text);
    if (support === "unknown") version.cannotEvaluate(`the support of version ${version.text}`);
    const isOld = support === "ended" || (support === "extended" && !allowExtended);
    const state = support === "ended" ? "is no longer supported" : "is in extended support";
    return violation(isOld, version, `"${version.text}" ${state}. Upgrade, one minor version at a time.`);
  },
});
