import * as os from "node:os";
import * as path from "node:path";
import { cleanEnvironment } from "../environment";
import { condaProgram, keyFile, logFile, paths, SSH_ALIAS } from "../paths";
import { isFree, type Settings } from "../settings";
import { isRoot, quote, readIfThere, writeFile, writeScript } from "../system";
import { readKey } from "./keys";
import type { Server } from "./server";

const file = (name: string): string => path.join(paths.run, "ssh", name);

export function knownHosts({ ports }: Settings): string {
  return `[127.0.0.1]:${ports.ssh} ${readKey("ssh-host.pub")}`;
}

/** How many logins the server has accepted since the sandbox started. */
export function acceptedConnections(): number {
  return readIfThere(logFile("sshd"))?.match(/^Accepted publickey/gm)?.length ?? 0;
}

function writeClientConfig(settings: Settings): void {
  writeFile(file("known_hosts"), knownHosts(settings));
  writeFile(
    file("config"),
    `Host ${SSH_ALIAS}
  HostName 127.0.0.1
  Port ${settings.ports.ssh}
  IdentityFile "${keyFile("ssh-user")}"
  UserKnownHostsFile "${file("known_hosts")}"
Host *
  IdentityFile "${file("no-default-key")}"
  IdentityAgent none
  UserKnownHostsFile /dev/null
  GlobalKnownHostsFile /dev/null
`,
  );
}

function writeServerConfig(settings: Settings): void {
  const { PATH, HOME, DOCKER_HOST, DOCKER_CONFIG } = cleanEnvironment(settings);
  const variables = Object.entries({ PATH, HOME, DOCKER_HOST, DOCKER_CONFIG });
  writeFile(
    file("sshd_config"),
    `ListenAddress 127.0.0.1:${settings.ports.ssh}
HostKey "${keyFile("ssh-host")}"
AuthorizedKeysFile "${keyFile("ssh-user.pub")}"
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
# Every client is 127.0.0.1, so one test of a wrong key would lock out the next.
PerSourcePenalties no
SetEnv ${variables.map(([name, value]) => `"${name}=${value}"`).join(" ")}
`,
  );
}

/** The only way to add /var/empty without creating it is a new /var that holds all of the old one. */
const PRIVATE_MOUNTS = `mount --bind passwd /etc/passwd
mkdir -p var
mount -t tmpfs -o mode=755 tmpfs var
mount --make-unbindable var
for entry in /var/*; do
  if [ -L "$entry" ]; then cp -P "$entry" var/
  elif [ -d "$entry" ]; then mkdir ".$entry"; mount --rbind "$entry" ".$entry"; fi
done
mkdir -p -m 755 var/empty
mount --no-mtab --move var /var`;

export const sshd: Server = {
  name: "sshd",
  ports: ["ssh"],
  prepare(settings) {
    writeClientConfig(settings);
    writeServerConfig(settings);
    const start = `exec ${quote(condaProgram("sshd"))} -D -e -f ${quote(file("sshd_config"))}`;
    if (!isRoot()) return { command: ["sh", "-c", start] };
    // As root, sshd needs an unprivileged account and an empty folder. It gets them in a mount namespace of its own.
    const accounts = [
      `${os.userInfo().username}:*:0:0::${paths.home}:/bin/sh`,
      "sshd:*:65534:65534::/nonexistent:/bin/false",
    ];
    writeFile(file("passwd"), `${accounts.join("\n")}\n`, 0o644);
    writeScript(file("start"), "set -e", `cd ${quote(file("."))}`, PRIVATE_MOUNTS, start);
    return { command: ["unshare", "--mount", file("start")] };
  },
  answers: async ({ ports }) => !(await isFree(ports.ssh)),
};
