// A stack of Docker hosts under the real Pulumi engine, and a look at its containers.
import * as fs from "node:fs";
import * as path from "node:path";
import type { Project, ProjectSpec, RunOptions, RunResult } from "../../../sandbox";
import { type Rig, unique } from "../hosts/rig";

/** Stops at once when it is asked to. */
export const IDLE = "trap 'exit 0' TERM; sleep 9999 & wait";

export const stepsOf = ({ steps }: RunResult) => steps.map(({ op, name }) => `${op} ${name}`);

export class Hosts {
  project!: Project;
  readonly id = unique("d");

  constructor(private readonly rig: Rig) {}

  /** Puts that version into the archive that `daemon` runs from. */
  async build(version: string, file = "agent.tar") {
    const archive = path.join(this.project.folder, file);
    await this.rig.sandbox.buildImage({
      tag: `${file.replace(".tar", "")}:${this.id}`,
      files: { "/version": version, "/id": `${this.id} ${file}` },
      path: archive,
    });
  }

  daemon(script: string, { docker, ...more }: any = {}) {
    const on = { docker: { waitSeconds: 3, ...docker } };
    return {
      name: this.id,
      image: { tar: "agent.tar" },
      command: ["sh", "-c", script],
      hostNetwork: true,
      on,
      ...more,
    };
  }

  plan(plan: object): Project {
    fs.writeFileSync(path.join(this.project.folder, "plan.json"), JSON.stringify(plan));
    return this.project;
  }

  up(plan: object, options?: RunOptions) {
    return this.plan(plan).up(options);
  }

  inspect(name = `ecs-managed-${this.id}`) {
    return this.rig.docker.getContainer(name).inspect();
  }

  /** Each of the stack's containers as `<name> <state>`, without the ids in the name. */
  async containers(): Promise<string[]> {
    const listed = await this.rig.docker.listContainers({ all: true, filters: { name: [this.id] } });
    return listed
      .map(
        ({ Names, State }) =>
          `${Names[0]!
            .replace(/^\/(ecs-managed-)?/, "")
            .replace(this.id, "d")
            .replace(/-[0-9a-f]{8,}$/, "")} ${State}`,
      )
      .sort();
  }

  /** The ids of the containers that `@pulumi/docker` has in state. */
  async owned(): Promise<string[]> {
    const { resources } = (await this.project.exportState()).deployment;
    return resources.filter(({ type }: any) => type === "docker:index/container:Container").map(({ id }: any) => id);
  }
}

/** Gives each test of the enclosing suite a way to make its stack, and destroys that after it. */
export function useHosts(rig: Rig): (spec?: Partial<ProjectSpec>) => Promise<Hosts> {
  const made: Hosts[] = [];
  before(function () {
    if (!rig.sandbox.hasPrivateDocker) this.skip();
  });
  afterEach(async () => {
    for (const { project } of made.splice(0)) await project.dispose();
  });
  return async (spec) => {
    const hosts = new Hosts(rig);
    hosts.project = await rig.sandbox.project({ name: "hosts", file: path.join(__dirname, "program.ts"), ...spec });
    made.push(hosts);
    await hosts.build("one");
    return hosts;
  };
}
