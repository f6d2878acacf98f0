// What end-to-end tests use. docs/sandbox.md is the manual.
import * as os from "node:os";
import * as path from "node:path";
import type Docker from "dockerode";
import { AWS_CREDENTIALS, cleanEnvironment, DEFAULT_REGION, type Environment } from "./environment";
import { request } from "./http";
import type { KubernetesApi } from "./kubernetes-api";
import { ensureRunning, restartServer } from "./lifecycle";
import { keyFile, paths, root, SSH_ALIAS } from "./paths";
import { docker } from "./servers/docker";
import { readKey } from "./servers/keys";
import { kubernetesApi } from "./servers/kubernetes";
import { addNode, type NodeSpec, removeNode } from "./servers/nodes";
import { acceptedConnections, knownHosts } from "./servers/ssh";
import { REGISTRY_USER, type Settings } from "./settings";
import { run } from "./system";
import { type BuiltImage, buildImage, type ImageSpec } from "./testing/images";
import { buildPackage, Project, type ProjectSpec, stackInFolder } from "./testing/project";
import type { Json, Stack } from "./testing/stack";

export { DEFAULT_NODES } from "./servers/nodes";
export { eventually } from "./system";
export type { PulumiRun, RunResult, Step } from "./testing/pulumi";
export { hasRelease } from "./testing/release";
export type { RunOptions } from "./testing/stack";
export type { BuiltImage, ImageSpec, NodeSpec, Project, ProjectSpec, Stack };

export class Sandbox {
  /** The whole environment for a child process that is to use the sandbox. */
  readonly env: Environment;
  readonly kubernetes: KubernetesApi;
  /** The engine's Unix socket, as `unix://…`. */
  readonly dockerHost = `unix://${paths.dockerSocket}`;
  /** A folder to put before host paths. Mounts below it can propagate. */
  readonly hostRoot = paths.hostRoot;
  /** An archive of `longshore-demo:latest`. */
  readonly imageTar = paths.demoImage;
  private dockerClient?: Docker;

  constructor(private readonly settings: Settings) {
    this.env = cleanEnvironment(settings);
    this.kubernetes = kubernetesApi(settings);
  }

  /** False when the sandbox goes through the machine's own engine, which a test must not restart or fill. */
  get hasPrivateDocker(): boolean {
    return this.settings.machineDocker === undefined;
  }

  /** Such an engine's id of an image is the digest of a manifest, not of the config. */
  get usesContainerdStore(): boolean {
    return this.settings.containerdStore === true;
  }

  get docker(): Docker {
    this.dockerClient ??= new (require("dockerode") as typeof Docker)({ socketPath: paths.dockerSocket });
    return this.dockerClient;
  }

  /** The same engine over TCP with mutual TLS. The certificates and the key are PEM text. */
  get dockerTls(): { address: string; port: number; ca: string; cert: string; key: string } {
    const port = this.settings.ports.dockerTls;
    const pems = { ca: readKey("ca.crt"), cert: readKey("client.crt"), key: readKey("client.key") };
    return { address: `tcp://127.0.0.1:${port}`, port, ...pems };
  }

  /** The same engine through sshd. `address` needs the key and known hosts; `aliasAddress` has them in its SSH config. */
  get ssh() {
    const [user, port] = [os.userInfo().username, this.settings.ports.ssh];
    return {
      address: `ssh://${user}@127.0.0.1:${port}`,
      aliasAddress: `ssh://${SSH_ALIAS}`,
      user,
      port,
      privateKey: readKey("ssh-user"),
      privateKeyFile: keyFile("ssh-user"),
      knownHosts: knownHosts(this.settings),
      acceptedConnections,
    };
  }

  /** Plain HTTP. Every ECR repository's URL leads here. */
  get registry(): { address: string; username: string; password: string } {
    const { ports, registryPassword } = this.settings;
    return { address: `127.0.0.1:${ports.registry}`, username: REGISTRY_USER, password: registryPassword };
  }

  /** For the constructor of an AWS SDK client. */
  get awsClientConfig(): { endpoint: string; region: string; credentials: typeof AWS_CREDENTIALS } {
    const endpoint = `http://127.0.0.1:${this.settings.ports.moto}`;
    return { endpoint, region: DEFAULT_REGION, credentials: { ...AWS_CREDENTIALS } };
  }

  /** Calls any AWS action, such as `aws("ec2", "DescribeVpcs")`. An error's `name` is AWS's error code. */
  aws(service: string, action: string, params: object = {}, region = DEFAULT_REGION): Promise<Json> {
    return this.emulator("aws", { service, action, params, region });
  }

  /** Calls a `@control` of the moto extension. */
  async emulator(control: string, body: object = {}): Promise<Json> {
    const url = `${this.awsClientConfig.endpoint}/sandbox/${control}`;
    const { status, text } = await request(url, { method: "POST" }, JSON.stringify(body));
    if (status !== 200) throw Object.assign(new Error(), JSON.parse(text));
    return JSON.parse(text);
  }

  /** Runs `docker`, `kubectl`, `ssh` or any other program against the sandbox, and returns its standard output. */
  exec(program: string, ...args: string[]): Promise<string> {
    return run(program, args, { env: this.env, cwd: paths.home });
  }

  project(spec: ProjectSpec): Promise<Project> {
    buildPackage();
    return new Project(spec, this.env).ensureExists();
  }

  /** A stack of this repository's project, or of the project in `folder`. Config changes go to a copy. */
  stack(name: string, folder = root, env: Environment = {}): Promise<Stack> {
    return stackInFolder(path.resolve(folder), name, { ...this.env, ...env }).ensureExists();
  }

  buildImage(spec: ImageSpec): Promise<BuiltImage> {
    return buildImage(spec);
  }

  addNode(node: NodeSpec): Promise<void> {
    return addNode(this.kubernetes, node);
  }

  removeNode(name: string): Promise<void> {
    return removeNode(this.kubernetes, name);
  }

  /** Stops the engine, runs `whileDown`, and starts it again with an empty /run, as a reboot would. */
  restartDocker(whileDown?: () => unknown): Promise<void> {
    return restartServer(docker, this.settings, whileDown);
  }
}

let started: Promise<Sandbox> | undefined;

/** Installs, starts or repairs the sandbox, once in each process. The servers outlive the process. */
export function startSandbox(): Promise<Sandbox> {
  started ??= ensureRunning().then((settings) => new Sandbox(settings));
  return started;
}
