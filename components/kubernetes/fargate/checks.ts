import { type Problem, pathTo } from "../../base/problem";
import type { Diagnostics } from "../../base/rule";
import { type Finding, findingOf } from "../../base/rule";
import { isPlainObject } from "../../base/unknown";
import type { Daemon } from "../../daemon/define";
import { cannotExpress, gapProblem } from "../../daemon/placement";
import { checkDnsLabel } from "../names";
import { type CheckContext, checkPodSettings, fieldPath, isKnownText } from "../pod/checks";
import { securityContextOf } from "../pod/container";
import type { PodInputs } from "../pod/inputs";
import { KUBERNETES_RULES } from "../rules";
import { hasWildcard } from "./cel";
import type { InjectedProfile, SidecarSettings } from "./plan";

const FIRST_MINOR_WITH_POLICIES = 36;
const RUNTIME_CAPABILITIES = [
  ...["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW"],
  ...["SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"],
];

/** Checks that the cluster can inject at all. */
export function checkVersion({ daemon, target }: CheckContext, version: unknown): Diagnostics {
  if (!isKnownText(version)) return [];
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(version) ?? [];
  if (minor === undefined) {
    return [{ path: "cluster.version", message: `"${version}" is not a Kubernetes version. Write "1.36", say.` }];
  }
  if (Number(major) > 1 || Number(minor) >= FIRST_MINOR_WITH_POLICIES) return [];
  const why = `Kubernetes ${version} cannot inject a sidecar: that takes MutatingAdmissionPolicy, from 1.36. Upgrade the cluster.`;
  const { path, message } = gapProblem(daemon, target, "", why);
  return [findingOf(KUBERNETES_RULES.injectionVersion, path, message)];
}

/** Checks what a container cannot have beside someone else's, and with no host. */
export function checkSidecar(settings: SidecarSettings, context: CheckContext): Diagnostics {
  const { daemon, target } = context;
  const diagnostics: (Finding | Problem)[] = [...checkPodSettings(settings, context)];
  const needsHost = (field: string, why: string): void => {
    const { path, message } = gapProblem(daemon, target, field, why);
    diagnostics.push(findingOf(KUBERNETES_RULES.fargateHost, path, message));
  };
  if (settings.statements.length > 0) {
    const why = "a sidecar has its application's IAM role, and cannot add to it. Grant that role what it needs.";
    diagnostics.push(cannotExpress(daemon, target, "statements", why));
  }
  if (settings.logRouter) {
    const why = 'only a daemon with collects: "logs" has a log router. Add that.';
    diagnostics.push(gapProblem(daemon, target, "on.eksFargate.logRouter", why));
  }
  for (const [index, { hostPort }] of settings.ports.entries()) {
    if (hostPort !== undefined)
      needsHost(`ports[${index}].hostPort`, "there is no host for it to apply to. Remove it.");
  }
  for (const [name, { source }] of Object.entries(settings.volumes)) {
    if (source.hostPath) needsHost(pathTo("volumes", name), "there is no host to mount a path of. Remove it.");
  }
  const { privileged, capabilities } = securityContextOf(settings);
  if (privileged === true) needsHost("securityContext.privileged", "no container is privileged. Remove it.");
  const added = isPlainObject(capabilities) && Array.isArray(capabilities.add) ? capabilities.add : [];
  for (const capability of added.filter(isKnownText).filter((name) => !RUNTIME_CAPABILITIES.includes(name))) {
    const message = `Fargate does not run a pod that adds ${capability}. Remove it from on.eksFargate.`;
    diagnostics.push(findingOf(KUBERNETES_RULES.fargateCapability, fieldPath(context, "capabilities", "add"), message));
  }
  return diagnostics;
}

/** The fields that name a Secret or ConfigMap which someone else must put in the pod's namespace. */
function existingInputs(settings: SidecarSettings): string[] {
  const named = <T>(field: string, map: Record<string, T>, reads: (value: T) => unknown): string[] =>
    Object.keys(map)
      .filter((name) => reads(map[name] as T))
      .map((name) => pathTo(field, name));
  return [
    ...named("secrets", settings.secrets, (secret) => secret.kubernetes),
    ...named(
      "environmentFrom",
      settings.environmentFrom,
      (it) => isPlainObject(it) && (it.secretKeyRef ?? it.configMapKeyRef),
    ),
    ...named("volumes", settings.volumes, ({ source }) => source.secret ?? source.configMap),
  ];
}

/** Checks that what the sidecar reads can be in every namespace that a profile selects. */
export function checkNamespaces(
  daemon: Daemon,
  settings: SidecarSettings,
  inputs: PodInputs,
  profile: InjectedProfile,
): Diagnostics {
  const own = [
    ...(Object.values(settings.secrets).some((secret) => secret.value !== undefined && !secret.kubernetes)
      ? ["secrets"]
      : []),
    ...(Object.keys(settings.files).length > 0 ? ["files"] : []),
    ...(inputs.logins.length > 0 ? ["registries"] : []),
  ];
  return profile.selectors.flatMap(({ namespace }): Diagnostics => {
    if (!hasWildcard(namespace)) return checkDnsLabel(pathTo("cluster.profiles", profile.name), "namespace", namespace);
    const wildcard = `the wildcard namespace "${namespace}"`;
    return [
      ...own.map((field) => {
        const fix = "Name the namespaces in the profile, or use objects that are in each of them already.";
        return gapProblem(
          daemon,
          profile.target,
          field,
          `they cannot be put in every namespace that ${wildcard} may match. ${fix}`,
        );
      }),
      ...existingInputs(settings).map((field) => {
        const message = `must exist wherever ${wildcard} of profile "${profile.name}" matches, or no pod starts there.`;
        return findingOf(KUBERNETES_RULES.wildcardReference, `${fieldPath({ daemon })}.${field}`, message);
      }),
    ];
  });
}
