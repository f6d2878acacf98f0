import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { type Fields, fields, text } from "../../base/shape";
import { type DaemonSettings, SETTINGS_FIELDS } from "../settings";
import { HOST_MOUNT_FIELDS, type HostMountSettings } from "./host-mounts";

/** What a daemon can have anywhere on ECS. */
export interface EcsSettings extends DaemonSettings {
  /** The Secrets Manager secret with the login of a private registry other than ECR. Default: none. */
  registryCredentialsArn?: Input<string> | null;
  /** The image, with `sh`, of the container that writes `files`. Default: BusyBox from ECR Public. */
  filesImage?: Input<string> | null;
}

/** A daemon's settings on the hosts of ECS pools. */
export interface EcsEc2Settings extends EcsSettings, HostMountSettings {
  /** SELinux and AppArmor options, such as `label:type:super_t` on Bottlerocket. Default: none. */
  dockerSecurityOptions?: readonly string[] | null;
}

/** The shapes of `EcsSettings`. */
export const ECS_FIELDS = {
  ...SETTINGS_FIELDS,
  registryCredentialsArn: text.nullish(),
  filesImage: text.nullish(),
} satisfies Fields<EcsSettings>;

/** The shape of `EcsEc2Settings`. */
export const ecsEc2Shape = fields<EcsEc2Settings>({
  ...ECS_FIELDS,
  ...HOST_MOUNT_FIELDS,
  dockerSecurityOptions: z.array(z.string().min(1)).nullish(),
});
