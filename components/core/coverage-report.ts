import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../base/problem";
import { type Covered, coverageTable, strayPoolOverrides } from "../daemon/coverage";

/** Options of `coverageReport`. */
export interface CoverageReportOptions {
  /** Fails on an override of a pool that does not exist. Default: `false`, a warning, as another stack may have it. */
  strict?: boolean;
}

/** The daemon-by-target table of these clusters, tasks, services and hosts, as text to export or print. */
export function coverageReport(components: readonly Covered[], options: CoverageReportOptions = {}): string {
  const subject = "coverageReport";
  const message = "has no coverage. List only clusters, tasks, services, schedules, daemons and Docker hosts.";
  refuse(
    subject,
    components.flatMap((component, index) => (component?.targets ? [] : [{ path: `[${index}]`, message }])),
  );
  const strays = strayPoolOverrides(components);
  if (options.strict)
    refuse(
      subject,
      strays.map((stray) => ({ path: "", message: stray })),
    );
  for (const stray of strays) void pulumi.log.warn(stray);
  return [coverageTable(components), ...(strays.length > 0 ? ["", ...strays] : [])].join("\n");
}
