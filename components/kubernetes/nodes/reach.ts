// A DaemonSet that a pool's nodes turn away would leave a coverage row that is not true.
import type { Diagnostics } from "../../base/rule";
import { type Finding, findingOf } from "../../base/rule";
import type { Daemon } from "../../daemon/define";
import type { KubernetesToleration, NodeRequirement } from "../../daemon/targets/kubernetes";
import { type KubernetesPool, type KubernetesTaint, poolLabelOf } from "../cluster";
import { fieldPath, isKnownText } from "../pod/checks";
import { KUBERNETES_RULES } from "../rules";
import { claim } from "../writer";
import { tolerationsOf } from "./daemon-set";
import type { NodePlan } from "./plan";
import type { NodeSettings } from "./settings";

/** Labels that the kubelet and the cloud set, and a pool's description does not list. */
const BUILT_IN_LABEL = /^([^/]+\.)?(kubernetes\.io|k8s\.io|amazonaws\.com|k8s\.aws)\//;

function tolerates({ key, operator, value = "", effect }: KubernetesToleration, taint: KubernetesTaint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || value === (taint.value ?? "");
}

function admits({ operator, values = [] }: NodeRequirement, label: string): boolean {
  if (operator === "In" || operator === "NotIn") return values.includes(label) === (operator === "In");
  if (operator === "Gt") return Number(label) > Number(values[0]);
  return operator === "Lt" ? Number(label) < Number(values[0]) : operator === "Exists";
}

function conditionsOf(settings: NodeSettings): { field: string; requirement: NodeRequirement }[] {
  return [
    ...Object.entries(settings.nodeSelector ?? {}).map(([key, value]) => ({
      field: "nodeSelector",
      requirement: { key, operator: "In" as const, values: [value ?? ""] },
    })),
    ...(settings.nodeRequirements ?? []).map((requirement) => ({ field: "nodeRequirements", requirement })),
  ];
}

function checkPool(
  daemon: Daemon,
  plan: NodePlan,
  settings: NodeSettings,
  name: string,
  pool: KubernetesPool,
): Diagnostics {
  const place = `on kubernetes:${plan.cluster.name}/${name}`;
  const skip = `skip the pool: pools: { ${JSON.stringify(name)}: { skip: "<reason>" } }.`;
  const diagnostics: Finding[] = (pool.taints ?? [])
    .filter(
      (taint) => taint.effect !== "PreferNoSchedule" && !tolerationsOf(settings).some((it) => tolerates(it, taint)),
    )
    .map(({ key, effect }) => {
      const message = `${place}, the nodes have the taint ${key}:${effect}, so none would get a pod. Tolerate it, or ${skip}`;
      return findingOf(KUBERNETES_RULES.poolReach, fieldPath({ daemon }, "tolerations"), message);
    });
  const labels = new Map(Object.entries({ ...pool.labels, [poolLabelOf(plan.cluster)]: name }));
  for (const { field, requirement } of conditionsOf(settings)) {
    const { key, operator, values = [] } = requirement;
    const label = labels.get(key);
    const path = fieldPath({ daemon }, field);
    if (isKnownText(label) && values.every(isKnownText) && !admits(requirement, label)) {
      const message = `${place}, the nodes have ${key}=${label}, so none would get a pod. Change it, or ${skip}`;
      diagnostics.push(findingOf(KUBERNETES_RULES.poolReach, path, message));
    }
    const needsLabel = operator !== "NotIn" && operator !== "DoesNotExist";
    if (label === undefined && pool.labels && needsLabel && !BUILT_IN_LABEL.test(key)) {
      const message = `${place}, a node gets no pod until something labels it "${key}". Label the pool, or ${skip}`;
      diagnostics.push(findingOf(KUBERNETES_RULES.noNodes, path, message));
    }
  }
  return diagnostics;
}

/** Checks that each known pool lets the daemon's pods on. */
export function checkReach(daemon: Daemon, plan: NodePlan): Diagnostics {
  return plan.sets.flatMap(({ settings, pools }) =>
    pools.flatMap((name) => checkPool(daemon, plan, settings, name, plan.cluster.pools?.[name] ?? {})),
  );
}

/** Takes the daemon's host ports on each pool, and reports those that another daemon of the program has there. */
export function claimHostPorts(daemon: Daemon, { cluster, sets }: NodePlan): Finding[] {
  // Daemons that choose among a pool's nodes may never meet.
  const everywhere = sets.filter(({ settings }) =>
    conditionsOf(settings).every((it) => it.requirement.key === "kubernetes.io/os"),
  );
  return everywhere.flatMap(({ settings, pool, pools }) => {
    const places = [
      ...pools.map((name) => `pool "${name}"`),
      ...(pool === undefined && !cluster.pools ? ["the nodes"] : []),
    ];
    return settings.ports.flatMap(
      ({ containerPort, hostPort = settings.hostNetwork ? containerPort : undefined, protocol }, index) =>
        places.flatMap((place) => {
          const port = `host port ${hostPort}/${protocol} on ${place}`;
          const other = hostPort === undefined ? undefined : claim(cluster, port, daemon.name);
          if (other === undefined) return [];
          const message = `daemon "${other}" has ${port} of cluster "${cluster.name}" too, so one of the two would never start. Change one port.`;
          return [findingOf(KUBERNETES_RULES.hostPort, fieldPath({ daemon }, "ports", index), message)];
        }),
    );
  });
}
