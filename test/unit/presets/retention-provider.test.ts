// The provider of `LogRetention`, against a CloudWatch Logs on loopback.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { UNKNOWN } from "../../../components/base/unknown";
import { providerFor } from "../../../components/provider";

const NAME = "/longshore/apps/hosts";

describe("the retention of a daemon's log groups", () => {
  let group: { retentionInDays?: number; creationTime?: number } | undefined;
  let denied: string[];
  let said: string[];
  let last: { inputs: any; state: any } | undefined;
  const { error } = console;

  const server = createServer(async (request, response) => {
    const action = String(request.headers["x-amz-target"]).split(".")[1] as string;
    const body: any = await json(request);
    const reply = (status: number, content: object) => void response.writeHead(status).end(JSON.stringify(content));
    if (denied.includes(action)) return reply(400, { __type: "AccessDeniedException", message: "not authorized" });
    const neighbour = { logGroupName: `${NAME}-2`, retentionInDays: 1 };
    if (action === "DescribeLogGroups")
      return reply(200, { logGroups: group ? [{ logGroupName: NAME, ...group }, neighbour] : [neighbour] });
    assert.match(action, /^(Put|Delete)RetentionPolicy$/);
    if (group === undefined) return reply(400, { __type: "ResourceNotFoundException" });
    group.retentionInDays = body.retentionInDays;
    reply(200, {});
  });

  before((done) => void server.listen(0, "127.0.0.1", done));
  after(() => void server.close().closeAllConnections());
  beforeEach(() => {
    [group, denied, said, last] = [{ retentionInDays: 30, creationTime: 0 }, [], [], undefined];
    console.error = (message) => said.push(message);
  });
  afterEach(() => {
    console.error = error;
  });

  async function preview(...asked: (string | object)[]) {
    const logs = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const groups = asked.map((it) => ({
      name: NAME,
      region: "us-east-1",
      ...(typeof it === "string" ? { retentionDays: it } : it),
    }));
    const aws = { accessKey: "dummy", secretKey: "dummy", endpoints: [{ logs }] };
    said = [];
    return (await providerFor("LogRetention").check(last?.inputs ?? {}, { groups, aws })).inputs as any;
  }

  /** Returns whether the engine would show a change. */
  async function up(...asked: (string | object)[]) {
    const provider = providerFor("LogRetention");
    const inputs = await preview(...asked);
    const changes = !last || (await provider.diff("id", last.state, inputs)).changes;
    const made = changes && (await (last ? provider.update("id", last.state, inputs) : provider.create(inputs)));
    last = { inputs, state: made ? made.outs : last?.state };
    return changes;
  }

  it("reaches a group that exists, once", async () => {
    for (const [days, kept] of [
      ["90", 90],
      ["30", 30],
      ["0", undefined],
      ["30", 30],
      ["7", 7],
    ] as const) {
      assert.deepEqual([await up(days), group?.retentionInDays, await up(days)], [true, kept, false]);
    }
  });

  it("says in the preview which group will lose events", async () => {
    await preview("7");
    assert.deepEqual(said, [
      `warning: The log group ${NAME} keeps events for 30 days, and will lose those older than 7 days.`,
    ]);
    assert.equal(group?.retentionInDays, 30);
    await preview("90");
    assert.deepEqual(said, []);
  });

  it("leaves a missing group to the agent, and corrects it if an old agent makes it", async () => {
    group = undefined;
    assert.deepEqual([await up("90"), await up("90"), said], [true, false, []]);
    group = { retentionInDays: 30 };
    assert.deepEqual([await up("90"), group.retentionInDays], [true, 90]);
  });

  it("does not shorten to the default what someone else has lengthened", async () => {
    for (const retentionInDays of [365, undefined]) {
      group = { retentionInDays, creationTime: 0 };
      await up("30");
      assert.equal(group.retentionInDays, retentionInDays);
      assert.match(said.join(), /the default of 30 does not shorten/);
    }
    group = { creationTime: Date.now() };
    await up("30");
    assert.equal(group.retentionInDays, 30);
  });

  it("keeps the longest that pools ask for", async () => {
    await up("7", "90", "14");
    assert.deepEqual([group?.retentionInDays, said], [90, []]);
  });

  it("warns where it may not set the retention, and tries again until it may", async () => {
    denied = ["PutRetentionPolicy"];
    await up("90");
    assert.match(said.join(), /not authorized. Allow the deployment logs:PutRetentionPolicy, or run: aws logs put-/);
    denied = [];
    assert.deepEqual([await up("90"), group?.retentionInDays], [true, 90]);
  });

  it("needs no permission for the default, and none to look for a change", async () => {
    denied = ["DescribeLogGroups", "PutRetentionPolicy"];
    assert.deepEqual([await up("30"), said, await up("30")], [true, [], false]);
    denied = ["DescribeLogGroups"];
    assert.deepEqual([await up("90"), group?.retentionInDays, await up("90")], [true, 90, false]);
  });

  it("changes nothing for a value that CloudWatch refuses, or in another role's account", async () => {
    await up("45");
    assert.match(said.join(), /is "45", which CloudWatch refuses/);
    await up({ retentionDays: "7", roleArn: "arn:aws:iam::1:role/logs" });
    assert.match(said.join(), /writes it as the role arn:aws:iam::1:role\/logs/);
    assert.equal(group?.retentionInDays, 30);
  });

  it("previews a group whose name is not known yet", async () => {
    const { groups } = await preview({ name: UNKNOWN, retentionDays: "7" });
    assert.deepEqual([groups, said], [[{ name: UNKNOWN, region: "us-east-1", retentionDays: "7" }], []]);
  });
});
