// Checks what the provider will send for a task and for what launches it: the rendered arguments, with their overrides.

import { mapLeaves } from "../../base/merge";
import type { Diagnostics, Finding } from "../../base/rule";
import { isDeferred, isPlainObject, UNKNOWN } from "../../base/unknown";
import { regionOf } from "../../core/lookups";
import { applyOverride } from "../../core/overrides";
import type { Scope } from "../../core/scope";
import { deferredIn } from "../../core/settle";
import { TASK_DEFINITION } from "../../rules/api/task-definition";
import { checkService, checkTaskDefinition, partOf } from "../../rules/check";
import { type Mapping, SERVICE_ARGS, SentRequest, TASK_DEFINITION_ARGS } from "../../rules/provider-args";
import { checkFit } from "../placement/fit-rules";
import { unlessEmpty } from "../values";
import type { EcsTaskArgs } from "./args";
import { regionProblems, statedRegions } from "./logs";
import { isPatched, taskPath } from "./paths";
import type { TaskPlan } from "./plan";
import { taskDefinitionArgs } from "./render";
import { containersPath } from "./request";

/** A service, or a schedule's target: `RunTask` limits capacity and networking as `CreateService` does. */
export interface Launch {
  /** Its arguments as `aws.ecs.Service` takes them, with `UNKNOWN` for what is not made yet. */
  args: object;
  /** The user's changes to them, and the argument that holds those. */
  patch: unknown;
  patchPath: string;
  /** The user's own path for a path in the request, which the provider's arguments spell as `argument`. */
  pathOf(path: string, argument: string): string;
}

/** The checks of what a request does not show. `settings` may hold `Output`s. */
interface OwnChecks<Settings> {
  settings: Settings;
  check(settings: Settings): Diagnostics;
}

/** A task, as far as its definition goes. */
type Definition = Pick<TaskPlan, "request"> & { args: Pick<EcsTaskArgs, "transform"> };

const withoutOutputs = (value: unknown): unknown => mapLeaves(value, (leaf) => (isDeferred(leaf) ? UNKNOWN : leaf));

function patched(args: unknown, patch: unknown): unknown {
  return isPlainObject(patch) ? applyOverride<unknown>(args, { args: patch }) : args;
}

/** A component's own argument is read strictly: an empty or zero value there is a mistake, and must not pass as unset. */
function sentRequest(mapping: Mapping, args: unknown, patch: unknown): SentRequest {
  return new SentRequest(mapping, args, (argument) => !isPatched(patch, argument));
}

function definitionArgs(scope: Scope, { request, args }: Definition): unknown {
  return patched(taskDefinitionArgs(request, scope.tags), args.transform?.taskDefinition?.args);
}

/** What the rules find in a launch, at the user's own paths, and in its task, at the paths of the task's request. */
function launchFindings(launch: Launch, args: unknown, task: object): Record<"own" | "ofTask", Finding[]> {
  const sent = sentRequest(SERVICE_ARGS, args, launch.patch);
  const findings = checkService(sent.request, task);
  const under = (root: string): Finding[] =>
    findings.flatMap(({ path, ...rest }) =>
      path.startsWith(root) ? { ...rest, path: path.slice(root.length + 1) } : [],
    );
  const own = under("service").map((finding) => {
    const argument = sent.argumentPath(finding.path);
    const isOverride = isPatched(launch.patch, argument);
    return { ...finding, path: isOverride ? `${launch.patchPath}.${argument}` : launch.pathOf(finding.path, argument) };
  });
  return { own, ofTask: under("taskDefinition") };
}

function requestFindings(plan: TaskPlan, taskArgs: unknown, launch?: Launch, args?: unknown): Finding[] {
  const patch = plan.args.transform?.taskDefinition?.args;
  const task = sentRequest(TASK_DEFINITION_ARGS, taskArgs, patch);
  const { own, ofTask } = launch
    ? launchFindings(launch, args, task.request)
    : { own: [], ofTask: checkTaskDefinition(task.request) };
  const traced = ofTask.map((finding) => {
    const argument = task.argumentPath(finding.path);
    const isOverride = isPatched(patch, argument);
    return {
      ...finding,
      path: isOverride ? `transform.taskDefinition.args.${argument}` : taskPath(plan, finding.path, argument),
    };
  });
  // A service and its task get the same tags, and a fault in one of them is told once.
  const isTold = ({ path, message }: Finding): boolean => own.some((it) => it.path === path && it.message === message);
  return [...own, ...traced.filter((finding) => !isTold(finding))];
}

/** Rendering reshapes these parts of a `taskDefinition`, and would lose a misspelt field or a repeated tag. */
function reshapedParts({ taskDefinition: file }: EcsTaskArgs): object | undefined {
  const { volumes, placementConstraints, tags } = file ?? {};
  return file && partOf(TASK_DEFINITION, { volumes, placementConstraints, tags: unlessEmpty(tags) });
}

/** Checks a task together with what launches it, so that all findings come at once and before anything is made. */
export function checkTask<Settings>(scope: Scope, plan: TaskPlan, launch?: Launch, own?: OwnChecks<Settings>): void {
  const task = definitionArgs(scope, plan);
  // An Output in the launch's override may come from a resource that needs the task, so it waits for `recheckLaunch`.
  const args = launch && patched(launch.args, withoutOutputs(launch.patch));
  scope.check({ task, args, file: reshapedParts(plan.args), own }, (known) => [
    ...plan.problems,
    ...(known.own?.check(known.own.settings) ?? []),
    ...requestFindings(plan, known.task, launch, known.args),
    ...(known.file ? checkTaskDefinition(known.file) : []).map((it) => ({ ...it, path: `taskDefinition.${it.path}` })),
  ]);
  const regions = statedRegions(containersPath(plan.args), plan.request.containerDefinitions);
  if (regions.length > 0) {
    scope.check({ regions, own: regionOf(scope) }, (known) => regionProblems(known.regions, known.own));
  }
  const { cluster, capacity } = plan;
  if (cluster && capacity.compute.usesPools) checkFit(scope, cluster, capacity.pool?.name, task);
}

/** Checks the launch of a task that is checked already. It waits for no `Output` but those of the override. */
export function checkLaunch(scope: Scope, definition: Definition, launch: Launch): void {
  const task = new SentRequest(TASK_DEFINITION_ARGS, withoutOutputs(definitionArgs(scope, definition)));
  scope.check(
    patched(withoutOutputs(launch.args), launch.patch),
    (args) => launchFindings(launch, args, task.request).own,
  );
}

/** Checks the `Output`s that `checkTask` left out. Call it just before the service or the schedule is made. */
export function recheckLaunch(scope: Scope, plan: TaskPlan, launch: Launch): void {
  if (deferredIn(launch.patch).length > 0) checkLaunch(scope, plan, launch);
}
