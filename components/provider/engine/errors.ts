/** The host did not answer, or stopped answering. It says nothing about what is on it. */
export class ConnectionError extends Error {
  override readonly name: string = "ConnectionError";
}

/** The engine is shutting down, and fails the requests that it still accepts. */
export class StoppingError extends ConnectionError {}

/** The engine answered, and refused. */
export class EngineError extends Error {
  override readonly name: string = "EngineError";

  constructor(
    message: string,
    /** The HTTP status, which is 200 for an error inside a reply's stream. */
    readonly status: number,
  ) {
    super(message);
  }
}

/** The error for what an engine answered. */
export function engineFailure(message: string, status: number): EngineError | StoppingError {
  const isStopping =
    status === 503 || /context canceled|database not open|(connection|transport) is closing/.test(message);
  return isStopping ? new StoppingError(message) : new EngineError(message, status);
}

/** For `.catch`: turns an `EngineError` with one of `statuses` into `undefined`, and rethrows anything else. */
export function ignoreStatus(...statuses: readonly number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof EngineError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}
