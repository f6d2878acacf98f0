import { SYSTEM_NAMESPACE } from "../../kubernetes/names";
import type { EksAddonArgs, EksAddons } from "../args/addons";
import { type ProfilePlan, runsOnFargate } from "../fargate/plan";

/** Networking and DNS. A cluster without compute gets them too, for nodes that something else launches. */
export const BASIC_ADDONS: readonly (keyof EksAddons)[] = ["vpcCni", "kubeProxy", "coreDns"];

interface AddonKind {
  /** Its name in the EKS API. */
  addonName: string;
  /** Its service account, and the managed policy that gives it what it needs. */
  identity?: { serviceAccount: string; policy: string };
  /** Its Deployment, if it has one. EKS reports such an add-on as degraded until something runs its pods. */
  deployment?: { title: string; selector: Record<string, string>; otherLabels: Record<string, string> };
}

const ADDONS: Record<keyof EksAddons, AddonKind> = {
  podIdentityAgent: { addonName: "eks-pod-identity-agent" },
  vpcCni: { addonName: "vpc-cni", identity: { serviceAccount: "aws-node", policy: "AmazonEKS_CNI_Policy" } },
  kubeProxy: { addonName: "kube-proxy" },
  coreDns: {
    addonName: "coredns",
    deployment: {
      title: "CoreDNS",
      selector: { "k8s-app": "kube-dns" },
      otherLabels: { "eks.amazonaws.com/component": "coredns" },
    },
  },
  ebsCsi: {
    addonName: "aws-ebs-csi-driver",
    identity: { serviceAccount: "ebs-csi-controller-sa", policy: "service-role/AmazonEBSCSIDriverPolicy" },
    deployment: {
      title: "the EBS CSI controller",
      selector: { app: "ebs-csi-controller" },
      otherLabels: { "app.kubernetes.io/name": "aws-ebs-csi-driver", "app.kubernetes.io/component": "csi-driver" },
    },
  },
};

/** An add-on that the cluster gets. */
export interface AddonPlan extends AddonKind, EksAddonArgs {
  key: keyof EksAddons;
  /** Whether a profile selects its Deployment's pods, which then run on Fargate even beside pools. */
  onFargate: boolean;
}

/** The add-ons to install, each after those that it needs. */
export function planAddons(
  addons: EksAddons,
  defaults: readonly (keyof EksAddons)[],
  profiles: readonly ProfilePlan[],
): AddonPlan[] {
  return (Object.entries(ADDONS) as [keyof EksAddons, AddonKind][]).flatMap(([key, kind]) => {
    const wanted = addons[key] ?? defaults.includes(key);
    if (wanted === false) return [];
    const labels = kind.deployment && { ...kind.deployment.selector, ...kind.deployment.otherLabels };
    const onFargate = labels !== undefined && runsOnFargate(profiles, SYSTEM_NAMESPACE, labels);
    return [{ ...kind, ...(wanted === true ? {} : wanted), key, onFargate }];
  });
}
