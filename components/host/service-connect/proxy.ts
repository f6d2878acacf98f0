import { z } from "zod";
import { type Problem, pathTo, refuse } from "../../base/problem";
import { fields, shapeProblems } from "../../base/shape";
import { absolutePathShape } from "../../daemon/binds";
import { variableNameShape } from "../../daemon/settings";
import { underRoot } from "../../provider/connection";
import {
  ADMIN_VARIABLES,
  DIRECTORY_MODE,
  imageOf,
  LOG_DESTINATION,
  layoutOf,
  RELAY_ID,
  RELAY_SOCKET,
  regionInArn,
  SERVICE_CONNECT_UID,
  type ServiceConnectAdmin,
} from "./layout";

/** One container of the proxy's task. */
export interface ServiceConnectContainer {
  /** Required. */
  name: string;
  /** Marks a container that is not the application's, such as a pause container. Default: `false`. */
  internal?: boolean;
  /** The IPv4 address of its pause container. Required in `bridge` mode, unless the host is IPv6-only. */
  pauseIpv4Address?: string;
  /** The global IPv6 address of its pause container. Required in `bridge` mode on an IPv6-only host. */
  pauseIpv6Address?: string;
}

/** A name that the task's containers reach through the proxy. */
export interface ServiceConnectDnsEntry {
  /** Required. */
  hostName: string;
  /** Default: none, and the entry is left out. */
  address?: string;
}

/** Arguments of `serviceConnectProxy`. */
export interface ServiceConnectProxyArgs {
  /** Names the proxy's directories on the host. Required. */
  taskId: string;
  /** The ARN of the host's container instance. Required. */
  containerInstanceArn: string;
  /** The task's network mode. Required. */
  networkMode: "bridge" | "awsvpc" | "host" | "none";
  /** The task's containers. Default: none. */
  containers?: readonly ServiceConnectContainer[];
  /** In `bridge` mode, whether the host has only IPv6. Default: `false`. */
  ipv6OnlyHost?: boolean;
  /** The task's primary network interface. Required in `awsvpc` mode. */
  primaryInterface?: { ipv6Only: boolean };
  /** Default: none. */
  dnsEntries?: readonly ServiceConnectDnsEntry[];
  /** The proxy's own variables. Those that Service Connect manages win. Default: none. */
  environment?: Readonly<Record<string, string>>;
  /** The proxy container's log driver. Default: none, so it writes log files on the host. */
  logDriver?: string;
  /** The relay's `interfaceVersion`. Default: `"v1"`. */
  interfaceVersion?: string;
  /** The host's root prefix, for `binds` and `adminSocket`. Default: none. */
  root?: string;
}

/** The settings of a task's proxy container. */
export interface ServiceConnectProxySettings extends ServiceConnectAdmin {
  /** The tag that the relay has loaded. */
  image: string;
  /** The uid to run as. */
  user: string;
  /** `host:container[:ro]`, in order. */
  binds: string[];
  /** The given variables and the managed ones. */
  environment: Record<string, string>;
  /** To make first, each as the arguments of a `HostDirectory` without its `host`. */
  directories: { path: string; uid: number; mode: string; manage: true }[];
  /** `name:address`, for the task's pause containers and no others. */
  pauseExtraHosts: string[];
}

/** The shape of an interface version. */
export const versionShape = z.string().regex(/^v\d+$/, 'Write a version as "v1".');

const proxyShape = fields<ServiceConnectProxyArgs>({
  taskId: z
    .string()
    .regex(/^[A-Za-z0-9][\w.-]{0,254}$/, 'It names a directory: use letters, digits, "-", "_" and ".".')
    .refine((id) => id !== RELAY_ID, "That directory is the relay's own. Give the task's id."),
  containerInstanceArn: z.string().min(1),
  networkMode: z.enum(["bridge", "awsvpc", "host", "none"]),
  containers: z
    .array(
      fields<ServiceConnectContainer>({
        name: z.string().min(1),
        internal: z.boolean().optional(),
        pauseIpv4Address: z.ipv4().optional(),
        pauseIpv6Address: z.ipv6().optional(),
      }),
    )
    .optional(),
  ipv6OnlyHost: z.boolean().optional(),
  primaryInterface: fields<{ ipv6Only: boolean }>({ ipv6Only: z.boolean() }).optional(),
  dnsEntries: z
    .array(
      fields<ServiceConnectDnsEntry>({
        hostName: z.string().regex(/^[^\s:]+$/, 'A host name has no spaces or ":".'),
        address: z.union([z.ipv4(), z.ipv6(), z.literal("")]).optional(),
      }),
    )
    .optional(),
  environment: z.record(variableNameShape, z.string()).optional(),
  logDriver: z.string().min(1).optional(),
  interfaceVersion: versionShape.optional(),
  root: absolutePathShape.optional(),
});

function addressField({ ipv6OnlyHost }: ServiceConnectProxyArgs): "pauseIpv4Address" | "pauseIpv6Address" {
  return ipv6OnlyHost ? "pauseIpv6Address" : "pauseIpv4Address";
}

function networkProblems(args: ServiceConnectProxyArgs): Problem[] {
  if (args.networkMode === "awsvpc" && args.primaryInterface === undefined) {
    return [{ path: "primaryInterface", message: "is required in awsvpc mode. Give { ipv6Only }." }];
  }
  const field = addressField(args);
  const message = `is required in bridge mode${args.ipv6OnlyHost ? " on an IPv6-only host" : ""}. Give the address.`;
  return (args.networkMode === "bridge" ? (args.containers ?? []) : []).flatMap((container, index) =>
    container.internal || container[field] ? [] : [{ path: pathTo("containers", index, field), message }],
  );
}

function addressMapping(args: ServiceConnectProxyArgs): Record<string, string> {
  const isBridge = args.networkMode === "bridge";
  if (!isBridge && !(args.networkMode === "awsvpc" && args.primaryInterface?.ipv6Only)) return {};
  const entries = (args.containers ?? [])
    .filter(({ internal }) => !internal)
    .map((container) => [container.name, isBridge ? container[addressField(args)] : "::1"]);
  return { APPNET_CONTAINER_IP_MAPPING: JSON.stringify(Object.fromEntries(entries)) };
}

/** The container settings of one task's Service Connect proxy, on a host that runs a `ServiceConnectRelay`. */
export function serviceConnectProxy(args: ServiceConnectProxyArgs): ServiceConnectProxySettings {
  refuse("serviceConnectProxy", shapeProblems(proxyShape, args));
  refuse("serviceConnectProxy", networkProblems(args));
  const { taskId, containerInstanceArn, logDriver, root } = args;
  const layout = layoutOf(taskId, regionInArn(containerInstanceArn), logDriver !== undefined);
  const prefix = root === undefined ? "" : underRoot(root, "/").replace(/\/$/, "");
  return {
    ...layout,
    image: imageOf(args.interfaceVersion ?? "v1"),
    user: String(SERVICE_CONNECT_UID),
    binds: layout.binds.map((bind) => prefix + bind),
    adminSocket: prefix + layout.adminSocket,
    environment: {
      ...args.environment,
      ...ADMIN_VARIABLES,
      APPMESH_XDS_ENDPOINT: `unix://${RELAY_SOCKET}`,
      ENVOY_ENABLE_IAM_AUTH_FOR_XDS: "0",
      ECS_CONTAINER_INSTANCE_ARN: containerInstanceArn,
      ...(logDriver === undefined && { APPNET_ENVOY_LOG_DESTINATION: LOG_DESTINATION }),
      ...addressMapping(args),
    },
    directories: Object.values(layout.directories).map((path) => ({
      path,
      uid: SERVICE_CONNECT_UID,
      mode: DIRECTORY_MODE,
      manage: true,
    })),
    pauseExtraHosts: (args.dnsEntries ?? []).flatMap(({ hostName, address }) =>
      address ? `${hostName}:${address}` : [],
    ),
  };
}
