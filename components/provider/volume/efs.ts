// An EFS file system as a Docker volume, in the two forms that the ECS agent uses.
import type { Problem } from "../../base/problem";
import { isUnknown } from "../../base/unknown";
import { hostPathProblems } from "../connection";

/** `EfsSettings`, with its values resolved. */
export interface Efs {
  fileSystemId: string;
  rootDirectory?: string;
  region?: string;
  plugin?: boolean;
  transitEncryption?: boolean;
  transitEncryptionPort?: number;
  iam?: boolean;
  credentialsRelativeUri?: string;
  accessPointId?: string;
  networkNamespacePid?: number;
}

const PLUGIN = "amazon-ecs-volume-plugin";
const NFS_OPTIONS = "nfsvers=4.1,rsize=1048576,wsize=1048576,hard,timeo=600,retrans=2,noresvport";
const DNS_SUFFIXES = [
  ["cn-", "amazonaws.com.cn"],
  ["us-iso-", "c2s.ic.gov"],
  ["us-isob-", "sc2s.sgov.gov"],
  ["eu-isoe-", "cloud.adc-e.uk"],
  ["us-isof-", "csp.hci.ic.gov"],
  ["eusc-de-", "amazonaws.eu"],
] as const;

/** Each value goes into a list of mount options, where a comma would start another. */
const FORMATS = [
  ["fileSystemId", /^fs-[0-9a-f]+$/, "fs-0123456789abcdef0"],
  ["accessPointId", /^fsap-[0-9a-f]+$/, "fsap-0123456789abcdef0"],
  ["region", /^[a-z]+(-[a-z]+)+-\d+$/, "us-east-1"],
  ["credentialsRelativeUri", /^\/[^\s,]*$/, "/v2/credentials/<id>"],
] as const;

/** Each setting, and the one without which it has no effect. */
const NEEDS = [
  ["transitEncryption", "plugin"],
  ["networkNamespacePid", "plugin"],
  ["iam", "plugin"],
  ["accessPointId", "plugin"],
  ["transitEncryptionPort", "transitEncryption"],
  ["iam", "transitEncryption"],
  ["accessPointId", "transitEncryption"],
  ["credentialsRelativeUri", "iam"],
] as const;

export function efsProblems(efs: Efs): Problem[] {
  const problems = hostPathProblems("efs.rootDirectory", efs.rootDirectory || undefined);
  const add = (field: string, message: string): number => problems.push({ path: `efs.${field}`, message });
  for (const [field, format, example] of FORMATS) {
    const value = efs[field];
    if (value === undefined || isUnknown(value) || format.test(value)) continue;
    const shown = field === "credentialsRelativeUri" ? "" : `${JSON.stringify(value)} `;
    add(field, `${shown}is not valid. Give one such as ${example}.`);
  }
  for (const [field, needed] of NEEDS) {
    if (efs[field] && !efs[needed]) add(field, `cannot take effect without efs.${needed}. Set that, or remove this.`);
  }
  if (!efs.plugin && efs.region === undefined) add("region", "is required for NFS. Give it, or set efs.plugin.");
  if (efs.plugin && efs.region !== undefined) add("region", "has no effect, as the plugin finds its own. Remove it.");
  return problems;
}

/** The driver and the options that mount `efs`. */
export function efsDriver(efs: Efs): { driver: string; options: Record<string, string> } {
  const { fileSystemId, rootDirectory, region = "" } = efs;
  if (!efs.plugin) {
    const suffix = DNS_SUFFIXES.find(([prefix]) => region.startsWith(prefix))?.[1] ?? "amazonaws.com";
    const o = `addr=${fileSystemId}.efs.${region}.${suffix},${NFS_OPTIONS}`;
    return { driver: "local", options: { type: "nfs", device: `:${rootDirectory || "/"}`, o } };
  }
  const mountOptions = [
    efs.transitEncryption && "tls",
    efs.transitEncryptionPort && `tlsport=${efs.transitEncryptionPort}`,
    efs.iam && "iam",
    efs.credentialsRelativeUri && `awscredsuri=${efs.credentialsRelativeUri}`,
    efs.accessPointId && `accesspoint=${efs.accessPointId}`,
    efs.networkNamespacePid && `netns=/proc/${efs.networkNamespacePid}/ns/net`,
  ];
  const device = rootDirectory ? `${fileSystemId}:${rootDirectory}` : fileSystemId;
  return { driver: PLUGIN, options: { type: "efs", device, o: mountOptions.filter(Boolean).join(",") } };
}
