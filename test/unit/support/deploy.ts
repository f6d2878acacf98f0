// Runs a program under Pulumi's mocks, in this process, and returns what it registered.

import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings";
import { withLocalStorage } from "@pulumi/pulumi/runtime/state";
import { mapLeaves } from "../../../components/base/merge";
import { readFacts } from "../../../components/core/facts";
import { answer, createdOutputs } from "./aws-answers";

export interface Registered {
  urn: string;
  type: string;
  name: string;
  /** With secrets unwrapped. In a preview, what is unknown is absent. */
  inputs: any;
  /** The top-level inputs that hold a secret. */
  secrets: string[];
  parent: string;
  provider: string;
  /** The URNs of all that it depends on. */
  dependencies: string[];
  ignoreChanges: string[];
  protect: boolean;
  /** The request itself, for the other options. */
  request: any;
}

export interface DeployOptions {
  /** Leaves the ids and outputs of new resources unknown. */
  preview?: boolean;
  region?: string;
  config?: Record<string, string>;
  /** Answers to invokes, by token. */
  calls?: Record<string, (args: any, region: string) => any>;
  /** Further outputs of new resources, by type. */
  outputs?: Record<string, (inputs: any, name: string) => any>;
}

export class Deployment<Result = any> {
  result!: Result;
  readonly resources: Registered[] = [];
  readonly warnings: string[] = [];
  readonly calls: { token: string; args: any; provider: string }[] = [];
  readonly errors: Error[] = [];

  /** `type` is a whole token or its end, such as `Vpc` or `ecs/service:Service`. */
  all(type: string): Registered[] {
    return this.resources.filter((resource) => `:${resource.type}`.endsWith(`:${type}`));
  }

  one(type: string, name?: string): Registered {
    const found = this.all(type).filter((resource) => name === undefined || resource.name === name);
    assert.equal(found.length, 1, `expected one ${type} ${name ?? ""} among ${this.all(type).map((r) => r.name)}`);
    return found[0]!;
  }
}

const SIGNATURE = pulumi.runtime.specialSigKey;

export function unwrapSecrets(value: any): any {
  if (Array.isArray(value)) return value.map(unwrapSecrets);
  if (value?.constructor !== Object) return value;
  if (value[SIGNATURE] === pulumi.runtime.specialSecretSig) return unwrapSecrets(value.value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrapSecrets(item)]));
}

function record(run: Deployment, request: any, urn: string) {
  const sent = request.getObject().toJavaScript();
  const known = mapLeaves(unwrapSecrets(sent), (leaf) => (leaf === pulumi.runtime.unknownValue ? undefined : leaf));
  run.resources.push({
    urn,
    type: request.getType(),
    name: request.getName(),
    inputs: known,
    secrets: Object.keys(sent).filter((key) => JSON.stringify(sent[key]).includes(pulumi.runtime.specialSecretSig)),
    parent: request.getParent(),
    provider: request.getProvider(),
    dependencies: request.getDependenciesList(),
    ignoreChanges: request.getIgnorechangesList(),
    protect: request.getProtect(),
    request,
  });
}

async function mock(run: Deployment, { preview = false, region = "us-east-1", calls, outputs, config }: DeployOptions) {
  const regionOf = (provider = "") =>
    run.resources.find((resource) => provider.startsWith(`${resource.urn}::`))?.inputs.region ?? region;
  const mocks: pulumi.runtime.Mocks = {
    newResource({ type, name, inputs, provider }) {
      const isProvider = type.startsWith("pulumi:providers:");
      if (preview && !isProvider) return { id: undefined, state: inputs };
      const plain = unwrapSecrets(inputs);
      const created = { ...createdOutputs(type, name, plain, regionOf(provider)), ...outputs?.[type]?.(plain, name) };
      return { id: `${name}-id`, state: { ...inputs, ...created } };
    },
    call({ token, inputs, provider = "" }) {
      run.calls.push({ token, args: inputs, provider });
      const result = calls?.[token]?.(inputs, regionOf(provider)) ?? answer(token, inputs, regionOf(provider));
      assert.ok(result, `no mock answers ${token}`);
      return result;
    },
  };
  await pulumi.runtime.setMocks(mocks, "project", "stack", preview);
  pulumi.runtime.setAllConfig(config ?? {});
  const monitor: any = pulumi.runtime.getMonitor();
  // The stock mock keeps only the last parent type, and the engine keeps them all.
  monitor.newUrn = (parent: string, type: string, name: string) => {
    const above = parent && !parent.includes("::pulumi:pulumi:Stack::") ? `${parent.split("::")[2]}$` : "";
    return `urn:pulumi:stack::project::${above}${type}::${name}`;
  };
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request: any, done: any) => {
    const urn = monitor.newUrn(request.getParent(), request.getType(), request.getName());
    if (run.resources.some((resource) => resource.urn === urn)) run.errors.push(new Error(`duplicate URN ${urn}`));
    if (request.getType() !== "pulumi:pulumi:Stack") record(run, request, urn);
    return register(request, done);
  };
}

async function quiet(run: Deployment) {
  for (let seen = -1; seen !== run.resources.length + run.calls.length; ) {
    seen = run.resources.length + run.calls.length;
    // After a failure, the resources that wait on the failed one never finish.
    let isWaiting = true;
    void waitForRPCs().then(() => (isWaiting = false));
    do await new Promise(setImmediate);
    while (isWaiting && run.errors.length === 0);
    await new Promise(setImmediate);
  }
}

/** Runs `program` to its end. Its errors, also those raised later by checks, are in `errors`. */
export async function attempt<Result>(program: () => Result | Promise<Result>, options: DeployOptions = {}) {
  const run = new Deployment<Awaited<Result>>();
  const fail = (error: any) => void (run.errors.includes(error) || run.errors.push(error));
  const listeners = process.listeners("unhandledRejection");
  const { warn } = console;
  const { stackTraceLimit } = Error;
  // Pulumi takes a stack trace for each promise, which doubles the time of a test. Set TRACE=1 to get them back.
  if (!process.env.TRACE) Error.stackTraceLimit = 0;
  process.removeAllListeners("unhandledRejection").on("unhandledRejection", fail);
  console.warn = (message) => run.warnings.push(String(message).replace(/^warning: (\[runtime\] )?/, ""));
  try {
    await withLocalStorage(async () => {
      await mock(run, options);
      const stack = pulumi.runtime.runInPulumiStack(async () => {
        try {
          run.result = await program();
        } catch (error) {
          fail(error);
        }
      });
      await stack;
      await quiet(run);
    });
  } finally {
    console.warn = warn;
    Error.stackTraceLimit = stackTraceLimit;
    process.removeListener("unhandledRejection", fail);
    for (const listener of listeners) process.on("unhandledRejection", listener);
  }
  return run;
}

/** Runs a program that must succeed. */
export async function deploy<Result>(program: () => Result | Promise<Result>, options: DeployOptions = {}) {
  const run = await attempt(program, options);
  if (run.errors[0]) throw run.errors[0];
  return run;
}

/** Previews a program that must be refused, and returns the message. */
export async function refusal(program: () => unknown, options: DeployOptions = {}): Promise<string> {
  const { errors } = await attempt(program, { preview: true, ...options });
  assert.ok(errors[0], "the program was accepted");
  // Pulumi prints any other error with a stack trace.
  if (!pulumi.RunError.isInstance(errors[0])) throw errors[0];
  return errors[0].message;
}

/** The value of an `Output` of a finished run. */
export function resolved<T>(value: pulumi.Input<T>): Promise<any> {
  return (pulumi.output(value) as any).promise();
}

/** The names in a resource's own aliases. */
export function aliasesOf({ request }: Registered): string[] {
  return request.getAliasesList().map((alias: any) => alias.getSpec().getName());
}

/** What a component told the policy pack. */
export const factsOf = ({ inputs }: { inputs: any }): any => readFacts(inputs);
