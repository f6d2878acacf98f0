import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { fields, input, opaque, text } from "../../base/shape";
import { COMPONENT_FIELDS, type ComponentArgs } from "../../core/component";
import { transformShape } from "../../core/overrides";
import { variableNameShape } from "../../daemon/settings";
import { DOCKER_FIELDS, type DockerLogging, type DockerSettings } from "../../daemon/targets/docker";
import type { Host } from "../connection";
import { CONTAINER_CHILDREN, type HostContainerTransform } from "../daemon/container";
import { versionShape } from "./proxy";

/** Arguments of `ServiceConnectRelay`. */
export interface ServiceConnectRelayArgs extends ComponentArgs {
  /** A `DockerHost`, or `{ connection }` of any other, on which no ECS agent runs a relay. Required. */
  host: Host;
  /** The AWS region. Required, unless `containerInstanceArn` has one. */
  region?: string;
  /** The host's container instance, for which ECS is asked for the endpoint. Default: none, and ECS is not asked. */
  containerInstanceArn?: string;
  /** Required outside `aws` and `aws-us-gov`. Default: what ECS names, or `https://ecs-sc.<region>.api.aws`. */
  endpoint?: pulumi.Input<string>;
  /** Where the archives are. Default: `/var/lib/ecs/deps/serviceconnect`. */
  archiveDirectory?: string;
  /** `false` reads `archiveDirectory` on the deploying machine. Default: `true`. */
  archiveOnHost?: boolean;
  /** The interface versions to try, of which the highest that loads wins. Default: `["v1"]`. */
  interfaceVersions?: readonly string[];
  /** Further variables. Those that Service Connect manages win. Default: none. */
  environment?: Readonly<Record<string, pulumi.Input<string>>>;
  /** Default: none, so the relay writes log files to `/var/log/ecs/service_connect/relay`. */
  logging?: DockerLogging;
  /** `"unless-stopped"` also brings back a relay that exited cleanly at shutdown. Default: `"on-failure"`. */
  restart?: NonNullable<DockerSettings["restart"]>;
  /** Overrides of the children. Default: none. */
  transform?: HostContainerTransform;
}

/** The shape of those arguments. The host is checked later, so that a cluster in its place gets its own message. */
export const serviceConnectRelayShape = fields<
  Omit<ServiceConnectRelayArgs, "logging" | "restart"> & Pick<DockerSettings, "logging" | "restart">
>({
  ...COMPONENT_FIELDS,
  host: opaque,
  region: z
    .string()
    .regex(/^[a-z]+(-[a-z0-9]+)+$/, 'Give a region, such as "us-east-1".')
    .optional(),
  containerInstanceArn: z.string().min(1).optional(),
  endpoint: input(z.string().regex(/^https?:\/\/\S+$/, 'Give a URL, from "https://" on.')).optional(),
  archiveDirectory: z.string().min(1).optional(),
  archiveOnHost: z.boolean().optional(),
  interfaceVersions: z.array(versionShape).min(1).optional(),
  environment: z.record(variableNameShape, text).optional(),
  logging: DOCKER_FIELDS.logging,
  restart: DOCKER_FIELDS.restart,
  transform: transformShape<HostContainerTransform>(CONTAINER_CHILDREN).optional(),
});
