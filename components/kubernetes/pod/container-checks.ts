// Faults that the API server finds in a container. It sees a sidecar only inside an application's pod, which it then
// refuses, long after the update has succeeded.

import { type Problem, pathTo } from "../../base/problem";
import { type Finding, findingOf } from "../../base/rule";
import { isPlainObject, isUnknown } from "../../base/unknown";
import { KUBERNETES_RULES } from "../rules";
import { resourcesOf } from "./container";
import type { PodSettings } from "./settings";

const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "K", "M", "G", "T", "P", "E"];
/** Devices and huge pages, which cannot be overcommitted. */
const EXACT_RESOURCE = /^hugepages-|(?<!kubernetes\.io)\//;
const PROBE_ACTIONS = ["exec", "httpGet", "tcpSocket", "grpc"];

/** The number that a quantity stands for, rounded so that two spellings of it are equal. `NaN` if it is none. */
function amountOf(quantity: unknown): number {
  const [, digits, binary = "", decimal = "", exponent = 0] = QUANTITY.exec(String(quantity).trim()) ?? [];
  const power = 3 * (DECIMAL_SUFFIXES.indexOf(decimal) - DECIMAL_SUFFIXES.indexOf("")) + Number(exponent);
  return Number((Number(digits) * 10 ** power * 1024 ** BINARY_SUFFIXES.indexOf(binary)).toPrecision(14));
}

function resourceProblems(settings: PodSettings, at: string): Problem[] {
  const { requests = {}, limits = {} } = resourcesOf(settings) as Record<string, Record<string, unknown> | undefined>;
  const malformed = Object.entries({ requests, limits }).flatMap(([side, quantities]) =>
    Object.entries(quantities)
      .filter(([, quantity]) => !isUnknown(quantity) && Number.isNaN(amountOf(quantity)))
      .map(([name, quantity]) => ({
        path: pathTo(at, "resources", side, name),
        message: `"${quantity}" is not a quantity. Write "250m" or "512Mi", say.`,
      })),
  );
  if (malformed.length > 0) return malformed;
  return Object.entries(requests).flatMap(([name, request]) => {
    const limit = limits[name];
    if (isUnknown(request) || isUnknown(limit)) return [];
    const path = pathTo(at, "resources", "requests", name);
    if (EXACT_RESOURCE.test(name) && amountOf(request) !== amountOf(limit)) {
      return { path, message: `${request} needs an equal limit. Set it in resources.limits.` };
    }
    const message = `${request} is above the limit of ${limit}. Lower the request, or raise the limit.`;
    return amountOf(request) > amountOf(limit) ? { path, message } : [];
  });
}

function probeProblems({ probes }: PodSettings, at: string): Problem[] {
  return Object.entries(probes ?? {}).flatMap(([kind, probe]) => {
    if (!isPlainObject(probe)) return [];
    const path = pathTo(at, "probes", kind);
    const actions = PROBE_ACTIONS.filter((action) => probe[action]);
    if (actions.length === 0 || actions.filter((action) => !isUnknown(probe[action])).length > 1) {
      const fix = `Give one of ${PROBE_ACTIONS.join(", ")}, and unset any other with null.`;
      return { path, message: `has ${actions.join(" and ") || "no action"}. ${fix}` };
    }
    const { successThreshold } = probe;
    if (kind === "readiness" || typeof successThreshold !== "number" || successThreshold <= 1) return [];
    const message = `is ${successThreshold}, and only a readiness probe takes more than 1. Remove it.`;
    return { path: pathTo(path, "successThreshold"), message };
  });
}

function subPathProblems({ volumes }: PodSettings, at: string): Problem[] {
  return Object.entries(volumes)
    .filter(([, { subPath }]) => typeof subPath === "string" && /^\/|(^|\/)\.\.(\/|$)/.test(subPath))
    .map(([name, { subPath }]) => ({
      path: pathTo(at, "volumes", name, "subPath"),
      message: `"${subPath}" is not a path within the volume. Write it without a leading "/" and without "..".`,
    }));
}

/** Checks the container's resources, probes and sub-paths. `at` is the daemon's path. */
export function checkContainer(settings: PodSettings, at: string): Finding[] {
  return [
    ...resourceProblems(settings, at).map(({ path, message }) => findingOf(KUBERNETES_RULES.resources, path, message)),
    ...probeProblems(settings, at).map(({ path, message }) => findingOf(KUBERNETES_RULES.probe, path, message)),
    ...subPathProblems(settings, at).map(({ path, message }) => findingOf(KUBERNETES_RULES.volume, path, message)),
  ];
}
