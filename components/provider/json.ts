/** The JSON in a server's reply, or `undefined` if it has none. Errors from proxies, for one, are often plain text. */
export function jsonIn(reply: Buffer | undefined) {
  try {
    return JSON.parse(String(reply));
  } catch {
    return undefined;
  }
}

export const jsonBytes = (value: object): Buffer => Buffer.from(JSON.stringify(value));
