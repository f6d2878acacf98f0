export type {
  ClusterContainer,
  ClusterKubernetes,
  ClusterServiceSettings,
  ContainerClusterArgs,
  ContainerClusterTransform,
  SubnetPreference,
  TagPair,
} from "./args";
export { ContainerCluster } from "./container-cluster";
