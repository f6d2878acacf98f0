import * as path from "node:path";
import { request } from "../http";
import { debianProgram } from "../install/tools";
import { condaProgram, paths } from "../paths";
import { REGISTRY_USER } from "../settings";
import { run, writeFile } from "../system";
import { PROBE, type Server } from "./server";

const folder = path.join(paths.run, "registry");
// The lowest cost, because the registry checks the password on every request.
const BCRYPT = "import bcrypt, os; print(bcrypt.hashpw(os.environb[b'PASSWORD'], bcrypt.gensalt(4)).decode())";

export const registry: Server = {
  name: "registry",
  ports: ["registry"],
  async prepare({ ports, registryPassword }) {
    const hash = await run(condaProgram("python"), ["-c", BCRYPT], { env: { PASSWORD: registryPassword } });
    writeFile(path.join(folder, "htpasswd"), `${REGISTRY_USER}:${hash}`);
    const config = {
      version: "0.1",
      log: { level: "warn" },
      storage: { filesystem: { rootdirectory: path.join(folder, "data") }, delete: { enabled: true } },
      http: { addr: `127.0.0.1:${ports.registry}`, secret: registryPassword },
      auth: { htpasswd: { realm: "longshore-sandbox", path: path.join(folder, "htpasswd") } },
    };
    writeFile(path.join(folder, "config.yml"), JSON.stringify(config, null, 2));
    return { command: [debianProgram("docker-registry"), "serve", path.join(folder, "config.yml")] };
  },
  answers: async ({ ports }) => (await request(`http://127.0.0.1:${ports.registry}/`, PROBE)).status === 200,
};
