/** One part of cloud-init's multi-part user data. */
export interface UserDataPart {
  contentType: string;
  body: string;
}

/** `value` as one word of a shell command, whatever it holds. */
export function shellWord(value: string): string {
  return `'${value.replaceAll("'", `'\\''`)}'`;
}

/** A user's script or cloud-config as a part. Text with no first line that says what it is runs under bash. */
export function userPart(text: string): UserDataPart {
  // A template literal often starts with a line break, and cloud-init reads only the very first characters.
  const body = text.replace(/^\s+(?=#cloud-|#!)/, "");
  if (body.startsWith("#cloud-config")) return { contentType: "text/cloud-config", body };
  if (body.startsWith("#cloud-boothook")) return { contentType: "text/cloud-boothook", body };
  return { contentType: "text/x-shellscript", body: body.startsWith("#!") ? body : `#!/bin/bash\n${body}` };
}

function partText({ contentType, body }: UserDataPart): string {
  if (/^\p{ASCII}*$/u.test(body)) return `Content-Type: ${contentType}; charset="us-ascii"\n\n${body}`;
  // MIME parts are ASCII unless they say otherwise.
  const lines = Buffer.from(body).toString("base64").replace(/.{76}/g, "$&\n");
  return `Content-Type: ${contentType}; charset="utf-8"\nContent-Transfer-Encoding: base64\n\n${lines}`;
}

/** The parts as one MIME document, under a boundary that none of them holds. */
export function multipart(parts: readonly UserDataPart[]): string {
  let boundary = "longshore";
  for (let n = 1; parts.some(({ body }) => body.includes(`--${boundary}`)); n++) boundary = `${n}-longshore`;
  return [
    `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n`,
    ...parts.map((part) => `--${boundary}\n${partText(part)}`),
    `--${boundary}--\n`,
  ].join("\n");
}

/** The TOML library, which only Bottlerocket's user data needs. */
export const toml = (): typeof import("smol-toml", { with: { "resolution-mode": "import" }}) => require("smol-toml");
