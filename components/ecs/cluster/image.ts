import type { PoolOs } from "../../core/pools/args";
import type { HostKind } from "../../core/pools/hardware";

/** The public SSM parameter with the ECS image that AWS recommends for such hosts, if it publishes one. */
export function imageParameter(os: PoolOs, { architecture, accelerator }: HostKind): string | undefined {
  if (os === "bottlerocket") {
    const variant = { none: "aws-ecs-2", nvidia: "aws-ecs-2-nvidia", neuron: undefined }[accelerator];
    return variant && `/aws/service/bottlerocket/${variant}/${architecture}/latest/image_id`;
  }
  if (architecture === "arm64" && accelerator !== "none") return undefined;
  const suffix = architecture === "arm64" ? "/arm64" : { none: "", nvidia: "/gpu", neuron: "/neuron" }[accelerator];
  return `/aws/service/ecs/optimized-ami/amazon-linux-2023${suffix}/recommended/image_id`;
}

/** The size in GiB of the snapshot that `diskSize` grows, in AWS's images. Bottlerocket's is an empty data disk. */
export const SMALLEST_DISK: Record<PoolOs, number> = { al2023: 30, bottlerocket: 1 };
