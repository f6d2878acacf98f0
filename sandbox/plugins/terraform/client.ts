// Starts a Terraform provider and calls it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import * as grpc from "@grpc/grpc-js";
import { loadSync, type ServiceDefinition } from "@grpc/proto-loader";
import { decode, ExtData, encode } from "@msgpack/msgpack";
import type { Environment } from "../../environment";
import { logFile, paths } from "../../paths";
import { writeFile } from "../../system";
import { NO_SIZE_LIMIT } from "../plugin";
import { type Properties, rewrite, UNKNOWN } from "../values";
import { type Calls, type Diagnostic, protoFor, RENAMED_IN_6, type Value } from "./protocol";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

export interface Program {
  name: "aws" | "docker";
  version: string;
  protocol: 5 | 6;
}

type Response<Name extends keyof Calls> = Calls[Name][1] & { errors: string[] };

export function pack(value: unknown): Value {
  const unknown = new ExtData(0, new Uint8Array(1));
  return { msgpack: encode(rewrite(value, (each) => (each === UNKNOWN ? unknown : undefined))) };
}

export function unpack(value?: Value): Properties | null {
  if (!value?.msgpack?.length) return null;
  return rewrite(decode(value.msgpack), (each) => (each instanceof ExtData ? UNKNOWN : undefined)) as Properties | null;
}

function errorsIn(diagnostics: Diagnostic[]): string[] {
  return diagnostics
    .filter(({ severity }) => severity === 1)
    .map(({ summary, detail, path: at }) => {
      const where = at?.steps.map((step) => step.attribute ?? step.key ?? step.index).join(".");
      return [summary, detail, where].filter(Boolean).join(": ");
    });
}

function loadService(protocol: 5 | 6): ServiceDefinition {
  const file = path.join(paths.bundles, `tfplugin${protocol}.proto`);
  writeFile(file, protoFor(protocol));
  return loadSync(file, { longs: Number, arrays: true }).Provider as ServiceDefinition;
}

export class TerraformClient {
  private constructor(
    private readonly channel: grpc.Client,
    private readonly service: ServiceDefinition,
    private readonly protocol: 5 | 6,
  ) {}

  static async start({ name, version, protocol }: Program, env: Environment): Promise<TerraformClient> {
    const folder = path.join(paths.conda, "plugins/registry.terraform.io/hashicorp", name, version, "linux_amd64");
    // The provider's log can hold secret values, so it stays in the sandbox's folder.
    const log = logFile(`terraform-provider-${name}`);
    const child = spawn(path.join(folder, `terraform-provider-${name}_v${version}`), [], {
      stdio: ["ignore", "pipe", fs.openSync(log, "a")],
      env: {
        ...env,
        TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
        PLUGIN_PROTOCOL_VERSIONS: String(protocol),
        PLUGIN_UNIX_SOCKET_DIR: paths.tmp,
        TF_LOG_SDK: "off",
        TF_LOG_PROVIDER: "off",
        CHECKPOINT_DISABLE: "1",
      },
    });
    process.once("exit", () => child.kill("SIGKILL"));
    const service = loadService(protocol);
    const ended = once(child, "exit").then(() => Promise.reject(new Error(`The provider ended. See ${log}.`)));
    const [handshake] = await Promise.race([once(child.stdout as NodeJS.ReadableStream, "data"), ended]);
    const socket = String(handshake).split("|")[3];
    const channel = new grpc.Client(`unix:${socket}`, grpc.credentials.createInsecure(), NO_SIZE_LIMIT);
    return new TerraformClient(channel, service, protocol);
  }

  /** Returns the provider's errors beside whatever else it answered. */
  attempt<Name extends keyof Calls>(name: Name, request: Calls[Name][0]): Promise<Response<Name>> {
    const { requestSerialize, responseDeserialize } = this.service[name] as ServiceDefinition[string];
    const method = `/tfplugin${this.protocol}.Provider/${(this.protocol === 6 && RENAMED_IN_6[name]) || name}`;
    return new Promise((resolve, reject) => {
      this.channel.makeUnaryRequest(method, requestSerialize, responseDeserialize, request, (error, response) => {
        if (error) return reject(new Error(`${error.message}. See the provider's log in ${paths.logs}.`));
        const { diagnostics } = response as { diagnostics: Diagnostic[] };
        resolve({ ...response, errors: errorsIn(diagnostics) } as Response<Name>);
      });
    });
  }

  /** Throws the provider's errors. */
  async call<Name extends keyof Calls>(name: Name, request: Calls[Name][0]): Promise<Calls[Name][1]> {
    const response = await this.attempt(name, request);
    if (response.errors.length > 0) throw new Error(response.errors.join("; "));
    return response;
  }
}
