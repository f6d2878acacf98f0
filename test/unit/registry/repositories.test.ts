import assert from "node:assert/strict";
import * as kubernetes from "@pulumi/kubernetes";
import { EcsCluster, EcsTask, EksCluster, ManagedDaemon, NodeContainer } from "../../../components";
import { network, WEB } from "../ecs-cluster/support";
import { aliasesOf, type Deployment, deploy } from "../support/deploy";

const [A, B] = [{ image: { tar: "a.tar" } }, { image: { tar: "b.tar" } }];
const agent = (settings: object, name = "agent"): any => ({ name, image: "agent:1", memory: 64, ...settings });
const pools = { general: { instanceTypes: ["m7i.large"] }, gpu: { instanceTypes: ["m7i.large"] } };
const cluster = (...daemons: any[]) => new EcsCluster("apps", { network, pools, daemons });

/** By the name of each repository, all that it answers to. */
function namesOf(run: Deployment): Record<string, string[]> {
  const entries = run.all("Repository").map((made) => [made.name, [...new Set([made.name, ...aliasesOf(made)])]]);
  const claimed = entries.flatMap(([, names]) => names);
  assert.equal(new Set(claimed).size, claimed.length, "the engine refuses two claims on one name");
  return Object.fromEntries(entries);
}

describe("the repository of a daemon's archive", () => {
  const onHosts = (kind: string) => [
    A,
    { on: { [kind]: A } },
    { pools: { gpu: A } },
    { pools: { gpu: { on: { [kind]: A } } } },
  ];
  const owners: Record<string, [make: (daemon: any) => unknown, places: object[]]> = {
    EcsCluster: [cluster, [...onHosts("ecsEc2"), { on: { ecsFargate: A } }]],
    EksCluster: [
      (daemon) => {
        const fargateProfiles = { jobs: { selectors: [{ namespace: "jobs" }] } };
        return new EksCluster("apps", { network, version: "1.36", pools, fargateProfiles, daemons: [daemon] });
      },
      [...onHosts("kubernetes"), { on: { eksFargate: A } }],
    ],
    ManagedDaemon: [(daemon) => new ManagedDaemon("agent", { daemon, cluster: cluster() }), onHosts("ecsEc2")],
    EcsTask: [
      (daemon) => new EcsTask("web", { cluster: cluster(), containers: [WEB], daemons: [daemon] }),
      [A, { on: { ecsFargate: A } }],
    ],
    NodeContainer: [
      (daemon) => {
        const provider = new kubernetes.Provider("other", { context: "other" });
        return new NodeContainer("agent", { daemon, clusters: [{ name: "other", provider, pools: { gpu: {} } }] });
      },
      onHosts("kubernetes"),
    ],
  };
  for (const [owner, [make, places]] of Object.entries(owners)) {
    it(`follows it between any two layers on ${owner}, and is never deleted`, async () => {
      const runs: Deployment[] = [];
      for (const place of places) runs.push(await deploy(() => make(agent(place))));
      const names = runs.map((run) => run.one("Repository").name);
      for (const run of runs) {
        const [own = []] = Object.values(namesOf(run));
        assert.deepEqual(
          names.filter((name) => !own.includes(name)),
          [],
        );
        assert.equal(run.one("Repository").request.getRetainondelete(), true);
      }
    });
  }

  it("is told from that of a second archive by the targets that it reaches", async () => {
    const names = namesOf(await deploy(() => cluster(agent({ ...A, pools: { gpu: { on: { ecsEc2: B } } } }))));
    assert.ok(names["apps-daemon-agent"]!.includes("apps-daemon-agent-ecsFargate"));
    assert.ok(names["apps-daemon-agent-gpu-ecsEc2"]!.includes("apps-daemon-agent-gpu"));
  });

  it("is not taken by a daemon whose name and pool spell the same", async () => {
    const names = namesOf(await deploy(() => cluster(agent(A), agent(B, "agent-gpu"))));
    assert.deepEqual(Object.keys(names).sort(), ["apps-daemon-agent", "apps-daemon-agent-gpu"]);
  });

  it("gets a free name if the stack has left one behind under its usual name", async () => {
    const nameBeside = async (names: string[]) => {
      const calls = { "aws:ecr/getRepositories:getRepositories": () => ({ names }) };
      return (await deploy(() => cluster(agent(A, "Agent")), { calls })).one("Repository").inputs.name;
    };
    const first = await nameBeside([]);
    assert.equal(await nameBeside([first, `${first}-2`]), `${first}-3`);
  });

  it("is deleted with its images if an override says so", async () => {
    const transform = { repository: { opts: { retainOnDelete: false } } };
    const run = await deploy(() => new EcsCluster("apps", { network, daemons: [agent(A)], transform }));
    const { request, inputs } = run.one("Repository");
    assert.deepEqual([request.getRetainondelete(), inputs.forceDelete], [false, true]);
  });
});
