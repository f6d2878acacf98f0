// A stack of volumes under the real Pulumi engine, and a look into their data.
import * as fs from "node:fs";
import * as path from "node:path";
import type { Project, RunOptions, RunResult, Stack } from "../../../sandbox";
import { type Rig, unique } from "../hosts/rig";

export interface Place {
  resource: string;
  parent?: "left" | "right";
}

export interface Wanted extends Place {
  name: string;
  scope?: "task" | "shared";
  autoprovision?: boolean;
  label?: string;
  isSecret?: boolean;
  provider?: string;
  aliases?: (Place | string)[];
  deleteBeforeReplace?: "option" | "transformation";
}

export interface Plan {
  connection: any;
  volumes: Wanted[];
  /** Another resource fails: before the volumes, when all are done, or while some are not. */
  failure?: "first" | "last" | "midway";
  /** With an alias each, `left` gets a new name and `right` a parent. */
  areParentsMoved?: boolean;
}

export class Estate {
  private constructor(
    private readonly rig: Rig,
    readonly project: Project,
    public stack: Stack,
  ) {}

  static async create(rig: Rig): Promise<Estate> {
    const project = await rig.sandbox.project({ name: "volumes", file: path.join(__dirname, "program.ts") });
    return new Estate(rig, project, project);
  }

  private write(volumes: Wanted[], more: Partial<Plan>) {
    const plan = { connection: this.rig.socket, volumes, ...more };
    fs.writeFileSync(path.join(this.project.folder, "plan.json"), JSON.stringify(plan));
  }

  private optionsOf(replace: string[] = []): RunOptions {
    return { args: replace.flatMap((resource) => ["--replace", `**HostVolume::${resource}`]) };
  }

  preview(volumes: Wanted[], { replace, ...plan }: Partial<Plan> & { replace?: string[] } = {}) {
    this.write(volumes, plan);
    return this.stack.preview(this.optionsOf(replace));
  }

  up(
    volumes: Wanted[],
    { replace, isRefused, ...plan }: Partial<Plan> & { replace?: string[]; isRefused?: boolean } = {},
  ) {
    this.write(volumes, plan);
    return this.stack.up({ ...this.optionsOf(replace), expectFailure: Boolean(plan.failure ?? isRefused) });
  }

  /** Renames the stack, and returns a way to make a new one under the old name. */
  async rename(): Promise<() => Promise<Estate>> {
    const [before, after] = [this.stack.name, unique("stack")];
    await this.stack.pulumi("stack", "rename", after);
    this.stack = await this.rig.sandbox.stack(after, this.project.folder);
    return async () => new Estate(this.rig, this.project, await this.rig.sandbox.stack(before, this.project.folder));
  }

  /** The outputs of each volume in state, by its resource's name. Those that wait for their delete are left out. */
  async volumes(): Promise<Map<string, any>> {
    const { resources = [] } = (await this.stack.exportState({ showSecrets: true })).deployment;
    const live = resources.filter((one: any) => one.type.endsWith(":HostVolume") && !one.delete);
    return new Map(live.map(({ urn, outputs }: any) => [urn.split("::").at(-1), { ...outputs, urn }]));
  }
}

/** The volumes whose loss a run warned of. */
export function warnedOf({ output }: RunResult): string[] {
  return [...new Set([...output.matchAll(/warning: The volume (\S+) on .* loses its data/g)].map(([, name]) => name!))];
}

/** Puts a file into a volume, and returns a way to ask whether it is still there. */
export function store({ mountpoint }: { mountpoint: string }): () => boolean {
  const file = path.join(mountpoint, unique("data"));
  fs.writeFileSync(file, "");
  return () => fs.existsSync(file);
}

/** Removes, after the enclosing suite, the volumes that have a name with `mark` in it, and the claims on them. */
export function useVolumeMark(rig: Rig): { mark: string; left(): Promise<string[]> } {
  const mark = unique("v");
  const marked = async () =>
    (await rig.docker.listVolumes()).Volumes.filter(({ Name, Labels }) =>
      `${Name} ${Labels?.["longshore.claim"]}`.includes(mark),
    );
  before(function () {
    // The data is read from the engine's own folder.
    if (!rig.sandbox.hasPrivateDocker) this.skip();
  });
  afterEach(async () => {
    for (const { Name } of await marked()) await rig.docker.getVolume(Name).remove();
  });
  const left = async () => [
    ...new Set((await marked()).map(({ Name, Labels }) => Labels?.["longshore.claim"] ?? Name)),
  ];
  return { mark, left };
}
