import assert from "node:assert/strict";
import { cleanEnvironment, shellExports } from "../../../sandbox/environment";
import { checkPrerequisites } from "../../../sandbox/install/prerequisites";
import { paths } from "../../../sandbox/paths";
import { confineAws, confineDocker } from "../../../sandbox/plugins/confine";
import { connect } from "../../../sandbox/plugins/kubernetes/connection";
import type { Settings } from "../../../sandbox/settings";

const settings = { ports: { moto: 20001 } } as Settings;
const emulator = "http://127.0.0.1:20001";
const users = {
  AWS_PROFILE: "users-own",
  AWS_SESSION_TOKEN: "users-own",
  AWS_ENDPOINT_URL_ECS: "users-own",
  DOCKER_CONTEXT: "users-own",
  KUBECONFIG: "users-own",
  PULUMI_ACCESS_TOKEN: "users-own",
  SSH_AUTH_SOCK: "users-own",
  HOME: "users-own",
  NODE_V8_COVERAGE: "coverage",
};

describe("the sandbox's environment", () => {
  it("gives children nothing of the user's but the coverage folder", () => {
    const env = cleanEnvironment(settings, users);
    assert.doesNotMatch(JSON.stringify(env), /users-own/);
    assert.equal(env.NODE_V8_COVERAGE, "coverage");
  });

  it("unsets a shell's own accounts, and leaves its home and SSH agent", () => {
    const script = shellExports(settings, users);
    const unset = script.match(/(?<=^unset ).*/gm);
    assert.deepEqual(unset, [
      "AWS_PROFILE",
      "AWS_SESSION_TOKEN",
      "AWS_ENDPOINT_URL_ECS",
      "DOCKER_CONTEXT",
      "PULUMI_ACCESS_TOKEN",
    ]);
    assert.match(script, /^export KUBECONFIG='.*\.sandbox/m);
    assert.doesNotMatch(script, /export (HOME|SSH_AUTH_SOCK)=/);
  });
});

describe("the sandbox's provider settings", () => {
  it("drop a program's AWS credentials and proxies", () => {
    const given = {
      region: "eu-west-1",
      profile: "users-own",
      secretKey: "users-own",
      httpsProxy: "users-own",
      noProxy: "users-own",
    };
    const config = confineAws(given, emulator);
    assert.doesNotMatch(JSON.stringify(config), /users-own/);
    assert.equal(config.region, "eu-west-1");
  });

  it("allow AWS endpoints on loopback only", () => {
    const endpoints = [{ ecs: "http://localhost:20002" }];
    assert.deepEqual(confineAws({ endpoints }, emulator).endpoints, endpoints);
    for (const ecs of [
      "https://ecs.invalid",
      "http://127.0.0.1.invalid",
      "http://127.0.0.1@host.invalid",
      "ecs.invalid",
    ]) {
      assert.throws(() => confineAws({ endpoints: [{ ecs }] }, emulator), /only loopback.*endpoint for ecs/);
    }
  });

  it("allow only the sandbox's Docker engine", () => {
    assert.throws(() => confineDocker({}, users), /would use the context "users-own"/);
    assert.equal(confineDocker({ context: "" }, users).context, "");
    assert.equal(confineDocker({}).host, `unix://${paths.dockerSocket}`);
    for (const host of ["tcp://127.0.0.1:20003", "ssh://me@127.0.0.1:20004", "ssh://longshore-sandbox"]) {
      assert.equal(confineDocker({ host }).host, host);
    }
    for (const host of [
      "tcp://edge.invalid:2376",
      "ssh://ops@edge.invalid",
      "unix:///tmp/../nonexistent/engine.sock",
    ]) {
      assert.throws(() => confineDocker({ host }), /The sandbox reaches only/);
    }
  });

  it("refuse a Kubernetes cluster elsewhere before running its credential plugin", async () => {
    const kubeconfig = JSON.stringify({
      "current-context": "prod",
      contexts: [{ name: "prod", context: { cluster: "prod", user: "prod" } }],
      clusters: [{ name: "prod", cluster: { server: "https://cluster.invalid" } }],
      users: [{ name: "prod", user: { exec: { command: "false" } } }],
    });
    await assert.rejects(connect(kubeconfig), /only loopback.*cluster\.invalid/);
  });
});

describe("the sandbox's prerequisites", () => {
  const linux = { platform: "linux", arch: "x64", isRoot: true };

  it("name an unsupported platform", () => {
    const machine = { ...linux, platform: "darwin", arch: "arm64", has: () => true };
    assert.throws(() => checkPrerequisites(true, machine), /Linux x86-64 only, and this is darwin arm64/);
  });

  it("list all that is missing in one message", () => {
    const machine = { ...linux, has: (program: string) => ["flock", "mount"].includes(program) };
    assert.throws(() => checkPrerequisites(true, machine), /- micromamba, mamba or conda.*\n- apt-get.*\n- unshare \(/);
  });

  it("need no installer once everything is installed", () => {
    const machine = { ...linux, isRoot: false, has: (program: string) => program === "flock" };
    assert.doesNotThrow(() => checkPrerequisites(false, machine));
  });
});
