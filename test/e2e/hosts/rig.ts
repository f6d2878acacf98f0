// What the tests of hosts share: the ways to the sandbox's engine, and a look at what is on it.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { type Sandbox, startSandbox } from "../../../sandbox";
import { paths } from "../../../sandbox/paths";
import { readIfThere } from "../../../sandbox/system";
import { Managed } from "../../unit/provider/support/managed";
import { Relay } from "./relay";

/** Text that a shell would act on, were it ever to read it. */
export const AWKWARD = `a b 'c' "d" $(touch pwned) \`id\` \\ ;&*%`;

export const unique = (prefix: string) => `${prefix}-${randomBytes(4).toString("hex")}`;

export class Rig {
  sandbox!: Sandbox;
  /** This suite's own root prefix. */
  root!: string;
  private readonly relays: Relay[] = [];
  private readonly resources: Managed[] = [];

  get docker() {
    return this.sandbox.docker;
  }

  get socket() {
    return { address: this.sandbox.dockerHost, root: this.root };
  }

  tls(port = this.sandbox.dockerTls.port) {
    const { ca, cert, key } = this.sandbox.dockerTls;
    return { address: `tcp://127.0.0.1:${port}`, tls: { ca, cert, key }, root: this.root };
  }

  ssh(port = this.sandbox.ssh.port) {
    const { user, privateKey, knownHosts } = this.sandbox.ssh;
    const ssh = { privateKey, knownHosts: knownHosts.replace(/\]:\d+/, `]:${port}`) };
    return { address: `ssh://${user}@127.0.0.1:${port}`, ssh, root: this.root };
  }

  /** A host that is reached through a relay of its own. */
  async relayed(transport: "tls" | "ssh") {
    const relay = await Relay.to(transport === "tls" ? this.sandbox.dockerTls.port : this.sandbox.ssh.port);
    this.relays.push(relay);
    return { relay, host: this[transport](relay.port) };
  }

  /** A resource that is destroyed after the test. */
  manage(...args: ConstructorParameters<typeof Managed>): Managed {
    this.resources.push(new Managed(...args));
    return this.resources.at(-1)!;
  }

  /** The id of an image that containers can be made from, until the test ends. */
  async smallImage(): Promise<string> {
    const image = await this.sandbox.buildImage({ tag: `${unique("small")}:1`, command: ["echo", unique("small")] });
    const loaded = this.manage("ImageTar", { host: this.socket, path: image.path });
    await loaded.up();
    return loaded.state.imageId;
  }

  /** The engine's id of the image with that name, or with that digest of its config. */
  async engineId(reference: string): Promise<string | undefined> {
    const named = await found(this.docker.getImage(reference).inspect());
    if (named || !this.sandbox.usesContainerdStore) return named?.Id;
    return (await this.docker.listImages({ all: true })).find(({ Id }) => configDigestOf(Id) === reference)?.Id;
  }

  /** The digest of that image's config, whichever store the engine has. */
  async imageId(reference: string): Promise<string | undefined> {
    const id = await this.engineId(reference);
    return id && this.sandbox.usesContainerdStore ? configDigestOf(id) : id;
  }

  volume(name: string) {
    return found(this.docker.getVolume(name).inspect());
  }

  /** Runs `work` while a container, which is never started, exists. */
  async withContainer<T>(Image: string, Binds: string[], work: (name: string) => Promise<T>): Promise<T> {
    const name = unique("user");
    const container = await this.docker.createContainer({ name, Image, HostConfig: { Binds, NetworkMode: "none" } });
    try {
      return await work(name);
    } finally {
      await container.remove({ force: true });
    }
  }

  async cleanUp() {
    for (const relay of this.relays) relay.mend();
    try {
      for (const resource of this.resources.splice(0).reverse()) await resource.destroy();
    } finally {
      for (const relay of this.relays.splice(0)) relay.close();
    }
  }
}

/** The engine's API does not show it, so this reads the manifest in containerd's store. */
function configDigestOf(manifestDigest: string): string | undefined {
  const blobs = path.join(paths.run, "docker/data/containerd/daemon/io.containerd.content.v1.content/blobs");
  return JSON.parse(readIfThere(path.join(blobs, manifestDigest.replace(":", "/"))) ?? "{}").config?.digest;
}

function found<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => (error.statusCode === 404 ? undefined : Promise.reject(error)));
}

/** Sets up a rig for the enclosing suite. The provider in this process gets the sandbox's `ssh`, not the user's. */
export function useRig(): Rig {
  const rig = new Rig();
  const { PATH } = process.env;
  before(async () => {
    rig.sandbox = await startSandbox();
    rig.root = path.join(rig.sandbox.hostRoot, unique("hosts"));
    fs.mkdirSync(rig.root);
    process.env.PATH = rig.sandbox.env.PATH;
  });
  afterEach(() => rig.cleanUp());
  after(() => {
    process.env.PATH = PATH;
    fs.rmSync(rig.root, { recursive: true, force: true });
  });
  return rig;
}
