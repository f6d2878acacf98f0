import { pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { findingOf } from "../../base/rule";
import { type ProfilePlan, runsOnFargate } from "../fargate/plan";
import type { PoolPlan } from "../pools/plan";
import { EKS_RULES } from "../rules";
import type { EksAddonArgs, EksAddons } from "./args";

/** The namespace of every add-on. */
export const ADDON_NAMESPACE = "kube-system";

interface AddonKind {
  /** Its name in the EKS API. */
  addonName: string;
  /** Whether a cluster without pools has no use for it. */
  needsPools?: boolean;
  /** Its service account, and the managed policy that gives it what it needs. */
  identity?: { serviceAccount: string; policy: string };
  /** Its Deployment, if it has one. EKS reports such an add-on as degraded until something runs its pods. */
  deployment?: { title: string; selector: Record<string, string>; otherLabels: Record<string, string> };
}

const ADDONS: Record<keyof EksAddons, AddonKind> = {
  podIdentityAgent: { addonName: "eks-pod-identity-agent", needsPools: true },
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
    needsPools: true,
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
export function planAddons(addons: EksAddons, hasPools: boolean, profiles: readonly ProfilePlan[]): AddonPlan[] {
  return (Object.entries(ADDONS) as [keyof EksAddons, AddonKind][]).flatMap(([key, kind]) => {
    const wanted = addons[key] ?? (hasPools || !kind.needsPools);
    if (wanted === false) return [];
    const labels = kind.deployment && { ...kind.deployment.selector, ...kind.deployment.otherLabels };
    const onFargate = labels !== undefined && runsOnFargate(profiles, ADDON_NAMESPACE, labels);
    return [{ ...kind, ...(wanted === true ? {} : wanted), key, onFargate }];
  });
}

function canRun({ min, taints }: PoolPlan, { configuration = {} }: AddonPlan): boolean {
  // Tolerations of the user's own are taken at their word.
  const hasTolerations = "tolerations" in configuration || "tolerations" in Object(configuration.controller);
  const isTolerated = taints.every(({ key, effect }) => effect === "PreferNoSchedule" || key === "CriticalAddonsOnly");
  return min > 0 && (isTolerated || hasTolerations);
}

/** Warns that, without the CNI, nothing that the cluster makes could give its pools a network. */
export function checkNetworkPlugin(addons: readonly AddonPlan[], pools: readonly PoolPlan[]): Diagnostics {
  if (pools.length === 0 || addons.some(({ key }) => key === "vpcCni")) return [];
  const message =
    "is false, and a new pool fails unless its nodes get a network plugin. The cluster's provider, daemons and " +
    "manifests wait for the pools, so install yours through a provider of your own, made from the kubeconfig.";
  return [findingOf(EKS_RULES.noNetworkPlugin, "addons.vpcCni", message)];
}

/** Finds the add-ons whose pods nothing could run. A deployment would wait twenty minutes for each, and then fail. */
export function checkAddons(addons: readonly AddonPlan[], pools: readonly PoolPlan[]): Diagnostics {
  return addons.flatMap((addon) => {
    if (!addon.deployment || addon.onFargate || pools.some((pool) => canRun(pool, addon))) return [];
    const path = pathTo("addons", addon.key);
    const selector = JSON.stringify({ namespace: ADDON_NAMESPACE, labels: addon.deployment.selector });
    const message =
      `nothing could run ${addon.deployment.title}. Add a pool with a min of 1 or more and no taint but ` +
      `CriticalAddonsOnly, give a Fargate profile the selector ${selector}, or set ${path} to false.`;
    return [findingOf(EKS_RULES.addonUnschedulable, path, message)];
  });
}
