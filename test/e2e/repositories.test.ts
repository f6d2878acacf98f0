import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { hasRelease, type Project, type Sandbox, startSandbox } from "../../sandbox";

const PROGRAM = `
import * as longshore from "pulumi-longshore";

const { id, daemons, image } = JSON.parse(process.env.SETTINGS);
const network = { vpcId: "vpc-1", privateSubnetIds: ["subnet-1"] };
const cluster = new longshore.EcsCluster(id, { network, daemons });
const task = new longshore.EcsTask(id + "-Task", { daemons: [], containers: [{ name: "app", image }] });
export const references = [...cluster.images, ...Object.values(task.images)].map(({ reference }) => reference);
`;

describe("the repositories of archives", function () {
  this.bail(true);
  const id = `kept-${randomBytes(3).toString("hex")}`;
  let sandbox: Sandbox;
  let project: Project;
  let archive: { image: { tar: string } };
  let references: string[];

  const up = (daemons: Record<string, object>, image: unknown) => {
    const listed = Object.entries(daemons).map(([name, settings]) => ({ name, image: "agent:1", ...settings }));
    return project.up({ env: { SETTINGS: JSON.stringify({ id, daemons: listed, image }) } });
  };
  const repositories = async (): Promise<string[]> =>
    (await sandbox.aws("ecr", "DescribeRepositories")).repositories
      .map(({ repositoryName }: any) => repositoryName)
      .filter((name: string) => name.startsWith(id))
      .sort();

  before(async () => {
    sandbox = await startSandbox();
    archive = { image: { tar: sandbox.imageTar } };
    project = await sandbox.project({ name: "repositories", program: PROGRAM });
    if (hasRelease()) project.install("release");
    await up({ a: archive, b: { on: { ecsFargate: archive } } }, archive.image);
    ({ references } = await project.outputs());
    project.install("checkout");
  });
  after(async () => {
    await project?.dispose();
    for (const repositoryName of await repositories()) await sandbox.aws("ecr", "DeleteRepository", { repositoryName });
  });

  it("follow their archives to another layer, even in the update that upgrades the stack", async () => {
    const { steps } = await up({ a: { on: { ecsFargate: archive } }, b: archive }, archive.image);
    assert.deepEqual(
      steps.filter(({ type }) => !type.startsWith("longshore:")),
      [],
    );
    assert.deepEqual((await project.outputs()).references, references);
  });

  it("stay when a daemon is skipped or removed, or an archive becomes a reference", async () => {
    const before = await repositories();
    await up({ a: { ...archive, on: { ecsFargate: { skip: "no licence" } } } }, "app:1");
    assert.deepEqual([before.length, await repositories()], [3, before]);
  });

  it("are not in the way of an archive that comes back", async () => {
    await up({}, archive.image);
    assert.equal((await repositories()).length, 4);
  });
});
