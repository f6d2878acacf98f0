import type * as pulumi from "@pulumi/pulumi";
import type { Problem } from "../../base/problem";
import type { Daemon } from "../../daemon/define";
import type { RegistryLogin } from "../../daemon/targets/kubernetes";
import { type ImageTransform, isTarImage, publishImage } from "../../registry/image";
import type { KubernetesConnection } from "../cluster";
import type { DaemonObjects } from "../objects";
import { sortedEntries } from "../values";
import { fieldPath, type PodSettings } from "./settings";

const DOCKER_HUB = "docker.io";

function hostOf(name: string): string {
  return name.toLowerCase().replace(/^(index|registry-1)\.docker\.io$/, DOCKER_HUB);
}

/** Whether `image` comes from `registry`. An archive or an `Output` may. */
function mayComeFrom(image: unknown, registry: string): boolean {
  if (typeof image !== "string") return true;
  const [first = "", ...rest] = image.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  return (hasHost ? hostOf(first) : DOCKER_HUB) === hostOf(registry);
}

/** The logins that a pod with these images needs. */
export function loginsFor(
  cluster: KubernetesConnection,
  settings: PodSettings,
  images: readonly unknown[],
): [registry: string, login: RegistryLogin][] {
  // Nodes pull from ECR with their own role.
  const pulled = images.filter((image) => !isTarImage(image) || cluster.publishImage);
  const logins = sortedEntries({ ...cluster.registries, ...settings.registries });
  return logins.filter(([registry]) => pulled.some((image) => mayComeFrom(image, registry)));
}

/** The daemon's own logins that none of its `images` uses. A cluster's logins are for any daemon. */
export function unusedLogins(
  daemon: Daemon,
  allSettings: readonly PodSettings[],
  images: readonly unknown[],
): Problem[] {
  return allSettings
    .flatMap((settings) => Object.keys(settings.registries))
    .filter((registry) => !images.some((image) => mayComeFrom(image, registry)))
    .map((registry) => ({
      path: fieldPath(daemon, "registries", registry),
      message: "is the registry of none of the daemon's images. Write the host as the image does, or remove it.",
    }));
}

/** Where the cluster pulls `image` from. An archive is pushed first, by children named after `role`. */
export function imageReference(
  objects: DaemonObjects,
  role: string,
  image: PodSettings["image"],
  transform: ImageTransform,
  formerRoles: readonly string[] = [],
): pulumi.Input<string> {
  if (!isTarImage(image)) return image;
  const { scope, cluster } = objects;
  const ownRole = `${cluster.name}-${role}`;
  if (cluster.publishImage)
    return cluster.publishImage({ name: scope.childName(ownRole), parent: scope.resource, image });
  const former = formerRoles.map((each) => `${cluster.name}-${each}`);
  const { reference, repository, registryTar } = publishImage(scope, ownRole, image, transform, former);
  objects.resources.push(...[repository, registryTar].filter((child) => child !== undefined));
  return reference;
}
