// A way to the sandbox's engine, directly or through a relay that counts the bytes sent towards it.
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import type { Sandbox } from "../../sandbox";
import { paths } from "../../sandbox/paths";
import { quote, remove, writeFile, writeScript } from "../../sandbox/system";

export type Transport = "socket" | "SSH";

export interface Route {
  address: string;
  env: Record<string, string>;
}

export function directRoute(sandbox: Sandbox, transport: Transport): Route {
  return { address: transport === "SSH" ? sandbox.ssh.aliasAddress : sandbox.dockerHost, env: sandbox.env };
}

/** The relay has another port than sshd, so its `ssh` needs other known hosts. */
function sshRoute({ ssh, env }: Sandbox, port: number, folder: string): Route {
  const knownHosts = path.join(folder, "known_hosts");
  writeFile(knownHosts, ssh.knownHosts.replace(/\]:\d+/, `]:${port}`));
  const option = quote(`UserKnownHostsFile="${knownHosts}"`);
  writeScript(path.join(folder, "ssh"), `exec ${quote(path.join(paths.privateBin, "ssh"))} -o ${option} "$@"`);
  return { address: `${ssh.aliasAddress}:${port}`, env: { ...env, PATH: folder + path.delimiter + env.PATH } };
}

export interface CountedRoute extends Route {
  sentBy(work: () => Promise<unknown>): Promise<number>;
}

export async function withCountedRoute<T>(
  sandbox: Sandbox,
  transport: Transport,
  work: (route: CountedRoute) => Promise<T>,
): Promise<T> {
  const target = transport === "SSH" ? { host: "127.0.0.1", port: sandbox.ssh.port } : { path: paths.dockerSocket };
  let sent = 0;
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const host = net.connect({ ...target, allowHalfOpen: true, noDelay: true });
    client.on("error", () => host.destroy()).pipe(host);
    host.on("error", () => client.destroy()).pipe(client);
    client.on("data", (chunk) => {
      sent += chunk.length;
    });
  });
  const folder = fs.mkdtempSync(path.join(paths.tmp, "wire-"));
  const socket = path.join(folder, "s");
  await once(transport === "SSH" ? server.listen(0, "127.0.0.1") : server.listen(socket), "listening");
  try {
    const route =
      transport === "SSH"
        ? sshRoute(sandbox, (server.address() as net.AddressInfo).port, folder)
        : { address: `unix://${socket}`, env: sandbox.env };
    return await work({
      ...route,
      async sentBy(sender) {
        const before = sent;
        await sender();
        return sent - before;
      },
    });
  } finally {
    server.close();
    remove(folder);
  }
}
