/** The outputs of the `local` stack that `npm start` shows. */
export interface LocalOutputs {
  summary?: { kind: string; name: string }[];
  coverage?: string;
}

const WAYS_TO_LOOK = [
  ['eval "$(npm run -s sandbox env)"', "point this shell at the sandbox"],
  ["pulumi stack", "every resource"],
  ["kubectl get pods -A -o wide", "the daemon's pods and their nodes"],
  ["docker ps", "the daemon's container"],
  ["npm stop", "stop the servers and remove all of it"],
];

export function formatTable(rows: string[][], indent = ""): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(width(column)))
          .join("  ")
          .trimEnd(),
    )
    .join("\n");
}

export function formatReport({ summary = [], coverage }: LocalOutputs): string {
  const kinds = [...new Set(summary.map(({ kind }) => kind))];
  const names = (kind: string): string =>
    summary
      .filter((row) => row.kind === kind)
      .map(({ name }) => name)
      .join(", ");
  const sections = [
    [
      "What exists",
      formatTable(
        kinds.map((kind) => [kind, names(kind)]),
        "  ",
      ),
    ],
    ["Where each daemon runs", coverage?.trimEnd().replace(/^(?=.)/gm, "  ")],
    ["How to look at it", formatTable(WAYS_TO_LOOK, "  ")],
  ];
  return sections.flatMap(([title, body]) => (body ? [`${title}\n${body}`] : [])).join("\n\n");
}
