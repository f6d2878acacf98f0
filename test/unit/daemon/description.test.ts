import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { coverageReport } from "../../../components/core/coverage-report";
import { bindFault, parseBind } from "../../../components/daemon/binds";
import { coveredRow, skippedRow } from "../../../components/daemon/coverage";
import { defineDaemon, defineDaemons, extendDaemon } from "../../../components/daemon/define";
import { placeDaemon } from "../../../components/daemon/placement";
import { fillReferences } from "../../../components/daemon/references";
import { deploy } from "../support/deploy";

const define = (rest: any = {}) => defineDaemon({ name: "agent", image: "agent:1", ...rest });
const place = (rest: any, kind: any = "ecsEc2", pool?: string): any =>
  placeDaemon(define(rest), { kind, name: "t", pool });
const gaps = (rest: any, kind?: any) =>
  place(rest, kind)
    .problems.map((p: any) => `${p.path}: ${p.message}`)
    .join("\n");

describe("defineDaemon", () => {
  it("returns a frozen copy", () => {
    const environment = { A: "1" };
    const daemon: any = define({ environment });
    environment.A = "2";
    assert.equal(daemon.environment.A, "1");
    assert.ok(Object.isFrozen(daemon) && Object.isFrozen(daemon.environment));
  });

  it("takes an image that only a pool gives", () => {
    assert.equal(
      place({ image: undefined, pools: { gpu: { image: "gpu:1" } } }, "ecsEc2", "gpu").settings.image,
      "gpu:1",
    );
  });

  for (const [rest, message] of [
    [{ name: "../etc" }, /name: "..\/etc" is not valid/],
    [{ image: undefined }, /image: is required/],
    [{ enviroment: {} }, /Did you mean "environment"/],
    [{ on: { fargate: {} } }, /on.fargate: is not a known field/],
    [{ on: { docker: { skip: " " } } }, /Give the reason/],
    [{ binds: ["data:/data"] }, /binds\[0\]: .*"data" is not an absolute path/],
    [{ binds: ["/a:/b:ro,rw"] }, /ro and rw contradict/],
    [{ binds: ["/a:/b:readonly"] }, /"readonly" is not a mode/],
    [{ files: { "etc/a": "x" } }, /files\["etc\/a"\]: is not a valid name/],
    [{ secrets: { A: {} } }, /Give arn, value or kubernetes/],
    [{ environment: { A: "{{longshore.clustr}}" } }, /environment.A: .* Did you mean "cluster"/],
    [{ binds: pulumi.output([]) }, /binds: is an Output/],
  ] as const) {
    it(`refuses ${message.source}`, () => assert.throws(() => define(rest), message));
  }

  it("never shows a value that may be secret", () => {
    for (const rest of [
      { secrets: { A: "hunter2" } },
      { environment: { A: 20260101 } },
      { environment: ["A=hunter2"] },
    ]) {
      assert.throws(
        () => define(rest),
        ({ message }) => /must be/.test(message) && !/hunter2|20260101/.test(message),
      );
    }
  });

  it("refuses two daemons of one name", () => {
    assert.throws(() => defineDaemons("Cluster", [define(), define()]), /daemons\[1\].name: "agent" is listed twice/);
  });
});

describe("a daemon's overrides", () => {
  it("merge as base, on, pool, the pool's on", () => {
    const layer = (value: string, ...keys: string[]) => ({
      environment: Object.fromEntries(keys.map((k) => [k, value])),
    });
    const { settings } = place(
      {
        ...layer("base", "A", "B", "C", "D"),
        on: { ecsEc2: layer("on", "B", "C", "D"), docker: layer("other", "A") },
        pools: { gpu: { ...layer("pool", "C", "D"), on: { ecsEc2: layer("both", "D") } } },
      },
      "ecsEc2",
      "gpu",
    );
    assert.deepEqual(settings.environment, { A: "base", B: "on", C: "pool", D: "both" });
  });

  it("replace commands, images and secrets, unset with null, and let false win", () => {
    const base = {
      image: { tar: "a.tar", tag: "a:1" },
      command: ["a"],
      privileged: true,
      cpu: 1,
      secrets: { S: { arn: "x" } },
    };
    const docker = {
      image: { tar: "b.tar" },
      command: ["b"],
      privileged: false,
      cpu: null,
      secrets: { S: { value: "y" } },
    };
    const { image, command, privileged, cpu, secrets } = place({ ...base, on: { docker } }, "docker").settings;
    assert.deepEqual({ image, command, privileged, cpu, secrets }, { ...docker, cpu: undefined });
  });

  it("keep binds in first-seen order with the last value", () => {
    const { settings } = place({ binds: ["/a:/x/", "/b"], on: { ecsEc2: { binds: ["/c", "/d:/x:ro,rshared"] } } });
    assert.deepEqual(settings.binds, [
      { hostPath: "/d", containerPath: "/x", readOnly: true, propagation: "rshared" },
      { hostPath: "/b", containerPath: "/b", readOnly: false },
      { hostPath: "/c", containerPath: "/c", readOnly: false },
    ]);
  });

  it("can bring a skipped daemon back on one pool", () => {
    const rest = { skip: "only on GPUs", pools: { gpu: { skip: null }, big: { cpu: 1 } } };
    const outcomes = ["gpu", "big", "constructor"].map((pool) => place(rest, "kubernetes", pool).outcome);
    assert.deepEqual(outcomes, ["run", "skip", "skip"]);
  });

  it("give health checks and capabilities one spelling", () => {
    const test = (command: any) => place({ healthCheck: { command } }).settings.healthCheck.command;
    assert.deepEqual(
      [test("a b"), test(["a", "b"]), test(["CMD", "a"])],
      [
        ["CMD-SHELL", "a b"],
        ["CMD", "a", "b"],
        ["CMD", "a"],
      ],
    );
    assert.deepEqual(place({ capabilities: { add: ["cap_net_admin", "NET_ADMIN"] } }).settings.capabilities.add, [
      "NET_ADMIN",
    ]);
  });

  it("are refused where they contradict each other", () => {
    assert.match(gaps({ memory: 64, on: { ecsEc2: { memoryReservation: 128 } } }), /128 MiB is above the limit of 64/);
    assert.match(gaps({ environment: { A: "1" }, secrets: { A: { arn: "x" } } }), /secrets.A: .* same name/);
    assert.match(gaps({ healthCheck: { retries: 1 } }), /healthCheck.command/);
    assert.match(gaps({ binds: ["/a"], files: { "/a": "" } }), /same path/);
    assert.match(gaps({ hostNetwork: true, ports: [{ containerPort: 1, hostPort: 2 }] }), /cannot map 2 to 1/);
    assert.match(gaps({ ports: [{ containerPort: 1 }, { containerPort: 1 }] }), /listed twice/);
  });

  it("extend a daemon and keep the nulls of its overrides", () => {
    const base = define({ binds: ["/a"], environment: { A: "1", B: "2" }, on: { docker: { binds: ["/b"] } } });
    const changes = { environment: { B: null }, on: { docker: { binds: ["/c"], environment: { A: null } } } };
    const extended = extendDaemon(base, changes);
    assert.deepEqual(extended.environment, { A: "1" });
    assert.deepEqual(extended.on, { docker: { binds: ["/b", "/c"], environment: { A: null } } });
    assert.throws(() => extendDaemon(base, { binds: "/a" } as any), /binds: is "\/a", but must be a list/);
  });
});

describe("a daemon on Fargate", () => {
  for (const kind of ["ecsFargate", "eksFargate"]) {
    it(`${kind}: runs as it is when it needs no host`, () => assert.equal(place({}, kind).outcome, "run"));

    for (const need of [
      { binds: ["/a"] },
      { privileged: true },
      { hostNetwork: true },
      { hostPid: true },
      { capabilities: { add: ["BPF"] } },
    ]) {
      it(`${kind}: needs a form or a skip for ${Object.keys(need)}`, () => {
        assert.match(gaps(need, kind), new RegExp(`on ${kind}:t, there is no host.* ${Object.keys(need)}.*Or skip it`));
        assert.deepEqual(place({ ...need, on: { [kind]: {} } }, kind).settings, place({}, kind).settings);
        assert.deepEqual(place({ ...need, on: { [kind]: { skip: "no" } } }, kind), { outcome: "skip", reason: "no" });
      });
    }

    it(`${kind}: refuses a host setting in its own form`, () => {
      assert.match(gaps({ on: { [kind]: { hostPid: true } } }, kind), new RegExp(`on.${kind}.hostPid: .* no host`));
    });
  }
});

describe("binds", () => {
  it("are refused or read into clean absolute paths, whatever the text", () => {
    const piece = fc.oneof(
      fc.constantFrom("/", "/a", "..", ".", ":", ",", "ro", "z", "rshared", "\0", " "),
      fc.string(),
    );
    const property = fc.property(
      fc.array(piece).map((pieces) => pieces.join("")),
      (bind) => {
        if (bindFault(bind) !== undefined) return;
        const { hostPath, containerPath } = parseBind(bind);
        for (const path of [hostPath, containerPath])
          assert.ok(path.startsWith("/") && !/\/\/|\0|\/\.\.(\/|$)/.test(path));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

describe("references", () => {
  it("are filled once, and other templates are left alone", () => {
    const text = "${HOST} {{.Name}} {{longshore.pool}} {{longshore.node}}";
    assert.equal(
      fillReferences(text, { pool: "{{longshore.node}} $&", node: "n" }),
      "${HOST} {{.Name}} {{longshore.node}} $& n",
    );
  });
});

describe("coverageReport", () => {
  const daemon = define({ pools: { gpus: { cpu: 1 }, batch: { skip: "licensed per host" } } });
  const [gpu, batch] = ["gpu", "batch"].map((pool) => ({ kind: "ecsEc2" as const, name: `apps/${pool}`, pool })) as [
    any,
    any,
  ];
  const coverage = [coveredRow(daemon, gpu, "daemon-service"), skippedRow(daemon, batch, "licensed per host")];
  const components = [
    { daemons: [daemon], targets: [gpu, batch], coverage },
    { daemons: [], targets: [{ kind: "docker" as const, name: "edge" }], coverage: [] },
  ];

  it("shows each target, the reasons, and overrides of pools that do not exist", async () => {
    const { result, warnings } = await deploy(() => coverageReport(components));
    const stray =
      'Daemon "agent" overrides the pool "gpus", which none of its clusters or hosts has. Did you mean "gpu"?';
    assert.deepEqual(result.split("\n"), [
      "TARGET             agent",
      "ecsEc2:apps/gpu    daemon-service",
      "ecsEc2:apps/batch  skipped",
      "docker:edge        -",
      "",
      "agent skips ecsEc2:apps/batch: licensed per host",
      "",
      stray,
    ]);
    assert.deepEqual(warnings, [stray]);
  });

  it("fails on them when strict", () => assert.throws(() => coverageReport(components, { strict: true }), /"gpus"/));

  it("refuses what has no coverage", () => assert.throws(() => coverageReport([{} as any]), /\[0\]: has no coverage/));
});
