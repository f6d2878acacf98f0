export type { EksAddon } from "./addons/addon";
export type {
  EksAccess,
  EksClusterArgs,
  EksClusterTransform,
  EksControlPlaneLogs,
  EksEndpoint,
  EksKubeconfigArgs,
  EksPrincipals,
} from "./args";
export type { EksAddonArgs, EksAddons, EksAddonTransform } from "./args/addons";
export type {
  EksFargateLogs,
  EksFargateProfileArgs,
  EksFargateProfileTransform,
  EksFargateSelector,
} from "./args/fargate";
export type { ServiceAccountRoleArgs, ServiceAccountRoleTransform } from "./args/identity";
export type { KubernetesObject, Manifest, ManifestFile } from "./args/manifests";
export type { EksPoolArgs, EksPoolTransform, EksTaint } from "./args/pools";
export { EksCluster } from "./cluster";
export type { IdentityMethod, ServiceAccountRole } from "./identity";
export type { EksPool } from "./pools/pool";
