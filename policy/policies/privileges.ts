import { posix } from "node:path";
import { z } from "zod";
import { type Policy, policy, type Subject, violation } from "../policy";
import type { Value } from "../value";
import { type Container, kubernetesKind, workloadOf } from "../workloads";

const SENSITIVE_PATHS = [
  ...["/boot", "/dev", "/etc", "/home", "/lib", "/proc", "/root", "/run", "/sys", "/usr", "/bin", "/sbin"],
  ...["/var/run", "/var/log", "/var/lib/containerd", "/var/lib/docker", "/var/lib/ecs", "/var/lib/kubelet"],
];
const RUNTIME_SOCKETS = ["/run", "/var/run"].flatMap((folder) =>
  ["docker.sock", "containerd/containerd.sock", "crio/crio.sock", "dockershim.sock"].map((file) => `${folder}/${file}`),
);
/** The same sockets in other folders, and Windows' named pipes. */
const SOCKET_NAME =
  /\/(docker|containerd|crio|cri-dockerd|podman)\.sock$|pipe[\\/](docker_engine|containerd-containerd)$/;

const FIX = "Remove it, or run the agent as a daemon that the pack's config names.";

/** The setting of the policies that daemons are exempt from. */
export const daemonSettings = { daemons: z.array(z.string()).optional() };

/** The name that a raw resource has in its own system, if it is of a type that agents are run with. */
function agentName(subject: Subject): Value | undefined {
  const { type, props, owner } = subject;
  if (kubernetesKind(subject)?.replace(/Patch$/, "") === "DaemonSet") return props.at("metadata", "name");
  if (owner) return undefined;
  if (type === "aws:ecs/taskDefinition:TaskDefinition") return props.at("family");
  return type === "docker:index/container:Container" ? props.at("name") : undefined;
}

/** Whether this is a named daemon: any of Longshore's, or with `names` given, the daemons and raw agents so named. */
function isNamedDaemon(subject: Subject, names?: readonly string[], daemon = subject.owner?.facts.daemon): boolean {
  if (daemon !== undefined) return names?.includes(daemon) ?? true;
  const own = agentName(subject);
  return own !== undefined && (names ?? []).some((name) => name === subject.name || name === own.raw);
}

/** The containers of `subject` that belong to no named daemon. */
export function applications(subject: Subject, daemons: readonly string[] | undefined): Container[] {
  return workloadOf(subject)
    .containers()
    .filter(({ daemon }) => !isNamedDaemon(subject, daemons, daemon));
}

function holds(folder: string, path: string): boolean {
  return posix.join(path, "/").startsWith(posix.join(folder, "/"));
}

export const privilegedContainer: Policy = policy({
  id: "privileged-container",
  description: "Only named daemons run privileged.",
  settings: daemonSettings,
  check: (subject, { daemons }) =>
    applications(subject, daemons).flatMap(({ privileged }) => {
      const setting = privileged.find(({ isTrue }) => isTrue);
      return setting ? violation(true, setting, `gives the container the whole host. ${FIX}`) : [];
    }),
});

export const addedCapabilities: Policy = policy({
  id: "added-capabilities",
  description: "Only named daemons add Linux capabilities.",
  settings: { ...daemonSettings, allowed: z.array(z.string()).default(["NET_BIND_SERVICE"]) },
  check(subject, { daemons, allowed }) {
    const bare = (name: string): string => name.toUpperCase().replace(/^CAP_/, "");
    return applications(subject, daemons).flatMap((container) => {
      const added = container.addedCapabilities.texts.map(bare).filter((name) => !allowed.map(bare).includes(name));
      return violation(added.length, container.addedCapabilities, `adds ${added.join(", ")}. ${FIX}`);
    });
  },
});

export const hostNamespaces: Policy = policy({
  id: "host-namespaces",
  description: "Only named daemons share the host's network, processes or IPC.",
  settings: daemonSettings,
  check(subject, { daemons }) {
    if (isNamedDaemon(subject, daemons)) return [];
    return workloadOf(subject)
      .hostNamespaces()
      .map(({ path }) => ({ path, message: `shares a namespace with the host. ${FIX}` }));
  },
});

export const sensitiveHostPath: Policy = policy({
  id: "sensitive-host-path",
  description: "Only named daemons mount the host's system directories.",
  settings: daemonSettings,
  check(subject, { daemons }) {
    if (isNamedDaemon(subject, daemons)) return [];
    return workloadOf(subject)
      .hostPaths()
      .flatMap((value) => {
        const path = value.text;
        const isSensitive = path && SENSITIVE_PATHS.some((system) => holds(system, path) || holds(path, system));
        return violation(isSensitive, value, `mounts the host's "${path}". ${FIX}`);
      });
  },
});

export const dockerSocket: Policy = policy({
  id: "docker-socket",
  description: "Nothing mounts the container runtime's socket, not even a daemon.",
  check: (subject) =>
    workloadOf(subject)
      .hostPaths()
      .flatMap((value) => {
        const path = value.text;
        const isSocket = path && (SOCKET_NAME.test(path) || RUNTIME_SOCKETS.some((socket) => holds(path, socket)));
        const message = `"${path}" holds the runtime's socket, which is root on the host even when read-only. Remove it, or waive this.`;
        return violation(isSocket, value, message);
      }),
});
