// The provider plans these as updates in place, which EKS then refuses. Only the running cluster can tell.
import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { type Finding, findingOf } from "../../base/rule";
import { isUnknown } from "../../base/unknown";
import type { Scope } from "../../core/scope";
import { layoutOf } from "../../network/placement";
import type { EksClusterArgs } from "../args";
import { EKS_RULES } from "../rules";
import { whileRunning } from "../running";
import { type Zone, zonesOf } from "../subnets";

type Running = pulumi.Output<aws.eks.GetClusterResult | undefined>;

const minorOf = (version: unknown): number =>
  typeof version === "string" ? Number(version.split(".")[1]) : Number.NaN;

function checkVersionStep(scope: Scope, running: Running, cluster: aws.eks.Cluster): void {
  scope.check<unknown[]>([running.apply((it) => it?.version), cluster.version], ([from, to]) => {
    // One step back is a rollback, which EKS allows for a while.
    const step = minorOf(to) - minorOf(from);
    if (!(Math.abs(step) > 1)) return [];
    const fix = step > 0 ? `Deploy "1.${minorOf(from) + 1}" first.` : `Set it to "${from}".`;
    const message = `is "${to}", but the cluster runs ${from}, and EKS moves one minor version at a time. ${fix}`;
    return [findingOf(EKS_RULES.versionStep, "version", message)];
  });
}

/** The names of `zones`, if all are known. */
function zoneNames(zones: unknown): string | undefined {
  if (!Array.isArray(zones) || zones.some((zone: Zone) => isUnknown(zone) || !zone.name)) return undefined;
  return [...new Set(zones.map((zone: Zone) => zone.name))].sort().join(", ") || undefined;
}

function checkSamePlace(scope: Scope, args: EksClusterArgs, running: Running, cluster: aws.eks.Cluster): void {
  const { network, subnetIds } = args;
  const inUse = running.apply((it) => it?.vpcConfig?.subnetIds ?? []);
  const facts = {
    vpcInUse: running.apply((it) => it?.vpcConfig?.vpcId),
    vpcWanted: network.vpcId,
    inUse: zonesOf(scope, network, inUse),
    // The plan has overrides and ignored changes applied, but no zone for a subnet that is still to be made.
    planned: zonesOf(scope, network, cluster.vpcConfig.subnetIds),
    given: subnetIds && zonesOf(scope, network, subnetIds),
  };
  scope.check<Record<keyof typeof facts, unknown>>(facts, (known): Finding[] => {
    const { vpcInUse, vpcWanted } = known;
    if (typeof vpcInUse !== "string" || isUnknown(vpcInUse)) return [];
    // A Network's unknown id is a VPC still to be made.
    if (isUnknown(vpcWanted) ? layoutOf(network) !== undefined : vpcWanted !== vpcInUse) {
      const message = `is not ${vpcInUse}, and EKS cannot move a cluster to another VPC. Go back, or make a new cluster.`;
      return [findingOf(EKS_RULES.placeChange, "network.vpcId", message)];
    }
    const [from, to] = [zoneNames(known.inUse), zoneNames(known.planned) ?? zoneNames(known.given)];
    if (from === undefined || to === undefined || from === to) return [];
    const message = `are in ${to}, but EKS keeps a control plane in its first zones. Give subnets in exactly ${from}; pools and profiles can still use others.`;
    return [findingOf(EKS_RULES.placeChange, "subnetIds", message)];
  });
}

/** Refuses, in a preview, a version that the running cluster cannot go to and, if it `mayMove`, another VPC or zone. */
export function checkChanges(scope: Scope, args: EksClusterArgs, cluster: aws.eks.Cluster, mayMove: boolean): void {
  const running = whileRunning(cluster, cluster.name, (name, opts) => aws.eks.getCluster({ name }, opts));
  if (running === undefined) return;
  checkVersionStep(scope, running, cluster);
  if (mayMove) checkSamePlace(scope, args, running, cluster);
}
