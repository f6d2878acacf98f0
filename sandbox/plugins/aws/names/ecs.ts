import type { Names } from "../../terraform/schema";

/** ECS tasks and services, load balancers, EFS, application autoscaling and schedules. */
export const ECS: Names = {
  types: { "lb:LoadBalancer": "aws_lb", "lb:getLoadBalancer": "aws_lb", "elb:LoadBalancer": "aws_elb" },
  fields: {
    "aws_ecs_service.service_connect_configuration.service.client_alias": { single: false, pulumiName: "clientAlias" },
  },
  autoNames: {
    aws_elb: ["name", 32],
    aws_lb: ["name", 32],
    aws_lb_target_group: ["name", 32],
    aws_scheduler_schedule: ["name", 64],
  },
};
