// For each policy on containers, resources that it refuses, accepts, and cannot evaluate.
import { UNKNOWN } from "../../../components/base/unknown";
import type { Cases } from "./pack";
import {
  cronJob,
  daemonSet,
  deployment,
  docker,
  FARGATE,
  hostPath,
  logGroup,
  logging,
  of,
  pulled,
  service,
  task,
  variable,
  workload,
} from "./raw-resources";

export const CONTAINER_CASES: Cases = {
  preflight: {
    fail: [
      [task({ privileged: true }, { ...FARGATE, executionRoleArn: UNKNOWN }), /containerDefinitions\[0\].privileged/],
      [task({}, { ...FARGATE, volumes: [{ name: "v", hostPath: "/a" }] }), /volumes\[0\].hostPath/],
      [service({ taskDefinition: UNKNOWN, deploymentMaximumPercent: 50 }), /deploymentMaximumPercent/],
      [
        of("aws:eks/fargateProfile:FargateProfile")({
          clusterName: "c",
          podExecutionRoleArn: UNKNOWN,
          selectors: [{}],
        }),
        /selectors\[0\].namespace/,
      ],
    ],
    pass: [
      task({}, { ...FARGATE, __defaults: [], ephemeralStorage: { __defaults: [], sizeInGib: 30 }, skipDestroy: false }),
      task({}, { containerDefinitions: '[{"Name":"a","Image":"a:1","Memory":64,"DockerLabels":{"A":"b"}}]' }),
      task({ entrypoint: ["a"], CPU: 64, readOnlyRootFilesystem: true, portmappings: [{ containerport: 80 }] }),
      service({
        name: "a",
        taskDefinition: "a:1",
        launchType: "EC2",
        schedulingStrategy: "DAEMON",
        deploymentMaximumPercent: 200,
      }),
      service({
        ...{
          name: "a",
          taskDefinition: "a:1",
          launchType: "FARGATE",
          serviceRegistries: { registryArn: "arn:aws:servicediscovery:us-east-1:123456789012:service/srv-a" },
        },
        networkConfiguration: { subnets: ["subnet-0123456789abcdef0"], assignPublicIp: false },
        serviceConnectConfiguration: {
          enabled: true,
          namespace: "n",
          services: [
            {
              portName: "http",
              clientAlias: [{ port: 80 }],
              tls: {
                issuerCertAuthority: {
                  awsPcaAuthorityArn: "arn:aws:acm-pca:us-east-1:123456789012:certificate-authority/a",
                },
                roleArn: "arn:aws:iam::123456789012:role/r",
              },
            },
          ],
        },
        volumeConfiguration: {
          name: "v",
          managedEbsVolume: { sizeInGb: 10, roleArn: "arn:aws:iam::123456789012:role/r" },
        },
      }),
    ],
    unknown: task({}, { containerDefinitions: UNKNOWN }),
  },
  "privileged-container": {
    config: { daemons: ["agent"] },
    fail: [
      [task({ privileged: true }), /containerDefinitions\[0\].privileged/],
      [deployment({ image: UNKNOWN, securityContext: { privileged: true } }), /securityContext.privileged/],
      [deployment({}, { initContainers: [{ securityContext: { privileged: true } }] }), /initContainers\[0\]/],
      [cronJob({ securityContext: { privileged: true } }), /jobTemplate/],
      [docker({ privileged: true }), /privileged/],
      [task({ PRIVILEGED: true }), /containerDefinitions\[0\].privileged/],
      [deployment({}, { securityContext: { windowsOptions: { hostProcess: true } } }), /hostProcess/],
      [workload("DeploymentPatch")({ securityContext: { privileged: true } }), /privileged/],
      [workload("Rollout")({ securityContext: { privileged: true } }), /privileged/],
    ],
    pass: [
      task({ privileged: false }),
      daemonSet({ securityContext: { privileged: true } }),
      task({ privileged: true }, { family: "agent" }),
      docker({ privileged: true, name: "agent" }),
    ],
    unknown: deployment({ securityContext: { privileged: "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7" } }),
  },
  "added-capabilities": {
    fail: [
      [task({ linuxParameters: { capabilities: { add: ["SYS_ADMIN"] } } }), /adds SYS_ADMIN/],
      [daemonSet({ securityContext: { capabilities: { add: ["NET_ADMIN"] } } }), /adds NET_ADMIN/],
    ],
    pass: [docker({ capabilities: { adds: ["CAP_NET_BIND_SERVICE"], drops: ["ALL"] } })],
    unknown: of("kubernetes:helm.sh/v3:Release")({ chart: "agent" }),
  },
  "host-namespaces": {
    fail: [
      [task({}, { pidMode: "host", containerDefinitions: UNKNOWN }), /pidMode/],
      [deployment({}, { hostNetwork: true }), /hostNetwork/],
      [docker({ networkMode: "host" }), /networkMode/],
    ],
    pass: [task({}, { pidMode: "task", networkMode: "awsvpc" })],
  },
  "sensitive-host-path": {
    fail: [
      [hostPath("/"), /"\/"/],
      [hostPath("/data/../etc/shadow"), /volumes\[0\].hostPath/],
      [deployment({}, { volumes: [{ hostPath: { path: "/var" } }] }), /"\/var"/],
      [of("kubernetes:core/v1:PersistentVolume")({ spec: { hostPath: { path: "/etc" } } }), /spec.hostPath.path/],
    ],
    pass: [hostPath("/etcetera"), hostPath("/var/lib/app")],
  },
  "docker-socket": {
    fail: [
      [hostPath("/var/run/docker.sock"), /runtime's socket/],
      [docker({ mounts: [{ type: "bind", source: "/run/" }] }), /mounts\[0\].source/],
      [hostPath("/run/k3s/containerd/containerd.sock"), /runtime's socket/],
      [hostPath("\\\\.\\pipe\\docker_engine"), /runtime's socket/],
    ],
    pass: [hostPath("/var/run/ecs/agent")],
  },
  "unpinned-image": {
    fail: [
      [task({ image: "nginx" }), /"nginx" can change/],
      [task({ image: "registry.example.com:5000/app" }), /can change/],
      [deployment({ image: "app:latest" }), /image/],
      [pulled("nginx:latest"), /name: "nginx:latest" can change/],
    ],
    pass: [
      task(),
      task({ image: `app:latest@sha256:${"a".repeat(64)}` }),
      docker({}),
      pulled("nginx:1"),
      pulled("mine", { build: { context: "." } }),
    ],
    unknown: deployment({ image: UNKNOWN }),
  },
  "allowed-registries": {
    config: { registries: ["*.dkr.ecr.*.amazonaws.com", "registry.example.com/team/", "docker.io/library"] },
    fail: ["registry.example.com/teams/a:1", "other.example.com/1.dkr.ecr.r.amazonaws.com/a:1", "someone/app:1"].map(
      (image) => [task({ image }), /from elsewhere/],
    ),
    pass: [
      "1.dkr.ecr.us-east-1.amazonaws.com/a/b:1",
      "registry.example.com/team/a:1",
      "nginx:1",
      "docker.io/nginx:1",
    ].map((image) => task({ image })),
  },
  "plaintext-secret": {
    config: { allowedNames: ["CSRF_TOKEN"] },
    fail: [
      [variable("dbPassword", "hunter2"), /^(?!.*hunter2).*dbPassword seems to be a secret/],
      [variable("DB_URL", "postgres://app:hunter2@db/app"), /^(?!.*hunter2).*DB_URL/],
      [deployment({ env: [{ name: "API_KEY", value: UNKNOWN }] }), /API_KEY/],
      [docker({ envs: ["TOKEN=a=b"] }), /envs\[0\]/],
    ],
    pass: [
      ...[
        variable("PASSWORD_FILE", "x"),
        variable("DB_SECRET", "arn:aws:ssm:::a"),
        variable("CSRF_TOKEN", "x"),
        variable("URL", "https://a:8080/b@c"),
      ],
      deployment({ env: [{ name: "API_KEY", valueFrom: { secretKeyRef: {} } }] }),
    ],
    unknown: deployment({ env: [{ name: "URL", value: UNKNOWN }] }),
  },
  "memory-limit": {
    fail: [
      [task({ memory: undefined, memoryReservation: 64 }), /containerDefinitions\[0\]: has no memory limit/],
      [deployment({ resources: { requests: { memory: "1Mi" } } }), /no memory limit/],
    ],
    pass: [
      task(),
      task({ memory: undefined }, FARGATE),
      task({}, { memory: UNKNOWN }),
      deployment({}, { resources: { limits: { memory: "1Gi" } } }),
      workload("DeploymentPatch")(),
    ],
    unknown: task({ memory: undefined }, { memory: UNKNOWN }),
  },
  "health-check": {
    fail: [
      [task(), /no health check/],
      [deployment(), /no health check/],
      [docker({ healthcheck: { tests: ["NONE"] } }), /no health check/],
    ],
    pass: [
      task({ healthCheck: { command: ["CMD", "true"] } }),
      task({ essential: false }),
      deployment({ readinessProbe: {} }),
      cronJob({}),
      docker({ mustRun: false }),
      workload("DeploymentPatch")(),
    ],
  },
  "log-retention": {
    config: { minimumDays: 14 },
    fail: [
      [logGroup({}), /for ever/],
      [logGroup({ retentionInDays: 7 }), /at least 14/],
      [logging({ "awslogs-create-group": "true" }), /no retention/],
      [logging({ "awslogs-create-group": "True" }), /no retention/],
      [logging({ auto_create_group: "On" }), /Add log_retention_days/],
      [logging({ auto_create_group: "true", log_retention_days: "7" }), /log_retention_days: is 7/],
      [
        logging(
          { auto_create_group: "true", log_retention_days: "${DAYS}" },
          { environment: [{ name: "DAYS", value: "7" }] },
        ),
        /environment\[0\].value: is 7/,
      ],
      [
        service({ serviceConnectConfiguration: { logConfiguration: { options: { "awslogs-create-group": "true" } } } }),
        /no retention/,
      ],
    ],
    pass: [
      logGroup({ retentionInDays: 14 }),
      logGroup({ logGroupClass: "DELIVERY" }),
      logging({ auto_create_group: "true", log_retention_days: "14" }),
    ],
    unknown: logGroup({ retentionInDays: UNKNOWN }),
  },
};
