// Checks the names by which one part of the config refers to another. It runs on config of any shape.
import { type Problem, pathTo } from "../../components/base/problem";
import { likelySpelling } from "../../components/base/spelling";
import { isPlainObject } from "../../components/base/unknown";

type Section = Record<string, unknown>;

const CLUSTERS = ["ecsClusters", "eksClusters", "containerClusters"];
const TASKS = ["services", "schedules"];

const sectionOf = (value: unknown): Section => (isPlainObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function unknownName(config: Section, section: string, name: unknown, path: string): Problem[] {
  const known = Object.keys(sectionOf(config[section]));
  if (typeof name !== "string" || known.includes(name)) return [];
  const likely = likelySpelling(name, known);
  return [
    {
      path,
      message: `"${name}" is not in longshore:${section}. ${likely ? `Did you mean "${likely}"?` : "Add it there."}`,
    },
  ];
}

/** The daemons that an entry lists, and those that the hosts of a fleet add. */
function daemonsIn(entry: Section): { daemon: unknown; steps: (string | number)[] }[] {
  const listed = (holder: unknown, ...steps: string[]): ReturnType<typeof daemonsIn> =>
    listOf(sectionOf(holder).daemons).map((daemon, index) => ({ daemon, steps: [...steps, "daemons", index] }));
  return [
    ...listed(entry),
    ...Object.entries(sectionOf(entry.hosts)).flatMap(([key, host]) => listed(host, "hosts", key)),
  ];
}

const calledBy = (service: unknown): unknown[] => listOf(sectionOf(sectionOf(service).serviceConnect).connectsTo);

/** The chain of calls that leads from the service `start` back to it, if there is one. */
function cycleFrom(services: Section, start: string): string[] | undefined {
  const chains = new Map<unknown, string[]>([[start, [start]]]);
  for (const [name, chain] of chains) {
    for (const next of calledBy(services[String(name)])) {
      if (next === start) return [...chain, start];
      if (typeof next === "string" && !chains.has(next)) chains.set(next, [...chain, next]);
    }
  }
  return undefined;
}

function entryProblems(config: Section, section: string, name: string, entry: Section): Problem[] {
  const at = (...steps: (string | number)[]): string => pathTo(section, name, ...steps);
  const networks = Object.keys(sectionOf(config.networks)).length;
  const lacksNetwork = CLUSTERS.includes(section) && entry.network === undefined && networks !== 1;
  const cycle = section === "services" ? cycleFrom(sectionOf(config.services), name) : undefined;
  const circular = `${cycle?.join(" → ")} is a cycle, but a server is deployed before its clients. Use ingress for one way.`;
  return [
    ...daemonsIn(entry).flatMap(({ daemon, steps }) => unknownName(config, "daemons", daemon, at(...steps))),
    ...(CLUSTERS.includes(section) ? unknownName(config, "networks", entry.network, at("network")) : []),
    ...(lacksNetwork
      ? [{ path: at("network"), message: `is required, since the stack has ${networks} networks. Name one.` }]
      : []),
    ...(TASKS.includes(section) ? unknownName(config, "ecsClusters", entry.cluster, at("cluster")) : []),
    ...calledBy(entry).flatMap((server, index) =>
      unknownName(config, "services", server, at("serviceConnect", "connectsTo", index)),
    ),
    ...(cycle ? [{ path: at("serviceConnect", "connectsTo"), message: circular }] : []),
  ];
}

/** The names that lead nowhere, and the daemons that nothing runs. */
export function linkProblems(config: Section): Problem[] {
  const entries = [...CLUSTERS, ...TASKS, "hosts", "fleets"].flatMap((section) =>
    Object.entries(sectionOf(config[section])).map(([name, entry]) => ({ section, name, entry: sectionOf(entry) })),
  );
  const used = new Set(entries.flatMap(({ entry }) => daemonsIn(entry).map(({ daemon }) => daemon)));
  return [
    ...entries.flatMap(({ section, name, entry }) => entryProblems(config, section, name, entry)),
    ...Object.keys(sectionOf(config.daemons))
      .filter((name) => !used.has(name))
      .map((name) => ({
        path: pathTo("daemons", name),
        message: "runs nowhere. List it in the daemons of a cluster or a host.",
      })),
  ];
}
