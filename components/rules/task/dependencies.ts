import { quote } from "../../base/problem";
import { error } from "../../base/rule";
import type { Field } from "../field";
import { checkGiven, checkReference } from "../field-checks";
import { ecsApi } from "../sources";
import { type Container, eachContainer, type Task, type TaskRule } from "./task";

interface Edge {
  field: Field<string>;
  target: string | undefined;
}

/** Every way in which a container waits for another. A link is `name` or `name:alias`. */
function edgesOf(container: Container): Edge[] {
  const names = [
    ...container.at("dependsOn").items.map((dependency) => dependency.at("containerName")),
    ...container.at("volumesFrom").items.map((source) => source.at("sourceContainer")),
  ];
  return [
    ...names.map((field) => ({ field, target: field.value })),
    ...container.at("links").items.map((field) => ({ field, target: field.value?.split(":", 1)[0] })),
  ];
}

/** The edges that close a loop, by a depth-first search that keeps its own stack. */
function closingEdges({ containers, containersByName }: Task): Edge[] {
  const closing: Edge[] = [];
  const progress = new Map<Container, "open" | "done">();
  const stack: { container: Container; edges: Edge[] }[] = [];
  const enter = (container: Container): void => {
    progress.set(container, "open");
    stack.push({ container, edges: edgesOf(container).reverse() });
  };
  for (const start of containers) {
    if (!progress.has(start)) enter(start);
    for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
      const edge = top.edges.pop();
      const next = containersByName.get(edge?.target);
      if (edge === undefined) {
        progress.set(top.container, "done");
        stack.pop();
      } else if (next && progress.get(next) === "open") closing.push(edge);
      else if (next && !progress.has(next)) enter(next);
    }
  }
  return closing;
}

export const DEPENDENCY_RULES: TaskRule[] = [
  error(
    "container-reference",
    "`dependsOn`, `links` and `volumesFrom` name containers of the task.",
    ecsApi("ContainerDependency, VolumeFrom, ContainerDefinition.links"),
    eachContainer((container, report, { containersByName }) => {
      for (const source of container.at("volumesFrom").items) {
        checkGiven(report, source.at("sourceContainer"), ". Name the container whose volumes to mount.");
      }
      for (const { field, target } of edgesOf(container)) {
        checkReference(report, field, containersByName, "a container", target);
      }
    }),
  ),
  error(
    "dependency-cycle",
    "`dependsOn`, `links` and `volumesFrom` form no loop.",
    "scpwiki/wikijump#869; faiscadev/fakecloud#1211",
    (task, report) => {
      for (const { field, target } of closingEdges(task)) {
        report(
          field,
          `${quote(target)} closes a loop of containers that wait for each other. Remove one of the dependencies.`,
        );
      }
    },
  ),
  error(
    "dependency-condition",
    "A container awaited as `HEALTHY` has a health check; one awaited as `COMPLETE` or `SUCCESS` is not essential.",
    ecsApi("ContainerDependency.condition"),
    eachContainer((container, report, { containersByName }) => {
      for (const dependency of container.at("dependsOn").items) {
        const [name, condition] = [dependency.at("containerName").value, dependency.at("condition")];
        const awaited = containersByName.get(name);
        if (condition.value === "HEALTHY" && awaited?.at("healthCheck").isEmpty) {
          report(condition, `is HEALTHY, but ${quote(name)} has no health check. Give it one, or wait for START.`);
        }
        if ((condition.value === "COMPLETE" || condition.value === "SUCCESS") && awaited?.at("essential").or(true)) {
          report(
            condition,
            `is ${condition.value}, but the task stops when ${quote(name)} exits. Set essential to false on it.`,
          );
        }
      }
    }),
  ),
];
