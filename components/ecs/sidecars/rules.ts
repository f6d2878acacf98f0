import { warning } from "../../base/rule";
import { type Target, targetLabel } from "../../daemon/coverage";
import { daemonPath } from "../../daemon/placement";
import type { Sidecar } from "./containers";

export const sidecarSharesRole = warning<Sidecar & { target: Target }>(
  "sidecar-shares-task-role",
  "A sidecar's IAM statements are granted to every container of its task, because a task has one role.",
  "ECS guide, task-iam-roles",
  ({ daemon, settings, target }, report) => {
    if (settings.statements.length === 0) return;
    const actions = [...new Set(settings.statements.flatMap((statement) => statement.actions))].join(", ");
    const message = `join the task role of ${targetLabel(target)}, so they apply to the application too: ${actions}. Keep them narrow, and waive this to accept it.`;
    report(daemonPath(daemon, "statements"), message);
  },
);
