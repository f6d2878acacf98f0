import type { Names } from "../../terraform/schema";
import { COMMON } from "./common";
import { COMPUTE } from "./compute";
import { ECS } from "./ecs";
import { EKS } from "./eks";

const AREAS = [COMMON, COMPUTE, ECS, EKS];

export const AWS_NAMES: Names = {
  types: Object.assign({}, ...AREAS.map((area) => area.types)),
  fields: Object.assign({}, ...AREAS.map((area) => area.fields)),
  autoNames: Object.assign({}, ...AREAS.map((area) => area.autoNames)),
};
