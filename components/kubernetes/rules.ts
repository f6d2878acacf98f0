import type { RuleInfo } from "../base/rule";

const DOCS = "https://kubernetes.io/docs";

/** What Kubernetes asks of the objects that carry a daemon. */
export const KUBERNETES_RULES = {
  name: {
    id: "kubernetes-name",
    severity: "error",
    summary: "Names follow Kubernetes' DNS rules and length limits, and no two containers of a pod share one.",
    source: `${DOCS}/concepts/overview/working-with-objects/names/`,
  },
  label: {
    id: "kubernetes-label",
    severity: "error",
    summary: "Label and annotation keys are qualified names, and a label value has at most 63 plain characters.",
    source: `${DOCS}/concepts/overview/working-with-objects/labels/`,
  },
  port: {
    id: "kubernetes-port",
    severity: "error",
    summary: "A container lists each port once, under a service name of its own with at most 15 characters.",
    source: `${DOCS}/reference/kubernetes-api/workload-resources/pod-v1/`,
  },
  hostPort: {
    id: "kubernetes-host-port",
    severity: "error",
    summary: "Two daemons on one node do not take the same host port.",
    source: `${DOCS}/reference/kubernetes-api/workload-resources/pod-v1/`,
  },
  resources: {
    id: "kubernetes-resources",
    severity: "error",
    summary: "Requests and limits are quantities; no request is above its limit, and a device's equals it.",
    source: `${DOCS}/concepts/configuration/manage-resources-containers/`,
  },
  probe: {
    id: "kubernetes-probe",
    severity: "error",
    summary: "A probe has one action, and only a readiness probe needs more than one success.",
    source: `${DOCS}/reference/kubernetes-api/workload-resources/pod-v1/`,
  },
  volume: {
    id: "kubernetes-volume",
    severity: "error",
    summary: "A volume has one source. A mount names a volume, stays within it, and has a path of its own.",
    source: `${DOCS}/concepts/storage/volumes/`,
  },
  privileges: {
    id: "kubernetes-privileges",
    severity: "error",
    summary: "Only a privileged container shares its mounts with the host, and it cannot forbid privilege escalation.",
    source: `${DOCS}/concepts/storage/volumes/`,
  },
  relabel: {
    id: "kubernetes-bind-relabel",
    severity: "error",
    summary: "Kubernetes does not relabel a host path for SELinux, as the bind modes z and Z ask.",
    source: `${DOCS}/tasks/configure-pod-container/security-context/`,
  },
  size: {
    id: "kubernetes-config-size",
    severity: "error",
    summary: "A ConfigMap or a Secret holds at most 1 MiB.",
    source: `${DOCS}/concepts/configuration/configmap/`,
  },
  downwardField: {
    id: "kubernetes-downward-field",
    severity: "error",
    summary: "A variable reads only those fields of its pod that the downward API offers.",
    source: `${DOCS}/concepts/workloads/pods/downward-api/`,
  },
  scheduling: {
    id: "kubernetes-scheduling",
    severity: "error",
    summary: "A toleration or a node requirement has the values that its operator takes.",
    source: `${DOCS}/concepts/scheduling-eviction/taint-and-toleration/`,
  },
  rbac: {
    id: "kubernetes-rbac-rule",
    severity: "error",
    summary: "An RBAC rule names either resources or URLs, and URLs only for the whole cluster.",
    source: `${DOCS}/reference/access-authn-authz/rbac/`,
  },
  variableCycle: {
    id: "kubernetes-variable-cycle",
    severity: "warning",
    summary: "No variable refers to itself, directly or through others, since Kubernetes expands only earlier ones.",
    source: `${DOCS}/tasks/inject-data-application/define-interdependent-environment-variables/`,
  },
  manifestNumber: {
    id: "kubernetes-manifest-number",
    severity: "error",
    summary: "A whole number in a manifest is one that Pulumi, which has only 64-bit floats, carries unchanged.",
    source: "pulumi/pulumi-kubernetes: provider/pkg/provider/provider.go",
  },
  manifestEncoding: {
    id: "kubernetes-manifest-encoding",
    severity: "warning",
    summary: "The values in a manifest file are in UTF-8 or UTF-16.",
    source: "kubectl 1.34, which replaces any other byte with U+FFFD",
  },
  noNodes: {
    id: "daemon-set-without-nodes",
    severity: "warning",
    summary: "A DaemonSet needs nodes that it can select, and Fargate runs none of its pods.",
    source: "https://github.com/aws/containers-roadmap/issues/971",
  },
  poolReach: {
    id: "daemon-set-pool-unreachable",
    severity: "error",
    summary: "The taints and labels of each pool that a daemon covers let its pods on.",
    source: `${DOCS}/concepts/workloads/controllers/daemonset/`,
  },
  injectionVersion: {
    id: "sidecar-injection-version",
    severity: "error",
    summary: "Injecting a sidecar takes MutatingAdmissionPolicy, which is stable from Kubernetes 1.36.",
    source: `${DOCS}/reference/access-authn-authz/mutating-admission-policy/`,
  },
  fargateHost: {
    id: "fargate-pod-host-access",
    severity: "error",
    summary: "A Fargate pod has no host port, host path or privileged container.",
    source: "https://github.com/kubernetes-sigs/aws-efs-csi-driver/issues/589",
  },
  fargateCapability: {
    id: "fargate-pod-capability",
    severity: "error",
    summary: "A Fargate pod gets no capability beyond the runtime's own set.",
    source: "https://docs.aws.amazon.com/eks/latest/best-practices/pod-security.html",
  },
  wildcardReference: {
    id: "sidecar-wildcard-reference",
    severity: "warning",
    summary: "A Secret or ConfigMap that a sidecar reads exists in every namespace that a wildcard matches.",
    source: `${DOCS}/concepts/configuration/secret/`,
  },
} as const satisfies Record<string, RuleInfo>;
