// The options of every `ssh` that reaches a host: Longshore's own, and those of `@pulumi/docker`.

/** Never a prompt, never an unchecked host key, and a dead link is noticed within a minute. */
export const SSH_OPTIONS: readonly string[] = [
  "BatchMode=yes",
  "StrictHostKeyChecking=yes",
  "ConnectTimeout=15",
  "ServerAliveInterval=15",
  "ServerAliveCountMax=3",
  "ClearAllForwardings=yes",
  "ForwardAgent=no",
  "RemoteCommand=none",
  "RequestTTY=no",
  "LogLevel=ERROR",
];

/** Logs in with this key alone. */
export function keyOptions(file: string): string[] {
  return [`IdentityFile=${file}`, "IdentitiesOnly=yes"];
}

/** Trusts the keys in this file alone. */
export function knownHostsOptions(file: string): string[] {
  return [`UserKnownHostsFile=${file}`, "GlobalKnownHostsFile=/dev/null", "UpdateHostKeys=no"];
}

/** Options as arguments of `ssh`. */
export function optionArguments(options: readonly string[]): string[] {
  return options.flatMap((option) => ["-o", option]);
}

/** A key as OpenSSH needs it in a file. Config values often lose their last line break. */
export function keyFileText(privateKey: string): string {
  return `${privateKey.replaceAll("\r\n", "\n").trim()}\n`;
}

/** The folder of the key that `@pulumi/docker` logs in with. `uid` keeps the accounts of one machine apart. */
export function keyFolder(uid: number | "%i", owner: string): string {
  return `/tmp/longshore-key-${uid}-${owner}`;
}
