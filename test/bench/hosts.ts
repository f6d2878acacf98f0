// The rows on the sandbox's Docker engine.
import assert from "node:assert/strict";
import { type BuiltImage, type Project, type Sandbox, startSandbox } from "../../sandbox";
import { debianProgram } from "../../sandbox/install/tools";
import { run } from "../../sandbox/system";
import { archives, flush, LARGE_TAG, projectOf, RUN_ID, removeImages, timedUp } from "./engine";
import { interleaved, type Line, line, type Sample, timed } from "./measure";
import { program } from "./processes";
import { directRoute, type Route, type Transport, withCountedRoute } from "./wire";

const DOCKER_LOAD = "`docker load`";
const VOLUMES = 200;

function dockerLoad({ address, env }: Route, image: BuiltImage): Promise<Sample> {
  const args = ["--host", address, "load", "--quiet", "--input", image.path];
  return timed(() => run(debianProgram("docker"), args, { env }));
}

/** The provider's work on `image` in a fresh process. With `old`, it replaces that resource. */
function providerLoad({ address, env }: Route, image: BuiltImage, old?: object) {
  const args = { host: { address }, owner: RUN_ID, path: image.path };
  return program("load")([JSON.stringify({ args, old })], env);
}

function imageProgram({ address }: Route, image: BuiltImage): string {
  return `const host = new longshore.DockerHost("host", { address: ${JSON.stringify(address)} });
    new longshore.ImageTar("image", { host, path: ${JSON.stringify(image.path)} });`;
}

/** One load on a quiet disk, which must leave the tag on `image`. */
async function checked<T>({ docker }: Sandbox, image: BuiltImage, load: () => Promise<T>): Promise<T> {
  await flush();
  const sample = await load();
  assert.equal((await docker.getImage(LARGE_TAG).inspect()).Id, image.id);
  return sample;
}

async function withProject<T>(source: string, work: (project: Project) => Promise<T>): Promise<T> {
  const project = await projectOf(source);
  try {
    return await work(project);
  } finally {
    await project.dispose();
  }
}

export async function firstLoadRow(runs: number): Promise<Line[]> {
  const sandbox = await startSandbox();
  const { first } = await archives();
  const route = directRoute(sandbox, "socket");
  const alone = (load: () => Promise<Sample>) =>
    checked(sandbox, first, load).finally(() => removeImages(sandbox, first));
  const { provider, docker, up } = await interleaved(runs, {
    provider: () => alone(() => providerLoad(route, first)),
    docker: () => alone(() => dockerLoad(route, first)),
    up: () =>
      withProject(imageProgram(route, first), (project) =>
        checked(sandbox, first, () => timedUp(project, { create: 4 })),
      ),
  });
  return [
    line("First load of 1 GB", "seconds", provider, [DOCKER_LOAD, docker], { ratioAtMost: 1.1 }),
    line("First load of 1 GB, the whole `up`", "seconds", up, [DOCKER_LOAD, docker]),
    line("First load of 1 GB, Pulumi's provider process", "peakBytes", up, undefined, { under: 250e6 }),
  ];
}

async function topLayerOver(transport: Transport, runs: number): Promise<Line[]> {
  const sandbox = await startSandbox();
  const { first, second } = await archives();
  const socket = directRoute(sandbox, "socket");
  /** Goes back to the first image, and gives the state of a resource that holds it. */
  const reset = async (route: Route) => {
    const { result } = await providerLoad(socket, first);
    await removeImages(sandbox, second);
    const host = { address: route.address };
    return { id: result.id, inputs: { ...result.inputs, host }, outs: { ...result.outs, host } };
  };
  const sides = (route: Route, measure: (load: () => Promise<Sample>) => Promise<Sample>) => {
    const side = (load: (old: object) => Promise<Sample>) => async () => {
      const old = await reset(route);
      return checked(sandbox, second, () => measure(() => load(old)));
    };
    return { provider: side((old) => providerLoad(route, second, old)), docker: side(() => dockerLoad(route, second)) };
  };
  const times = await interleaved(
    runs,
    sides(directRoute(sandbox, transport), (load) => load()),
  );
  // The relay takes time, so bytes are counted in a run of their own.
  const bytes = await withCountedRoute(sandbox, transport, (route) =>
    interleaved(
      1,
      sides(route, async (load) => ({ sentBytes: await route.sentBy(load) })),
    ),
  );
  const work = `New 5 MB top layer, ${transport}`;
  return [
    line(work, "sentBytes", bytes.provider, [DOCKER_LOAD, bytes.docker], { ratioAtMost: 0.02 }),
    line(work, "seconds", times.provider, [DOCKER_LOAD, times.docker], { fasterAtLeast: 5 }),
  ];
}

export async function topLayerRow(runs: number): Promise<Line[]> {
  const { first, second } = await archives();
  try {
    return [...(await topLayerOver("socket", runs)), ...(await topLayerOver("SSH", runs))];
  } finally {
    await removeImages(await startSandbox(), first, second);
  }
}

export async function unchangedRow(runs: number): Promise<Line[]> {
  const { first, small } = await archives();
  const samples = await withCountedRoute(await startSandbox(), "socket", (route) => {
    const unchanged = (project: Project) => async () => {
      let sample: Sample = {};
      const sentBytes = await route.sentBy(async () => {
        sample = await timedUp(project, {});
      });
      return { ...sample, sentBytes };
    };
    return withProject(imageProgram(route, first), (withLarge) =>
      withProject(imageProgram(route, small), async (withSmall) => {
        const loaded = await route.sentBy(() => Promise.all([withLarge.up(), withSmall.up()]));
        assert.ok(loaded > 1e9, "the relay did not see the first load");
        await flush();
        return interleaved(runs, { large: unchanged(withLarge), small: unchanged(withSmall) });
      }),
    );
  });
  const work = "`up` with 1 GB unchanged";
  return [
    line(work, "sentBytes", samples.large, undefined, { exactly: 0 }),
    line(work, "seconds", samples.large, ["1 MB unchanged", samples.small], { ratioAtMost: 1.1 }),
  ];
}

export async function volumesRow(runs: number): Promise<Line[]> {
  const sandbox = await startSandbox();
  const over = (transport: Transport) => () => {
    const source = `const address = ${JSON.stringify(directRoute(sandbox, transport).address)};
      const host = new longshore.DockerHost("host", { address });
      for (let i = 0; i < ${VOLUMES}; i++) new longshore.HostVolume("data-" + i, { host, name: "${RUN_ID}-" + i });`;
    return withProject(source, async (project) => {
      await flush();
      // Each volume has a companion that holds its identity.
      const sample = await timedUp(project, { create: 2 * VOLUMES + 3 });
      assert.equal((await sandbox.docker.listVolumes({ filters: { name: [RUN_ID] } })).Volumes.length, VOLUMES);
      return sample;
    });
  };
  const { ssh, socket } = await interleaved(runs, { ssh: over("SSH"), socket: over("socket") });
  return [line(`\`up\` of ${VOLUMES} volumes, SSH`, "seconds", ssh, ["the socket", socket], { ratioAtMost: 1.3 })];
}
