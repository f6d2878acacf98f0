// Chooses the daemons that run in one Fargate task, and adds them to it.

import { type Problem, pathTo } from "../../base/problem";
import { run } from "../../base/rule";
import { suggestion } from "../../base/spelling";
import { regionOf } from "../../core/lookups";
import { withReferences } from "../../core/references";
import type { Scope } from "../../core/scope";
import { type CoverageRow, type Covered, coveredRow, skippedRow, type Target } from "../../daemon/coverage";
import { type Daemon, defineDaemons } from "../../daemon/define";
import { daemonPath, gapProblem, placeDaemon } from "../../daemon/placement";
import { sharedPrefix, withServiceGroup } from "../../daemon/presets/service-scope";
import { publishDaemon } from "../../registry/daemon-images";
import type { ImageTransform } from "../../registry/image";
import type { EcsContainerDefinition } from "../container/container";
import { agentOwnedProblems, containerNameOf } from "../container/daemon";
import { fileMounts } from "../container/files";
import type { ClusterDescription } from "../placement/description";
import { besideSidecar, isRouter, mountPointsOf, type Sidecar, sidecarContainers } from "./containers";
import { type ScopedSidecar, type SidecarNeeds, sidecarNeeds } from "./log-groups";
import { clashProblems, sidecarProblems } from "./problems";
import { sidecarSharesRole } from "./rules";

/** A Fargate task before its daemons. */
export interface SidecarRequest {
  cluster?: Pick<ClusterDescription, "name" | "daemons">;
  /** The task's own daemons, beside the cluster's. */
  daemons: readonly Daemon[];
  /** The reason for each daemon that the task does without. */
  skipDaemons?: Readonly<Record<string, string>>;
  /** Its `operatingSystemFamily`. */
  os?: unknown;
  containers: readonly EcsContainerDefinition[];
  /** Where the user wrote the containers. */
  containersPath: string;
  transform?: ImageTransform;
}

/** A task with its daemons. */
export interface TaskWithDaemons {
  /** The application's, in their order, then the daemons'. */
  containers: EcsContainerDefinition[];
  /** The volumes that the daemons mount. Those that the task does not declare are ephemeral. */
  volumes: string[];
  /** Whether a daemon has to see the application's processes. */
  sharesProcesses: boolean;
  /** What the sidecars need, given the task's containers after the user's overrides. */
  needsOf(containers: readonly EcsContainerDefinition[]): SidecarNeeds;
  covered: Covered;
  /** The daemon of each added container. */
  sidecars: Record<string, string>;
}

interface Choice {
  sidecars: Sidecar[];
  coverage: CoverageRow[];
  problems: Problem[];
}

/** Decides which of `daemons` run in the task. */
function choose(
  daemons: readonly Daemon[],
  target: Target<"ecsFargate">,
  { skipDaemons = {} }: SidecarRequest,
): Choice {
  const names = daemons.map(({ name }) => name);
  const problems: Problem[] = Object.keys(skipDaemons)
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: pathTo("skipDaemons", name),
      message: `is not a daemon of this task or its cluster. ${suggestion(name, names)}`,
    }));
  const choice: Choice = { sidecars: [], coverage: [], problems };
  for (const [index, daemon] of daemons.entries()) {
    const optOut = Object.hasOwn(skipDaemons, daemon.name) ? skipDaemons[daemon.name] : undefined;
    const placement = optOut ? ({ outcome: "skip", reason: optOut } as const) : placeDaemon(daemon, target);
    if (names.indexOf(daemon.name) < index) {
      problems.push({ path: daemonPath(daemon), message: "is a daemon of the cluster already. Remove it here." });
    } else if (placement.outcome === "skip") {
      choice.coverage.push(skippedRow(daemon, target, placement.reason));
    } else if (agentOwnedProblems(daemon).length > 0) {
      problems.push(...agentOwnedProblems(daemon));
    } else if (placement.outcome === "gap") {
      problems.push(...placement.problems);
    } else {
      const sidecar = { daemon, settings: placement.settings };
      choice.sidecars.push(sidecar);
      choice.coverage.push(coveredRow(daemon, target, isRouter(sidecar) ? "log-router" : "sidecar"));
      problems.push(...sidecarProblems(sidecar, target));
    }
  }
  // The order of a `daemons` list must not make a new revision.
  choice.sidecars.sort((a, b) => (a.daemon.name < b.daemon.name ? -1 : 1));
  return choice;
}

function windowsProblems(os: unknown, target: Target, sidecars: readonly Sidecar[]): Problem[] {
  if (typeof os !== "string" || !os.startsWith("WINDOWS")) return [];
  const why = "the task runs Windows, and sidecars are for Linux. Name the daemon in the task's skipDaemons.";
  return sidecars.map(({ daemon }) => gapProblem(daemon, target, "", why));
}

/** Checks that the daemons can do their job in the task, and adds them to it. */
export function addSidecars(scope: Scope, request: SidecarRequest): TaskWithDaemons {
  const { cluster, containers, containersPath, os } = request;
  const target = { kind: "ecsFargate", name: scope.name } as const;
  const daemons = [...(cluster?.daemons ?? []), ...defineDaemons(scope.subject, request.daemons)];
  const { sidecars: chosen, coverage, problems } = choose(daemons, target, request);
  scope.report(problems);
  if (chosen.length > 0) {
    const allSettings = chosen.map(({ settings }) => settings.application);
    scope.check({ containers, os, allSettings }, ({ containers, os, allSettings }) => {
      const settled = chosen.map(({ daemon, settings }, i) => ({
        daemon,
        settings: { ...settings, application: allSettings[i] },
      }));
      return [
        ...windowsProblems(os, target, chosen),
        ...clashProblems({ target, containers, containersPath }, settled),
      ];
    });
  }
  scope.report(chosen.flatMap((sidecar) => run([sidecarSharesRole], { ...sidecar, target })));

  const values = { cluster: cluster?.name, region: regionOf(scope), service: scope.name };
  const sidecars = chosen.map(({ daemon, settings }): ScopedSidecar => {
    const filled = withReferences(scope, daemon, target, withServiceGroup(settings), values);
    const prefixes = settings.statements.map((statement) => sharedPrefix(settings, statement));
    const [image] = publishDaemon(scope, `daemon-${daemon.name}`, daemon, [target], request.transform).images;
    return { daemon, settings: { ...filled, image: image?.reference ?? filled.image }, prefixes };
  });

  const added = sidecars.flatMap((sidecar) => sidecarContainers(sidecar).map((container) => ({ sidecar, container })));
  const mounts = sidecars.flatMap(({ daemon, settings }) => [
    ...mountPointsOf(settings.mounts),
    ...fileMounts(containerNameOf(daemon), settings.files),
    ...mountPointsOf(settings.application?.mounts),
  ]);
  return {
    containers: [
      ...containers.map((container) => sidecars.reduce(besideSidecar, container)),
      ...added.map(({ container }) => container),
    ],
    volumes: mounts.map((mount) => mount.sourceVolume),
    sharesProcesses: sidecars.some(({ settings }) => settings.shareProcessNamespace),
    needsOf: (final) => sidecarNeeds(sidecars, final, values),
    covered: { daemons, targets: [target], coverage },
    sidecars: Object.fromEntries(added.map(({ sidecar, container }) => [container.name, sidecar.daemon.name])),
  };
}
