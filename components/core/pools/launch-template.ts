import type * as aws from "@pulumi/aws";
import { autoName } from "../names";
import type { Scope } from "../scope";
import type { PoolArgs, WithPoolDefaults } from "./args";

/** What the launch templates of ECS and EKS pools have in common. */
export function launchTemplateArgs(
  scope: Scope,
  role: string,
  { os, diskSize, containerMetadataAccess }: WithPoolDefaults<PoolArgs> & { containerMetadataAccess?: boolean },
): aws.ec2.LaunchTemplateArgs {
  const tags = { Name: scope.childName(role), ...scope.tags };
  const ebs = { volumeType: "gp3", encrypted: "true", deleteOnTermination: "true" };
  // Bottlerocket keeps its system on one small disk, and images and containers on another.
  const systemDisks = os === "bottlerocket" ? [{ deviceName: "/dev/xvda", ebs }] : [];
  const deviceName = os === "bottlerocket" ? "/dev/xvdb" : "/dev/xvda";
  // With one hop, a container behind a bridge cannot get the host's credentials.
  const httpPutResponseHopLimit = containerMetadataAccess ? 2 : 1;
  return {
    // The provider limits the name to less than EC2 does.
    ...autoName(scope.childName(role), 125),
    updateDefaultVersion: true,
    metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit },
    blockDeviceMappings: [...systemDisks, { deviceName, ebs: { ...ebs, volumeSize: diskSize } }],
    tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({ resourceType, tags })),
    tags: scope.tags,
  };
}
