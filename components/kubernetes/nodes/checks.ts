import { type Problem, pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { type Finding, findingOf } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { isUnknown } from "../../base/unknown";
import type { Daemon } from "../../daemon/define";
import { cannotExpress, gapProblem } from "../../daemon/placement";
import type { KubernetesToleration, NodeRequirement, RbacRule } from "../../daemon/targets/kubernetes";
import { type KubernetesCluster, labelPrefixOf } from "../cluster";
import {
  checkAnnotationKey,
  checkDnsLabel,
  checkLabelKey,
  checkLabelValue,
  checkSubdomain,
  cleanLabel,
} from "../names";
import { type CheckContext, checkPodSettings, fieldPath, isKnownText, repeats } from "../pod/checks";
import { fileVolumeNames, securityContextOf } from "../pod/container";
import { KUBERNETES_RULES } from "../rules";
import { checkConnection } from "../writer";
import { serviceAccountNameOf } from "./account";
import { tolerationsOf } from "./daemon-set";
import { canShareAccount, type NodePlan, type PodSet } from "./plan";
import type { Companion, NodeSettings, TypedBind } from "./settings";

/** Checks the `clusters` argument. */
export function checkClusters(clusters: readonly KubernetesCluster[]): Diagnostics {
  return clusters.flatMap((cluster, index): Diagnostics => {
    const at = (field: string): string => pathTo("clusters", index, field);
    const earlier = clusters.slice(0, index);
    if (earlier.some(({ name }) => name === cluster.name)) {
      return [{ path: at("name"), message: `"${cluster.name}" is listed twice. Drop or rename one.` }];
    }
    const noPools = "is empty, and Fargate runs no DaemonSets, so the daemon runs only on nodes that others add.";
    return [
      ...checkConnection(pathTo("clusters", index), cluster),
      ...(cluster.poolLabel === undefined ? [] : checkLabelKey(at("poolLabel"), cluster.poolLabel)),
      ...(cluster.pools && Object.keys(cluster.pools).length === 0
        ? [findingOf(KUBERNETES_RULES.noNodes, at("pools"), noPools)]
        : []),
    ];
  });
}

/** Checks the names that a plan has made, before any of them is used. */
export function checkNames(daemon: Daemon, { sets, separatePools, baseNamespace }: NodePlan): Diagnostics {
  const at = (...steps: string[]): string => fieldPath({ daemon }, ...steps);
  const accountOf = (set: PodSet): string => `${set.namespace}/${serviceAccountNameOf(set)}`;
  return [
    ...(sets.length > 0 ? checkDnsLabel(at("namespace"), "namespace", baseNamespace) : []),
    ...separatePools.flatMap((pool) => checkLabelValue(at("pools", pool), pool)),
    ...sets.flatMap((set): Diagnostics => {
      const path = set.pool === undefined ? at("name") : at("pools", set.pool);
      const sharer = sets.find((other) => accountOf(other) === accountOf(set)) as PodSet;
      // Made-up names that collide are reported as a clash of names instead.
      const isTorn =
        set.settings.serviceAccount?.name && sharer !== set && !canShareAccount(set.settings, sharer.settings);
      const other = sharer.pool ? `pool "${sharer.pool}"` : "the base";
      const torn = `has other permissions than ${other}, but the same service account "${accountOf(set)}". Give it a serviceAccount.name of its own.`;
      return [
        ...checkSubdomain(path, "DaemonSet name", set.name),
        ...checkDnsLabel(at("namespace"), "namespace", set.namespace),
        ...checkSubdomain(at("serviceAccount", "name"), "service account", set.settings.serviceAccount?.name),
        ...(isTorn ? [{ path, message: torn }] : []),
      ];
    }),
  ];
}

function tolerationFault({
  key,
  operator,
  value,
  effect,
  tolerationSeconds,
}: KubernetesToleration): string | undefined {
  if (operator === "Exists" && value) return 'has a value, which "Exists" does not take. Remove one of the two.';
  if (operator === "Equal" && !key) return "has no key to compare. Give one.";
  if (tolerationSeconds === undefined || effect === "NoExecute") return undefined;
  return 'has tolerationSeconds, which needs effect: "NoExecute".';
}

function requirementFault({ operator, values = [] }: NodeRequirement): string | undefined {
  if (operator === "In" || operator === "NotIn") return values.length > 0 ? undefined : "needs at least one value.";
  if (operator === "Gt" || operator === "Lt") return values.length === 1 ? undefined : "needs exactly one value.";
  return values.length > 0 ? "takes no values. Remove them." : undefined;
}

function checkScheduling(settings: NodeSettings, context: CheckContext): Finding[] {
  const faults = (path: string, fault: string | undefined): Finding[] =>
    fault === undefined ? [] : [findingOf(KUBERNETES_RULES.scheduling, path, fault)];
  const label = (path: string, key: string | undefined, values: readonly unknown[]): Finding[] => [
    ...(key ? checkLabelKey(path, key) : []),
    ...values.flatMap((value) => checkLabelValue(path, value)),
  ];
  return [
    ...tolerationsOf(settings).flatMap((toleration, index) => {
      const path = fieldPath(context, "tolerations", index);
      return [...faults(path, tolerationFault(toleration)), ...label(path, toleration.key, [toleration.value])];
    }),
    ...(settings.nodeRequirements ?? []).flatMap((requirement, index) => {
      const path = fieldPath(context, "nodeRequirements", index);
      const fault = requirementFault(requirement);
      const { key, operator, values = [] } = requirement;
      return [...faults(path, fault && `"${operator}" ${fault}`), ...label(path, key, values)];
    }),
    ...Object.entries(settings.nodeSelector ?? {}).flatMap(([key, value]) =>
      label(fieldPath(context, "nodeSelector", key), key, [value]),
    ),
    ...checkSubdomain(fieldPath(context, "priorityClassName"), "priority class", settings.priorityClassName),
  ];
}

function checkBinds(context: CheckContext, path: string, binds: readonly TypedBind[], privileged: unknown): Finding[] {
  return binds.flatMap(({ hostPath, propagation, relabel }) => {
    const bind = isKnownText(hostPath) ? `"${hostPath}"` : "a path";
    const findings: Finding[] = [];
    if ((propagation === "shared" || propagation === "rshared") && privileged !== true && !isUnknown(privileged)) {
      const fix = 'Set privileged: true, or use "rslave" if it only needs to see the host\'s mounts.';
      const message = `${bind} is mounted "${propagation}", which Kubernetes allows only a privileged container. ${fix}`;
      findings.push(findingOf(KUBERNETES_RULES.privileges, path, message));
    }
    if (relabel) {
      const why = `${bind} cannot be relabelled for "${relabel}". Bind it without that mode in on.kubernetes, and set securityContext.seLinuxOptions where SELinux enforces.`;
      const { message } = gapProblem(context.daemon, context.target, "binds", why);
      findings.push(findingOf(KUBERNETES_RULES.relabel, path, message));
    }
    return findings;
  });
}

function checkCompanions(settings: NodeSettings, context: CheckContext): Diagnostics {
  const volumes = [...Object.keys(settings.volumes), ...Object.values(fileVolumeNames(context.daemon.name))];
  const companions = (["initContainers", "extraContainers"] as const).flatMap((field) =>
    settings[field].map((container, index) => ({ container, path: fieldPath(context, field, index) })),
  );
  const own = { container: { name: cleanLabel(context.daemon.name) }, path: "" };
  const strayMounts = ({ volumeMounts = [] }: Companion, path: string): Finding[] =>
    volumeMounts.flatMap(({ name }, index) => {
      if (!isKnownText(name) || volumes.includes(name)) return [];
      const message = `"${name}" is not one of the daemon's volumes. ${suggestion(name, volumes)}`;
      return [findingOf(KUBERNETES_RULES.volume, pathTo(path, "volumeMounts", index), message)];
    });
  return [
    ...repeats([own, ...companions], ({ container }) => container.name).map(({ container, path }) => {
      const message = `"${container.name}" names another container of the pod. Rename it.`;
      return findingOf(KUBERNETES_RULES.name, `${path}.name`, message);
    }),
    ...companions.flatMap(({ container, path }): Diagnostics => {
      const security = container.securityContext;
      const privileged = isUnknown(security)
        ? security
        : (security as { privileged?: unknown } | undefined)?.privileged;
      return [
        ...checkDnsLabel(`${path}.name`, "container name", container.name),
        ...checkBinds(context, `${path}.binds`, container.binds, privileged),
        ...strayMounts(container, path),
      ];
    }),
  ];
}

function ruleFault({ apiGroups, resources, nonResourceURLs }: RbacRule, isNamespaced: boolean): string | undefined {
  if (nonResourceURLs === undefined) return resources ? undefined : "has nothing to apply to. Give resources.";
  if (isNamespaced) return "has nonResourceURLs, which belong to no namespace. Move it to rules.";
  return resources || apiGroups ? "has both resources and nonResourceURLs. Split it in two." : undefined;
}

function checkAccount(settings: NodeSettings, context: CheckContext, cluster: KubernetesCluster): Diagnostics {
  const at = (...steps: PropertyKey[]): string => fieldPath(context, "serviceAccount", ...steps);
  const { serviceAccount: account = {} } = settings;
  const diagnostics: (Finding | Problem)[] = [];
  if (account.create === false && !account.name) {
    diagnostics.push({ path: at("name"), message: "is required with create: false. Name the existing account." });
  }
  for (const field of ["rules", "namespaceRules"] as const) {
    for (const [index, rule] of (account[field] ?? []).entries()) {
      const fault = ruleFault(rule, field === "namespaceRules");
      if (fault) diagnostics.push(findingOf(KUBERNETES_RULES.rbac, at(field, index), fault));
    }
  }
  diagnostics.push(
    ...Object.keys(account.annotations ?? {}).flatMap((key) => checkAnnotationKey(at("annotations", key), key)),
  );
  if (settings.statements.length > 0 && cluster.bindIdentity === undefined) {
    const why = "the cluster cannot give a service account an IAM role. Give its description a bindIdentity.";
    diagnostics.push(cannotExpress(context.daemon, context.target, "statements", why));
  }
  return diagnostics;
}

/** Checks the pod of one DaemonSet. */
export function checkPodSet(
  daemon: Daemon,
  cluster: KubernetesCluster,
  { settings, target }: Pick<PodSet, "settings" | "target">,
): Diagnostics {
  const context: CheckContext = { daemon, target, labelPrefix: labelPrefixOf(cluster) };
  return [
    ...checkPodSettings(settings, context),
    ...checkScheduling(settings, context),
    ...checkBinds(context, fieldPath(context, "binds"), settings.binds, securityContextOf(settings).privileged),
    ...checkCompanions(settings, context),
    ...checkAccount(settings, context, cluster),
  ];
}

/** The paths in `hostPathTypes` that no DaemonSet binds. */
export function unboundPaths(daemon: Daemon, allSettings: readonly NodeSettings[]): Problem[] {
  const bound = allSettings
    .flatMap((settings) => [settings, ...settings.initContainers, ...settings.extraContainers])
    .flatMap((it) => it.binds);
  return allSettings
    .flatMap((settings) => settings.unboundPaths)
    .filter((path) => !bound.some((bind) => bind.hostPath === path))
    .map((path) => ({
      path: fieldPath({ daemon }, "hostPathTypes", path),
      message: "is the host path of no bind. Correct it or remove it.",
    }));
}
