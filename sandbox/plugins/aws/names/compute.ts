import type { Names } from "../../terraform/schema";

/** Launch templates, Auto Scaling groups, ECS clusters and capacity providers. */
export const COMPUTE: Names = {
  fields: {},
  autoNames: { aws_launch_template: ["name", 125] },
};
