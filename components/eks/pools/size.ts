// Between its limits a pool's size is the autoscaler's. Yet with new limits the provider sends the size in state.
import * as aws from "@pulumi/aws";
import { pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import { isPlainObject } from "../../base/unknown";
import type { Scope } from "../../core/scope";
import { EKS_RULES } from "../rules";
import { whileRunning } from "../running";

type Scaling = aws.types.output.eks.NodeGroupScalingConfig;

function staleFindings(path: string, planned: Scaling, running: Scaling): Finding[] {
  const { minSize, maxSize, desiredSize } = planned;
  const keepsLimits = running.minSize === minSize && running.maxSize === maxSize;
  if (keepsLimits || minSize === maxSize || running.desiredSize === desiredSize) return [];
  const message =
    `the pool has scaled to ${running.desiredSize}, and new limits ` +
    `would put it back to the recorded ${desiredSize}. Run pulumi up --refresh.`;
  return [findingOf(EKS_RULES.sizeStale, pathTo(path, running.minSize === minSize ? "max" : "min"), message)];
}

function outsideFindings(path: string, { minSize, maxSize, desiredSize }: Scaling): Finding[] {
  if (!(desiredSize < minSize || desiredSize > maxSize)) return [];
  const message =
    `the pool's size of ${desiredSize} is outside ${minSize} to ${maxSize}, which EKS refuses. ` +
    `Set min and max both to ${desiredSize < minSize ? minSize : maxSize} for one update.`;
  return [findingOf(EKS_RULES.sizeOutsideLimits, pathTo(path, desiredSize < minSize ? "min" : "max"), message)];
}

/** Refuses new limits for the pool at `path` that would undo the autoscaler's work, or that exclude the size. */
export function checkPoolSize(scope: Scope, path: string, nodeGroup: aws.eks.NodeGroup): void {
  const { clusterName, nodeGroupName, scalingConfig } = nodeGroup;
  const running = whileRunning(nodeGroup, { clusterName, nodeGroupName }, (group, opts) =>
    aws.eks.getNodeGroup(group, opts).then(({ scalingConfigs }) => scalingConfigs[0]),
  );
  scope.check<unknown[]>([scalingConfig, running], (known) => {
    const [planned, actual] = known.map((it) => (isPlainObject(it) ? (it as unknown as Scaling) : undefined));
    if (planned === undefined) return [];
    const stale = actual ? staleFindings(path, planned, actual) : [];
    return stale.length > 0 ? stale : outsideFindings(path, planned);
  });
}
