// Pulumi shows what a provider writes to stderr, as it happens and again among the diagnostics.

const PROGRESS_EVERY_MS = 5000;

/** Tells the user something that is not a failure. */
export function inform(message: string): void {
  console.error(message);
}

/** Tells the user that something was left other than they might expect. */
export function warn(message: string): void {
  inform(`warning: ${message}`);
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === "") return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** That message, ending in a full stop. */
export const sentenceOf = (error: unknown): string => messageOf(error).replace(/\.?$/, ".");

/** A size for people, such as `5.2 MB`. */
export function showBytes(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

/** A function to call with each number of bytes sent. It prints a line every few seconds. */
export function progressOf(subject: string, total: number): (bytes: number) => void {
  let sent = 0;
  let shownAt = Date.now();
  return (bytes) => {
    sent = Math.min(total, sent + bytes);
    if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = Date.now();
    inform(`${subject}: ${showBytes(sent)} of ${showBytes(total)} (${Math.floor((100 * sent) / total)}%)`);
  };
}
