import { pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import { UNKNOWN } from "../../base/unknown";
import type { Scope } from "../../core/scope";
import { isTarImage, type PublishedImage, publishImage } from "../../registry/image";
import { ECS_SERVICE_RULES } from "../service/rules";
import type { TaskPlan } from "./plan";
import { containersPath, givenContainers } from "./request";

/** ECS's names for the processors, by an image's name for them. */
const ARCHITECTURES = new Map([
  ["amd64", "X86_64"],
  ["arm64", "ARM64"],
]);

/** What decides the processor. Any of it may be unknown. */
interface Processors {
  /** The archive's, such as `linux/arm64`. */
  platform: unknown;
  /** The task's `cpuArchitecture`. */
  stated: unknown;
  /** The pool's instance types. */
  hardware: unknown;
}

function architectureFindings(path: string, { platform, stated, hardware }: Processors): Finding[] {
  const built = typeof platform === "string" ? ARCHITECTURES.get(platform.split("/")[1] ?? "") : undefined;
  const wanted: unknown = stated ?? (Array.isArray(hardware) ? hardware[0]?.architecture.toUpperCase() : undefined);
  if (built === undefined || wanted === built || (wanted !== "X86_64" && wanted !== "ARM64")) return [];
  const message = `is an archive for ${platform}, and the task runs on ${wanted}. Build it for that, or change runtimePlatform.cpuArchitecture or the pool.`;
  return [findingOf(ECS_SERVICE_RULES.archiveArchitecture, path, message)];
}

/** Pushes the containers' `{ tar }` images, by container. Unlike most references, an archive is for one processor. */
export function publishArchives(scope: Scope, { args, request, capacity }: TaskPlan): Record<string, PublishedImage> {
  const archives = givenContainers(args).flatMap(({ name, image }, index) =>
    isTarImage(image) && request.containerDefinitions[index]?.image === UNKNOWN
      ? { name, index, published: publishImage(scope, `image-${name}`, image, args.transform) }
      : [],
  );
  const stated = request.runtimePlatform?.cpuArchitecture ?? (capacity.launchType === "FARGATE" ? "X86_64" : undefined);
  for (const { index, published } of archives) {
    const processors = { platform: published.registryTar?.imagePlatform, stated, hardware: capacity.pool?.hardware };
    scope.check(processors, (known) => architectureFindings(pathTo(containersPath(args), index, "image"), known));
  }
  return Object.fromEntries(archives.map(({ name, published }) => [name, published]));
}
