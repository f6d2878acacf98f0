import type { RuleInfo } from "../../base/rule";

export const ECS_CLUSTER_RULES = {
  poolImage: {
    id: "ecs-pool-image",
    severity: "error",
    summary: "A pool with no AMI of its own has instance types that AWS publishes an ECS image for.",
    source: "ECS guide, retrieve-ecs-optimized_AMI; Bottlerocket's list of variants",
  },
  poolDiskSize: {
    id: "ecs-pool-disk-size",
    severity: "error",
    summary: "A pool's disk is no smaller than the snapshot in AWS's image.",
    source: "EC2 API, EbsBlockDevice.VolumeSize; ECS guide, ecs-optimized_AMI",
  },
  bottlerocketSetting: {
    id: "ecs-bottlerocket-setting",
    severity: "error",
    summary: "A Bottlerocket pool's agent settings are keys of `settings.ecs`, with values of their types.",
    source: "Bottlerocket's settings model: ECSSettingsV1",
  },
  bottlerocketFeature: {
    id: "ecs-bottlerocket-feature",
    severity: "error",
    summary: "A task on Bottlerocket has no Service Connect, no EBS volume, and no EFS with TLS or `awsvpc`.",
    source: "ECS guide, ecs-bottlerocket; bottlerocket-os/bottlerocket#2801",
  },
  poolWithoutRoute: {
    id: "ecs-pool-without-route",
    severity: "warning",
    summary: "A pool's hosts have a NAT gateway or ECS's endpoints to register through.",
    source: "ECS guide, vpc-endpoints",
  },
  taskFitsPool: {
    id: "task-fits-pool",
    severity: "error",
    summary: "Some instance type of a pool has the CPU, memory, GPUs and architecture for a task, beside the daemons.",
    source: "ECS guide, task-placement and memory-management",
  },
  taskFitsEveryType: {
    id: "task-fits-every-type",
    severity: "warning",
    summary: "Every instance type of a pool can hold a task, with room for the memory that the system keeps.",
    source: "ECS guide, cluster-auto-scaling and memory-management",
  },
  daemonsFitPool: {
    id: "daemons-fit-pool",
    severity: "error",
    summary: "Every instance type of a pool can hold all of the pool's daemons together.",
    source: "aws/containers-roadmap#428",
  },
  daemonHostPort: {
    id: "daemon-host-port",
    severity: "error",
    summary: "No other daemon or task of a pool asks for a host port that a daemon holds on every host.",
    source: "ECS API, PortMapping.hostPort",
  },
  logsBypassDaemon: {
    id: "logs-bypass-daemon",
    severity: "warning",
    summary: "On hosts with a daemon that collects log files, containers do not use the `awslogs` driver.",
    source: "Docker manual, engine/logging/drivers/awslogs",
  },
  sidecarSharesRole: {
    id: "sidecar-shares-task-role",
    severity: "warning",
    summary: "A sidecar's IAM statements are granted to every container of its task, because a task has one role.",
    source: "ECS guide, task-iam-roles",
  },
} as const satisfies Record<string, RuleInfo>;
