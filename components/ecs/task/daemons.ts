// How the cluster's daemons reach a task: as its sidecars, or from the hosts that it runs on.

import type { Problem } from "../../base/problem";
import type { Scope } from "../../core/scope";
import { type Covered, coveredRow, skippedRow } from "../../daemon/coverage";
import { settingsOn } from "../../daemon/placement";
import { type Compute, poolsFor, poolTarget } from "../placement/compute";
import type { ClusterDescription } from "../placement/description";
import { collectsEverywhere, HOST_LOG_FILES } from "../placement/host-rules";
import type { SidecarNeeds } from "../sidecars/log-groups";
import { addSidecars, type TaskWithDaemons } from "../sidecars/sidecars";
import { ineffective } from "../values";
import type { EcsTaskSettings } from "./args";
import type { TaskPlan } from "./plan";
import { containersPath } from "./request";

/** A task before its daemons. */
type BareTask = Pick<TaskPlan, "args" | "cluster" | "capacity" | "request">;

/** One way in which daemons reach a task. */
interface Delivery {
  /** The arguments that cannot take effect this way. */
  problems(args: EcsTaskSettings): Problem[];
  add(scope: Scope, task: BareTask): TaskWithDaemons;
}

/** The daemons on the hosts that a task may land on. Nothing is known of an existing cluster's. */
function hostCoverage({ capacity, cluster }: BareTask): Covered {
  if (cluster === undefined || cluster.existing) return { daemons: [], targets: [], coverage: [] };
  const targets = poolsFor(capacity, cluster).map((name) => poolTarget(cluster.label, name));
  const coverage = targets.flatMap((target) =>
    cluster.daemons.map((daemon) => {
      const { skip } = settingsOn(daemon, target);
      return skip ? skippedRow(daemon, target, skip) : coveredRow(daemon, target, "daemon-service");
    }),
  );
  return { daemons: cluster.daemons, targets, coverage };
}

function fromHosts(_: Scope, task: BareTask): TaskWithDaemons {
  const { args, cluster, capacity, request } = task;
  // A user who gives `logs` wants the task's own log group, even where a daemon could collect the logs.
  const isCollected =
    args.logs === undefined && collectsEverywhere(cluster?.daemons ?? [], poolsFor(capacity, cluster));
  const containers = request.containerDefinitions.map((container) => {
    const hasDriver =
      container.logConfiguration ?? args.transform?.containers?.[container.name]?.logConfiguration?.logDriver;
    return isCollected && !hasDriver ? { ...container, logConfiguration: HOST_LOG_FILES } : container;
  });
  const needsOf = (): SidecarNeeds => ({ daemonStatements: [], retained: {} });
  return { containers, volumes: [], sharesProcesses: false, covered: hostCoverage(task), sidecars: {}, needsOf };
}

const DELIVERIES: Record<Compute["daemons"], Delivery> = {
  sidecars: { problems: () => [], add: (scope, task) => addSidecars(scope, task, containersPath(task.args)) },
  hosts: {
    problems: ({ daemons = [], skipDaemons = {} }) =>
      ineffective(
        { daemons: daemons.length > 0, skipDaemons: Object.keys(skipDaemons).length > 0 },
        "on EC2, where daemons run on the hosts and not in each task. Use the cluster's daemons or a ManagedDaemon.",
      ),
    add: fromHosts,
  },
};

/** Daemons that are left unsaid, or that could not run where the task does. */
export function daemonProblems(args: EcsTaskSettings, compute: Compute, cluster?: ClusterDescription): Problem[] {
  if (args.daemons !== undefined || cluster?.existing === false) return DELIVERIES[compute.daemons].problems(args);
  const message =
    "is required without an EcsCluster, which would say what runs beside each task. List the daemons, or write [].";
  return [{ path: "daemons", message }];
}

/** Brings the daemons to a task, in the way that its kind of compute has. */
export function addDaemons(scope: Scope, task: BareTask): TaskWithDaemons {
  return DELIVERIES[task.capacity.compute.daemons].add(scope, task);
}
