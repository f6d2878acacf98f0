import assert from "node:assert/strict";
import { type Daemon, extendDaemon, presets } from "../../../components";
import { routerConfig } from "../../../components/eks/fargate/router-config";
import { deployOn, ecsBinds, podOf, taskOf } from "../daemon-targets/targets";

const HOSTS = ["ecsEc2", "kubernetes", "docker"] as const;
const ID = "0123456789ab".padEnd(64, "c");
const OTHER_ID = "f".repeat(64);

const fluentBit = extendDaemon(presets.fluentBit, {
  on: { docker: { skip: null, environment: { AWS_REGION: "eu-west-1" } } },
});

const byName = (list: any[]) => Object.fromEntries(list.map(({ name, value }) => [name, value]));

/** All of its files as one text, and its variables, as the target is given them. */
async function rendered(kind: (typeof HOSTS)[number], daemon: Daemon = fluentBit) {
  const run = await deployOn(kind, daemon);
  if (kind === "docker") {
    const { uploads, envs } = run.one("Container").inputs;
    const variables = Object.fromEntries(envs.map((line: string) => line.split("=")));
    return { run, variables, config: uploads.map(({ content }: any) => content).join("\n") as string };
  }
  if (kind === "ecsEc2") {
    const { "fluent-bit": own, "fluent-bit-files": writer } = taskOf(run).containers;
    return { run, variables: byName(own.environment), config: Object.values(byName(writer.environment)).join("\n") };
  }
  const files = run.all("ConfigMap").flatMap(({ inputs }) => Object.values(inputs.data));
  return { run, variables: byName(podOf(run).containers[0].env), config: files.join("\n") };
}

const valuesOf = (config: string, key: string) =>
  [...config.matchAll(new RegExp(`^ +${key} (.*)$`, "gim"))].map(([, value]) => value as string);

const filled = (text: string, variables: Record<string, string>) =>
  text.replace(/\$\{(\w+)\}/g, (_, name) => variables[name] ?? "");

function isExcluded(config: string, variables: Record<string, string>, path: string): boolean {
  return valuesOf(config, "Exclude_Path")
    .flatMap((list) => filled(list, variables).split(","))
    .some((glob) => new RegExp(`^${glob.replace(/[.*?]/g, (c) => ({ "*": ".*", "?": "." })[c] ?? "\\.")}$`).test(path));
}

describe("the Fluent Bit preset", () => {
  for (const kind of HOSTS) {
    it(`reads new files from their start on ${kind}, and keeps the offsets of the release`, async () => {
      const { config } = await rendered(kind);
      const names = kind === "kubernetes" ? ["kube"] : ["container", "ecs"];
      assert.deepEqual(
        [valuesOf(config, "Read_from_Head"), valuesOf(config, "DB")],
        [names.map(() => "On"), names.map((name) => `/var/fluent-bit/state/${name}.db`)],
      );
    });
  }

  it("retries in a Fargate task, as often as a daemon that extends it says", async () => {
    const limits = async (options: Record<string, string>) => {
      const daemon = extendDaemon(fluentBit, { on: { ecsFargate: { firelens: { options } } } });
      const { logConfiguration } = taskOf(await deployOn("ecsFargate", daemon)).containers.app;
      return Object.entries(logConfiguration.options).flatMap(([key, value]) => (/^retry/i.test(key) ? [value] : []));
    };
    assert.deepEqual(await limits({}), ["10"]);
    for (const key of ["Retry_Limit", "retry_limit", "RETRY_LIMIT"])
      assert.deepEqual(await limits({ [key]: "3" }), ["3"]);
  });

  it("retries in EKS's router, unless the configuration has no room for that", async () => {
    const routed = async (padding: number) => {
      const outputs = [{ Name: "es", Index: "x".repeat(padding) }];
      const run = await deployOn(
        "eksFargate",
        extendDaemon(fluentBit, { on: { eksFargate: { logRouter: { outputs } } } }),
      );
      return run.one("ConfigMap", "platform-aws-logging").inputs.data;
    };
    assert.deepEqual(valuesOf((await routed(1))["output.conf"], "Retry_Limit"), ["10"]);
    const full = routerConfig({ filters: [] }, { Name: "cloudwatch_logs", log_group_name: "x".repeat(5220) });
    assert.deepEqual(valuesOf(full["output.conf"] as string, "Retry_Limit"), []);
  });

  it("names streams after the Docker host", async () => {
    const { config, variables } = await rendered("docker");
    assert.equal(filled(valuesOf(config, "log_stream_prefix").join(), { ...variables, HOSTNAME: ID }), "edge.");
  });

  it("names streams after what identifies the ECS host", async () => {
    const { run, config, variables } = await rendered("ecsEc2");
    assert.deepEqual(valuesOf(config, "log_stream_prefix"), ["${NODE_NAME}."]);
    const task = taskOf(run);
    const binds = ecsBinds(task, task.containers["fluent-bit"]).map((bind) => bind.split(":") as [string, string]);
    const sources = [...config.matchAll(/^@SET NODE_NAME=file:\/\/(.*)$/gm)].map(([, path = ""]) =>
      binds.flatMap(([host, inside]) => (path.startsWith(inside) ? path.replace(inside, host) : [])).join(),
    );
    assert.deepEqual([variables.NODE_NAME, ...sources], ["host", "/etc/machine-id", "/var/lib/cloud/data/instance-id"]);
  });

  for (const kind of ["ecsEc2", "docker"] as const) {
    it(`leaves out its own log on ${kind}, and no other`, async () => {
      const { config } = await rendered(kind);
      const excludes = (HOSTNAME: string, id: string) =>
        isExcluded(config, { HOSTNAME }, `/var/lib/docker/containers/${id}/${id}-json.log`);
      assert.ok(excludes(ID.slice(0, 12), ID));
      for (const hostname of [ID.slice(0, 12), "ff", ""]) assert.ok(!excludes(hostname, OTHER_ID), hostname);
    });
  }

  it("writes no file that it would read on a Docker host's network", async () => {
    const { run } = await rendered("docker", extendDaemon(fluentBit, { on: { docker: { hostNetwork: true } } }));
    assert.equal(run.one("Container").inputs.logDriver, "local");
  });

  it("leaves out its own pod under any name, but not a pod that is named after it", async () => {
    const { run, config } = await rendered("kubernetes", extendDaemon(fluentBit, { name: "logs" }));
    const fields: Record<string, string> = { "metadata.name": "logs-x1", "metadata.namespace": "ops" };
    const variables = Object.fromEntries(
      podOf(run).containers[0].env.map(({ name, valueFrom }: any) => [name, fields[valueFrom?.fieldRef.fieldPath]]),
    );
    assert.deepEqual(
      ["logs-x1_ops_logs", "old-x0_ops_fluent-bit", "fluent-bit-viewer-1_apps_web"].map((file) =>
        isExcluded(config, variables, `/var/log/containers/${file}-${ID}.log`),
      ),
      [true, true, false],
    );
  });

  it("takes a pod's metadata whatever its size", async () => {
    const router = (await deployOn("eksFargate", fluentBit)).one("ConfigMap", "platform-aws-logging").inputs.data[
      "filters.conf"
    ];
    for (const config of [(await rendered("kubernetes")).config, router])
      assert.deepEqual(valuesOf(config, "Buffer_Size"), ["0"]);
  });
});
