import * as path from "node:path";
import { request } from "../http";
import { condaProgram, paths } from "../paths";
import { PROBE, type Server } from "./server";

export const moto: Server = {
  name: "moto",
  ports: ["moto"],
  prepare: () => ({
    command: [condaProgram("python"), "-B", "-u", path.join(paths.sources, "moto/server.py"), paths.run],
    env: { MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
  }),
  answers: async ({ ports }) => (await request(`http://127.0.0.1:${ports.moto}/sandbox/health`, PROBE)).status === 200,
};
