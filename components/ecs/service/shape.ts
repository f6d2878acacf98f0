import type * as ecs from "@aws-sdk/client-ecs";
import { z } from "zod";
import { fields, input, opaque, text } from "../../base/shape";
import { transformShape } from "../../core/overrides";
import { ingressShape } from "../../core/pools/ingress";
import { clusterTargetShape } from "../cluster/describe";
import { integer, listOf, optionalFields } from "../task/container-shape";
import { oneKindOf, subnetIdsShape, TASK_FIELDS, taskTransformShape } from "../task/shape";
import type {
  EcsConnectPort,
  EcsConnectRef,
  EcsDeployment,
  EcsScaling,
  EcsServiceArgs,
  EcsServiceConnect,
  EcsServiceTransform,
} from "./args";
import type {
  EcsClassicLoadBalancer,
  EcsExistingTargetGroup,
  EcsListenerRule,
  EcsLoadBalancerTransform,
  EcsNewLoadBalancer,
  EcsTargetHealthCheck,
} from "./load-balancer-args";

const port = z.int().min(1).max(65535);
const count = input(z.int().min(0));
const target = input(z.number().positive());

const PORT_FIELDS = { container: z.string().optional(), containerPort: port.optional() };
const BALANCER_FIELDS = {
  ...PORT_FIELDS,
  transform: transformShape<EcsLoadBalancerTransform>({
    loadBalancer: true,
    securityGroup: true,
    clientIngress: true,
    targetEgress: true,
    targetIngress: true,
    targetGroup: true,
    listener: true,
    redirect: true,
    listenerRule: true,
  }).optional(),
};
const TARGET_GROUP_FIELDS = {
  healthCheck: optionalFields<EcsTargetHealthCheck>({
    path: input(z.string().regex(/^\//, 'Start the path with "/".')),
    matcher: input(z.string().regex(/^\d+(-\d+)?(,\d+(-\d+)?)*$/, 'Write codes, such as "200,204" or "200-299".')),
    port,
    interval: z.int(),
    timeout: z.int(),
    healthyThreshold: z.int(),
    unhealthyThreshold: z.int(),
  }).optional(),
  deregistrationDelay: count.optional(),
};
const EXISTING_FIELDS = { securityGroupId: text.optional(), addEgress: z.boolean().optional() };

const loadBalancerShape = oneKindOf([
  fields<EcsNewLoadBalancer>({
    type: z.literal(["application", "network"]),
    ...BALANCER_FIELDS,
    ...TARGET_GROUP_FIELDS,
    public: z.boolean().optional(),
    port: port.optional(),
    certificateArn: text.optional(),
    redirectHttp: z.boolean().optional(),
    sslPolicy: text.optional(),
    allowedCidrs: (ingressShape as z.ZodObject).shape.cidrs,
    subnetIds: subnetIdsShape.optional(),
  }),
  fields<EcsListenerRule>({
    type: z.literal("listener"),
    ...BALANCER_FIELDS,
    ...TARGET_GROUP_FIELDS,
    ...EXISTING_FIELDS,
    listenerArn: text,
    hosts: z.array(text).min(1).optional(),
    paths: z.array(text).min(1).optional(),
    priority: integer.optional(),
  }),
  fields<EcsExistingTargetGroup>({
    type: z.literal("targetGroup"),
    ...BALANCER_FIELDS,
    ...EXISTING_FIELDS,
    targetGroupArn: text,
  }),
  fields<EcsClassicLoadBalancer>({ type: z.literal("classic"), ...PORT_FIELDS, name: text }),
]);

/** The shape of a service's `connectRef`. */
export const connectRefShape = fields<EcsConnectRef>({
  name: z.string(),
  securityGroupId: text,
  ports: z.record(z.string(), input(port)),
});

/** The shape of `EcsServiceArgs`. */
export const ecsServiceShape = fields<EcsServiceArgs>({
  ...TASK_FIELDS,
  cluster: clusterTargetShape,
  serviceName: text.optional(),
  desiredCount: integer.optional(),
  onDemandBase: integer.optional(),
  loadBalancers: z
    .record(z.string().regex(/^[\w-]+$/, 'Use letters, digits, "-" and "_".'), loadBalancerShape)
    .optional(),
  healthCheckGracePeriodSeconds: integer.optional(),
  serviceConnect: optionalFields<EcsServiceConnect>({
    namespace: text,
    ports: z.record(
      z.string(),
      optionalFields<EcsConnectPort>({
        dnsName: text,
        port: integer,
        discoveryName: text,
        ingressPortOverride: z.int(),
        timeout: optionalFields<ecs.TimeoutConfiguration>({
          idleTimeoutSeconds: integer,
          perRequestTimeoutSeconds: integer,
        }),
      }),
    ),
    connectsTo: z.array(opaque),
  }).optional(),
  scaling: fields<EcsScaling>({
    min: count,
    max: count,
    cpuPercent: target.optional(),
    memoryPercent: target.optional(),
    requestsPerTask: target.optional(),
    scaleInCooldown: count.optional(),
    scaleOutCooldown: count.optional(),
  }).optional(),
  deployment: optionalFields<EcsDeployment>({
    minimumHealthyPercent: integer,
    maximumPercent: integer,
    circuitBreaker: z.boolean(),
    rollback: z.boolean(),
    alarmNames: z.array(text).min(1),
    wait: z.boolean(),
    timeoutSeconds: z.int().min(1),
  }).optional(),
  placementConstraints: listOf<ecs.PlacementConstraint>({ type: text, expression: text }).optional(),
  placementStrategy: listOf<ecs.PlacementStrategy>({ type: text, field: text }).optional(),
  platformVersion: text.optional(),
  transform: taskTransformShape<EcsServiceTransform>({
    service: true,
    infrastructureRole: true,
    infrastructurePolicy: true,
    connectIngress: true,
    scalingTarget: true,
    scalingPolicy: true,
  }),
});
