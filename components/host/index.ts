export type { Host, HostConnection, SshSettings, TlsSettings } from "./connection";
export type { HostContainerTransform } from "./daemon/container";
export { HostDaemon, type HostDaemonArgs, type HostDaemonTransform } from "./daemon/host-daemon";
export { DockerFleet, type DockerFleetArgs, type DockerFleetTransform } from "./docker-fleet";
export { DockerHost, type DockerHostArgs, type HostDaemonsTransform } from "./docker-host";
export { HostDirectory, type HostDirectoryArgs } from "./host-directory";
export { type BindOptions, HostVolume } from "./host-volume";
export type { EbsSettings, EfsSettings, HostVolumeArgs, VolumeTask } from "./host-volume-args";
export { type ImageCandidate, ImageTar, type ImageTarArgs } from "./image-tar";
export type { ServiceConnectRelayArgs } from "./service-connect/args";
export type { ServiceConnectAdmin } from "./service-connect/layout";
export {
  type ServiceConnectContainer,
  type ServiceConnectDnsEntry,
  type ServiceConnectProxyArgs,
  type ServiceConnectProxySettings,
  serviceConnectProxy,
} from "./service-connect/proxy";
export { ServiceConnectRelay } from "./service-connect/relay";
