export type { Host, HostConnection, SshSettings, TlsSettings } from "./connection";
export * from "./daemon/public";
export { DockerFleet, type DockerFleetArgs, type DockerFleetTransform } from "./docker-fleet";
export { DockerHost, type DockerHostArgs } from "./docker-host";
export { HostDirectory, type HostDirectoryArgs } from "./host-directory";
export { type BindOptions, HostVolume } from "./host-volume";
export type { EbsSettings, EfsSettings, HostVolumeArgs, VolumeTask } from "./host-volume-args";
export { type ImageCandidate, ImageTar, type ImageTarArgs } from "./image-tar";
export * from "./service-connect/public";
