import type { PortMapping } from "@aws-sdk/client-ecs";
import { quote } from "../../base/problem";
import { error, warning } from "../../base/rule";
import type { Field } from "../field";
import { checkFormat, checkRange, checkUnique, checkUnset, PORT_NAME } from "../field-checks";
import { ecsApi, observed } from "../sources";
import { type Container, eachContainer, type Task, type TaskRule } from "./task";

type Mapping = Field<PortMapping>;

const RESERVED_HOST_PORTS = new Set([22, 2375, 2376, 51678, 51679, 51680]);

export const mappingsOf = (container: Container): readonly Mapping[] => container.at("portMappings").items;

const sharesHostPorts = ({ networkMode }: Task): boolean => networkMode === "awsvpc" || networkMode === "host";

/** The first and last port of a mapping's range, if it has a valid one. */
function rangeOf(mapping: Mapping): [number, number] | undefined {
  const match = /^(\d{1,5})-(\d{1,5})$/.exec(mapping.at("containerPortRange").value ?? "");
  const [first, last] = [Number(match?.[1]), Number(match?.[2])];
  return first >= 1 && first < last && last <= 65535 ? [first, last] : undefined;
}

/** The port that a mapping holds on the host or the task's interface, unless ECS picks a free one. */
function fixedHostPort(task: Task, mapping: Mapping): number | undefined {
  const hostPort = mapping.at("hostPort").or(0);
  if (hostPort !== 0) return hostPort;
  return sharesHostPorts(task) ? mapping.at("containerPort").value : undefined;
}

interface Span {
  mapping: Mapping;
  first: number;
  last: number;
}

/** Pairs of mappings, in the order written, of which one is a range that holds a port of the other. */
function overlaps(mappings: readonly Mapping[]): [Span, Span][] {
  const spans = mappings.flatMap((mapping): Span[] => {
    const port = mapping.at("containerPort").value;
    const [first, last] = rangeOf(mapping) ?? [port, port];
    return first === undefined || last === undefined ? [] : [{ mapping, first, last }];
  });
  const pairs: [Span, Span][] = [];
  let furthest: Span | undefined;
  for (const span of spans.sort((a, b) => a.first - b.first || b.last - a.last)) {
    if (furthest && furthest.first < furthest.last && span.first <= furthest.last) {
      pairs.push(furthest.mapping.key < span.mapping.key ? [furthest, span] : [span, furthest]);
    }
    if (!furthest || span.last > furthest.last) furthest = span;
  }
  return pairs;
}

const show = ({ first, last }: Span): string => (first === last ? `${first}` : `${first}-${last}`);

export const PORT_RULES: TaskRule[] = [
  error(
    "port-number",
    "A port mapping has a container port or a range, and ports end at 65535.",
    `${ecsApi("PortMapping")}; aws/aws-cli#7288`,
    eachContainer((container, report) => {
      for (const mapping of mappingsOf(container)) {
        const port = mapping.at("containerPort");
        checkRange(report, mapping.at("hostPort"), 0, 65535);
        if (!mapping.at("containerPortRange").isEmpty) continue;
        if (port.isEmpty) report(port, "is required. Give the port, or a containerPortRange.");
        checkRange(report, port, 1, 65535);
      }
    }),
  ),
  error(
    "ports-without-network",
    "A task with the network mode `none` maps no ports.",
    ecsApi("ContainerDefinition.portMappings"),
    eachContainer((container, report, { networkMode }) => {
      if (networkMode !== "none") return;
      checkUnset(
        report,
        container.at("portMappings"),
        'the network mode is "none". Remove the ports, or pick another mode.',
      );
    }),
  ),
  error(
    "host-port-mismatch",
    "With `awsvpc` or `host`, a host port equals its container port.",
    ecsApi("PortMapping.hostPort"),
    eachContainer((container, report, task) => {
      for (const mapping of sharesHostPorts(task) ? mappingsOf(container) : []) {
        const [hostPort, port] = [mapping.at("hostPort"), mapping.at("containerPort").value];
        if (hostPort.value && port && hostPort.value !== port) {
          report(
            hostPort,
            `is ${hostPort.value}, but the ${task.networkMode} network mode needs ${port}. Leave it out.`,
          );
        }
      }
    }),
  ),
  error(
    "host-port-conflict",
    "A task holds each host port once per protocol.",
    "aws/amazon-ecs-agent#1220",
    (task, report) => {
      const holders = new Map<string, Container>();
      for (const container of task.containers) {
        for (const mapping of mappingsOf(container)) {
          const [port, protocol] = [fixedHostPort(task, mapping), mapping.at("protocol").or("tcp")];
          if (!port || !protocol) continue;
          const holder = holders.get(`${port}/${protocol}`);
          if (!holder) holders.set(`${port}/${protocol}`, container);
          else
            report(
              mapping,
              `claims ${port}/${protocol}, which container ${quote(holder.at("name").value)} already holds. Use another port.`,
            );
        }
      }
    },
  ),
  warning(
    "host-port-reserved",
    "A task does not claim a host port that the ECS agent reserves by default.",
    ecsApi("PortMapping.hostPort"),
    eachContainer((container, report, task) => {
      if (task.networkMode !== "bridge" && task.networkMode !== "host") return;
      for (const mapping of mappingsOf(container)) {
        const port = fixedHostPort(task, mapping) ?? 0;
        if (RESERVED_HOST_PORTS.has(port)) {
          report(
            mapping,
            `claims host port ${port}, which the agent reserves. Use another, or change ECS_RESERVED_PORTS.`,
          );
        }
      }
    }),
  ),
  error(
    "port-name",
    "Port names are well-formed and unique in the task.",
    `${ecsApi("PortMapping.name")}; ${observed("ecs-port-mapping-duplicate-name")}`,
    ({ containers }, report) => {
      const names = containers.flatMap(mappingsOf).map((mapping) => mapping.at("name"));
      for (const name of names) checkFormat(report, name, PORT_NAME);
      checkUnique(report, names, "Give each port its own name.");
    },
  ),
  error(
    "port-range",
    "A port range ascends, stands without a single port, and is one of at most 100 under `bridge` or `awsvpc`.",
    `${ecsApi("PortMapping.containerPortRange")}; ${observed("ecs-port-range-with-host-port")}`,
    eachContainer((container, report, { networkMode }) => {
      const ranges = mappingsOf(container).filter((mapping) => mapping.at("containerPortRange").isSet);
      if (ranges.length > 100)
        report(container.at("portMappings"), `has ${ranges.length} ranges, but the limit is 100. Merge some.`);
      for (const mapping of ranges) {
        const range = mapping.at("containerPortRange");
        if (!rangeOf(mapping)) {
          report(
            range,
            `${quote(range.value)} is not valid. Give two ports from 1 to 65535, the lower first, as in "8000-8010".`,
          );
        }
        if (networkMode === "host")
          checkUnset(report, range, "the host network mode has no ranges. Use bridge or awsvpc.");
        if (mapping.at("containerPort").value) checkUnset(report, range, "so is containerPort. Keep one of them.");
        if (mapping.at("hostPort").value)
          checkUnset(report, mapping.at("hostPort"), "ECS picks a range's host ports. Remove it.");
      }
    }),
  ),
  error(
    "port-range-overlap",
    "No port of a container's range is in another of its mappings.",
    ecsApi("PortMapping.containerPortRange"),
    eachContainer((container, report) => {
      if (mappingsOf(container).length < 2) return;
      for (const protocol of ["tcp", "udp"]) {
        const mappings = mappingsOf(container).filter((mapping) => mapping.at("protocol").or("tcp") === protocol);
        for (const [earlier, later] of overlaps(mappings)) {
          const field = later.mapping.at(later.first < later.last ? "containerPortRange" : "containerPort");
          report(field, `${show(later)} overlaps ${show(earlier)}. Put each port in one mapping.`);
        }
      }
    }),
  ),
];
