// The checks that only an injected sidecar needs.
import { type Problem, pathTo } from "../../base/problem";
import { type Diagnostics, error, type Rule, run, warning } from "../../base/rule";
import { isKnownText, isPlainObject } from "../../base/unknown";
import { cannotExpress, gapProblem } from "../../daemon/placement";
import { hasWildcard } from "../names";
import type { PodInputs } from "../pod/inputs";
import { checkPod } from "../pod/rules";
import { fieldPath, type Pod, securityContextOf } from "../pod/settings";
import { checkDnsLabel } from "../rules";
import type { InjectedProfile, SidecarSettings } from "./plan";

const VERSION = /^v?(\d+)\.(\d+)/;
const FIRST_MINOR_WITH_POLICIES = 36;
const RUNTIME_CAPABILITIES = [
  ...["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW"],
  ...["SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"],
];

/** A sidecar, and where it is to be injected. */
interface Sidecar extends Pod<SidecarSettings> {
  /** The cluster's Kubernetes version. */
  version: unknown;
  profiles: readonly InjectedProfile[];
  logins: PodInputs["logins"];
}

/** The fields that name a Secret or ConfigMap which someone else must put in the pod's namespace. */
function existingInputs({ secrets, environmentFrom, volumes }: SidecarSettings): string[] {
  const named = <T>(field: string, map: Record<string, T>, reads: (value: T) => unknown): string[] =>
    Object.entries(map).flatMap(([name, value]) => (reads(value) ? [pathTo(field, name)] : []));
  return [
    ...named("secrets", secrets, (secret) => secret.kubernetes),
    ...named("environmentFrom", environmentFrom, (it) => isPlainObject(it) && (it.secretKeyRef ?? it.configMapKeyRef)),
    ...named("volumes", volumes, ({ source }) => source.secret ?? source.configMap),
  ];
}

const namespacesOf = ({ profiles }: Sidecar) =>
  profiles.flatMap((profile) => profile.selectors.map(({ namespace }) => ({ profile, namespace })));

export const SIDECAR_RULES: readonly Rule<Sidecar>[] = [
  error(
    "sidecar-injection-version",
    "Injecting a sidecar takes MutatingAdmissionPolicy, which is stable from Kubernetes 1.36.",
    "https://kubernetes.io/docs/reference/access-authn-authz/mutating-admission-policy/",
    ({ daemon, target, version }, report) => {
      const [, major, minor] = (isKnownText(version) && VERSION.exec(version)) || [];
      if (minor === undefined || Number(major) > 1 || Number(minor) >= FIRST_MINOR_WITH_POLICIES) return;
      const why = `Kubernetes ${version} cannot inject a sidecar: that takes MutatingAdmissionPolicy, from 1.36. Upgrade the cluster.`;
      const gap = gapProblem(daemon, target, "", why);
      report(gap, gap.message);
    },
  ),
  error(
    "fargate-pod-host-access",
    "A Fargate pod has no host port, host path or privileged container.",
    "https://github.com/kubernetes-sigs/aws-efs-csi-driver/issues/589",
    ({ daemon, target, settings }, report) => {
      const refuse = (field: string, why: string): void => {
        const gap = gapProblem(daemon, target, field, `${why}. Remove it.`);
        report(gap, gap.message);
      };
      for (const [index, { hostPort }] of settings.ports.entries()) {
        if (hostPort !== undefined) refuse(`ports[${index}].hostPort`, "there is no host for it to apply to");
      }
      for (const [name, { source }] of Object.entries(settings.volumes)) {
        if (source.hostPath) refuse(pathTo("volumes", name), "there is no host to mount a path of");
      }
      const { privileged } = securityContextOf(settings);
      if (privileged === true) refuse("securityContext.privileged", "no container is privileged");
    },
  ),
  error(
    "fargate-pod-capability",
    "A Fargate pod gets no capability beyond the runtime's own set.",
    "https://docs.aws.amazon.com/eks/latest/best-practices/pod-security.html",
    ({ daemon, settings }, report) => {
      const { capabilities } = securityContextOf(settings);
      const added = isPlainObject(capabilities) && Array.isArray(capabilities.add) ? capabilities.add : [];
      for (const capability of added.filter(isKnownText).filter((name) => !RUNTIME_CAPABILITIES.includes(name))) {
        const message = `Fargate does not run a pod that adds ${capability}. Remove it from on.eksFargate.`;
        report(fieldPath(daemon, "capabilities", "add"), message);
      }
    },
  ),
  warning(
    "sidecar-wildcard-reference",
    "A Secret or ConfigMap that a sidecar reads exists in every namespace that a wildcard matches.",
    "https://kubernetes.io/docs/concepts/configuration/secret/",
    (sidecar, report) => {
      for (const { profile, namespace } of namespacesOf(sidecar).filter((it) => hasWildcard(it.namespace))) {
        const message = `must exist wherever the wildcard namespace "${namespace}" of profile "${profile.name}" matches, or no pod starts there.`;
        for (const field of existingInputs(sidecar.settings)) report(`${fieldPath(sidecar.daemon)}.${field}`, message);
      }
    },
  ),
];

function* sidecarProblems({ daemon, target, settings, version }: Sidecar): Generator<Problem> {
  if (isKnownText(version) && !VERSION.test(version)) {
    yield { path: "cluster.version", message: `"${version}" is not a Kubernetes version. Write "1.36", say.` };
  }
  if (settings.statements.length > 0) {
    const why = "a sidecar has its application's IAM role, and cannot add to it. Grant that role what it needs.";
    yield cannotExpress(daemon, target, "statements", why);
  }
  const noRouter = 'only a daemon with collects: "logs" has a log router. Add that.';
  if (settings.logRouter) yield gapProblem(daemon, target, "on.eksFargate.logRouter", noRouter);
}

/** Checks that the sidecar's own ConfigMap and Secrets can be put in every namespace that a profile selects. */
function checkNamespaces(sidecar: Sidecar): Diagnostics {
  const { daemon, settings, logins } = sidecar;
  const needed = Object.entries({
    secrets: Object.values(settings.secrets).some((secret) => secret.value !== undefined && !secret.kubernetes),
    files: Object.keys(settings.files).length > 0,
    registries: logins.length > 0,
  }).filter(([, isNeeded]) => isNeeded);
  return namespacesOf(sidecar).flatMap(({ profile, namespace }): Diagnostics => {
    if (!hasWildcard(namespace)) return checkDnsLabel(pathTo("cluster.profiles", profile.name), "namespace", namespace);
    const why = `they cannot be put in every namespace that the wildcard namespace "${namespace}" may match.`;
    const fix = "Name the namespaces in the profile, or use objects that are in each of them already.";
    return needed.map(([field]) => gapProblem(daemon, profile.target, field, `${why} ${fix}`));
  });
}

/** Checks a sidecar, and that the cluster can inject it. */
export function checkSidecar(sidecar: Sidecar): Diagnostics {
  return [
    ...checkPod(sidecar),
    ...sidecarProblems(sidecar),
    ...run(SIDECAR_RULES, sidecar),
    ...checkNamespaces(sidecar),
  ];
}
