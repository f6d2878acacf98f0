import type { RuleInfo } from "../finding";
import { DAEMON_RULES } from "./daemon";
import { ECS_CLUSTER_RULES } from "./ecs-cluster";
import { ECS_SERVICE_RULES } from "./ecs-service";
import { EKS_RULES } from "./eks";
import { HOST_RULES } from "./host";
import { KUBERNETES_RULES } from "./kubernetes";
import { NETWORK_RULES } from "./network";

/** Rules that need more than one AWS request to decide, so the components run them. They are waived like any other. */
export const COMPONENT_RULES: readonly RuleInfo[] = [
  NETWORK_RULES,
  ECS_CLUSTER_RULES,
  ECS_SERVICE_RULES,
  EKS_RULES,
  KUBERNETES_RULES,
  HOST_RULES,
  DAEMON_RULES,
].flatMap((rules) => Object.values<RuleInfo>(rules));
