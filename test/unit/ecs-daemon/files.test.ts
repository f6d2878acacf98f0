import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileWriter } from "../../../components/ecs/container/daemon";
import { cluster, containersOf, task } from "../ecs-cluster/support";
import { deploy, refusal } from "../support/deploy";

const withFiles = (files: object, more: object = {}) =>
  task(cluster({ daemons: [{ name: "agent", image: "a:1", files, ...more }] }));

describe("a daemon's files on ECS", () => {
  it("are written byte for byte, whatever their paths and texts hold", () => {
    const files = {
      "/conf/a b/$(echo x)'\".conf": "100%s \\n `echo x` $HOME é\n\n",
      "/conf/-n": "",
      ...Object.fromEntries(Array.from({ length: 11 }, (_, i) => [`/many/${i}`, `-${i}`])),
    };
    const { entryPoint, command, environment } = fileWriter("agent", files)!;
    const root = fs.mkdtempSync(join(tmpdir(), "longshore-files-"));
    try {
      const args = command.map((word) => (word.startsWith("/files/") ? root + word : word));
      const env = Object.fromEntries(environment.map(({ name, value }) => [name, value as string]));
      execFileSync(entryPoint[0]!, [...entryPoint.slice(1), ...args], { env: { PATH: process.env.PATH, ...env } });
      for (const [path, text] of Object.entries(files))
        assert.equal(fs.readFileSync(`${root}/files${path}`, "utf8"), text);
    } finally {
      fs.rmSync(root, { recursive: true });
    }
  });

  it("reach the daemon read-only, through one volume for each outermost directory, before it starts", async () => {
    const files = { "/etc/a/x": "1", "/etc/a/sub/y": "2", "/etc/ab/z": "3" };
    const deployment = await deploy(() => withFiles(files, { on: { ecsFargate: { filesImage: "mirror/busybox:1" } } }));
    const { agent, "agent-files": writer } = containersOf(deployment, "web");
    const mounts = ({ mountPoints }: any) =>
      mountPoints.map((m: any) => `${m.sourceVolume} ${m.containerPath} ${m.readOnly}`);
    assert.deepEqual(mounts(agent), ["agent-files-0 /etc/a true", "agent-files-1 /etc/ab true"]);
    assert.deepEqual(mounts(writer), ["agent-files-0 /files/etc/a false", "agent-files-1 /files/etc/ab false"]);
    assert.deepEqual(agent.dependsOn, [{ containerName: "agent-files", condition: "SUCCESS" }]);
    assert.deepEqual([writer.essential, writer.image], [false, "mirror/busybox:1"]);
    assert.deepEqual(
      deployment.one("TaskDefinition").inputs.volumes.map(({ name }: any) => name),
      ["agent-files-0", "agent-files-1"],
    );
  });

  for (const path of ["/a.conf", "/etc/a.conf", "/usr/local/bin/run"]) {
    it(`cannot be at ${path}, where a volume would hide the system`, async () => {
      assert.match(await refusal(() => withFiles({ [path]: "" })), /would hide the rest of .*a directory of its own/);
    });
  }

  it("cannot be where FireLens writes, or inside another file", async () => {
    const router = { collects: "logs", on: { ecsFargate: { firelens: {} } } };
    assert.match(
      await refusal(() => withFiles({ "/fluent-bit/etc/a.conf": "" }, router)),
      /hide the rest of \/fluent-bit\/etc/,
    );
    assert.match(
      await refusal(() => withFiles({ "/conf/a": "", "/conf/a/b": "" })),
      /another file has it as a directory/,
    );
  });
});
