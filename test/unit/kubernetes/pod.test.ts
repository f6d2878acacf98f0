import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { placeholderOf, podText } from "../../../components/kubernetes/pod/text";
import { deploy } from "../support/deploy";
import { containerOf, daemonSets, decoded, deployNodes, nodeProgram, onNodes, placesOf, podOf } from "./support";

describe("NodeContainer's pods", () => {
  it("have a node agent's defaults", async () => {
    const { metadata, spec } = daemonSets(
      await deployNodes({ labels: { "example.com/team": "ops", tier: "node" } }),
    ).all;
    assert.deepEqual(metadata.labels, {
      "example.com/team": "ops",
      tier: "node",
      "longshore/is-longshore": "true",
      "longshore/provisioner": "kubernetes",
      "longshore/is-node-container": "true",
      "longshore/node-container-name": "agent",
      "longshore/node-container-pool": "",
      "longshore/node-container-home": "default",
    });
    assert.deepEqual(spec.template.metadata, { labels: metadata.labels });
    assert.deepEqual(spec.updateStrategy, { type: "RollingUpdate", rollingUpdate: { maxUnavailable: "20%" } });
    const { affinity, ...pod } = spec.template.spec;
    assert.deepEqual(pod, {
      containers: [{ name: "agent", image: "agent:1" }],
      tolerations: [{ operator: "Exists" }],
      serviceAccountName: "node-container-agent",
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      dnsPolicy: "ClusterFirst",
      restartPolicy: "Always",
    });
  });

  it("take every setting of a daemon", async () => {
    const run = await deployNodes({
      name: "agent",
      entryPoint: ["/agent"],
      command: ["run"],
      workingDirectory: "/work",
      user: "1000:root",
      tty: true,
      ports: [{ containerPort: 8125, hostPort: 8125, protocol: "udp", name: "statsd" }],
      privileged: true,
      capabilities: { add: ["cap_net_admin"], drop: ["ALL"] },
      hostNetwork: true,
      hostPid: true,
      readOnlyRootFilesystem: true,
      healthCheck: { command: "test -f /well", interval: 10, startPeriod: 60 },
      cpu: 2048,
      memory: 1024,
      memoryReservation: 100,
      stopTimeout: 0,
      ...onNodes({ priorityClassName: "system-node-critical", runtimeClassName: "nvidia", minReadySeconds: 5 }),
    });
    const exec = { command: ["/bin/sh", "-c", "test -f /well"] };
    const probe = { exec, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 };
    assert.deepEqual(containerOf(run), {
      name: "agent",
      image: "agent:1",
      command: ["/agent"],
      args: ["run"],
      workingDir: "/work",
      tty: true,
      ports: [{ containerPort: 8125, hostPort: 8125, protocol: "UDP", name: "statsd" }],
      resources: { requests: { cpu: "2", memory: "100Mi" }, limits: { memory: "1Gi" } },
      securityContext: {
        privileged: true,
        readOnlyRootFilesystem: true,
        capabilities: { add: ["NET_ADMIN"], drop: ["ALL"] },
        runAsUser: 1000,
        runAsGroup: 0,
      },
      livenessProbe: { ...probe, initialDelaySeconds: 60 },
      readinessProbe: probe,
    });
    const pod = podOf(run);
    assert.deepEqual(
      [pod.hostNetwork, pod.hostPID, pod.dnsPolicy, pod.terminationGracePeriodSeconds],
      [true, true, "ClusterFirstWithHostNet", 0],
    );
    assert.deepEqual([pod.priorityClassName, pod.runtimeClassName], ["system-node-critical", "nvidia"]);
    assert.equal(daemonSets(run).all.spec.minReadySeconds, 5);
  });

  it("mount binds with their modes and propagation", async () => {
    const daemon = { privileged: true, binds: ["/a", "/b:/c:ro,z", "/d:/d:rshared", "/e:/e:ro,slave"] };
    const waivers = [{ rule: "kubernetes-bind-relabel", reason: "SELinux is off" }];
    const run = await deploy(nodeProgram(daemon, {}, { waivers }));
    assert.deepEqual(containerOf(run).volumeMounts, [
      { name: "volume-0", mountPath: "/a" },
      { name: "volume-1", mountPath: "/c", readOnly: true },
      { name: "volume-2", mountPath: "/d", mountPropagation: "Bidirectional" },
      { name: "volume-3", mountPath: "/e", readOnly: true, mountPropagation: "HostToContainer" },
    ]);
    assert.deepEqual(podOf(run).volumes[1], { name: "volume-1", hostPath: { path: "/b" } });
  });

  it("get any text as it was written, around the node's name", () => {
    // As the kubelet expands: `$$` is one `$`, and `$(NAME)` is the variable, here of any name.
    const expand = (text: string) =>
      text.replace(/\$(\$|\(([^)]*)\))/g, (_, next, name) => (next === "$" ? "$" : `<${name}>`));
    const pieces = fc.array(fc.constantFrom("$", "$$", "(", ")", "$(HOME)", "{", "x", " ", "NODE"));
    fc.assert(
      fc.property(pieces, (parts) => {
        const text = parts.join("");
        const given = podText(text.replaceAll("NODE", placeholderOf("node")), {}) as string;
        assert.equal(expand(given), text.replaceAll("NODE", "<LONGSHORE_NODE>"));
      }),
      { seed: 19, numRuns: 500 },
    );
  });

  it("get variables from values, references, secrets and the downward API", async () => {
    const run = await deployNodes(
      () => ({
        environment: {
          LATE: pulumi.output("$(x) {{longshore.node}}"),
          NODE: "{{longshore.node}}",
          PLACE: "{{longshore.cluster}}/{{longshore.region}}",
        },
        secrets: { OWN: { value: "v" }, THEIRS: { value: "unused", kubernetes: { name: "vault", key: "k" } } },
        healthCheck: { command: "test $(pidof agent)" },
        ...onNodes({
          environmentFrom: { APP: "metadata.labels['app']", CPU: { resourceFieldRef: { resource: "limits.cpu" } } },
        }),
      }),
      () => ({ clusterName: pulumi.output("prod-1a2b"), region: "eu-west-1" }),
    );
    const field = (fieldPath: string) => ({ fieldRef: { fieldPath } });
    assert.deepEqual(containerOf(run).env, [
      { name: "LONGSHORE_NODE", valueFrom: field("spec.nodeName") },
      { name: "APP", valueFrom: field("metadata.labels['app']") },
      { name: "CPU", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } },
      { name: "OWN", valueFrom: { secretKeyRef: { name: "node-container-agent-all", key: "OWN" } } },
      { name: "THEIRS", valueFrom: { secretKeyRef: { name: "vault", key: "k" } } },
      { name: "LATE", value: "$$(x) $(LONGSHORE_NODE)" },
      { name: "NODE", valueFrom: field("spec.nodeName") },
      { name: "PLACE", value: "prod-1a2b/eu-west-1" },
    ]);
    assert.equal(containerOf(run).livenessProbe.exec.command[2], "test $$(pidof agent)");
    assert.deepEqual(Object.keys(run.one("Secret").inputs.data), ["OWN"]);
    const expanding = await deployNodes({ command: ["$(IP)"], ...onNodes({ expandVariables: true }) });
    assert.deepEqual(containerOf(expanding).args, ["$(IP)"]);
  });

  it("read each file from its own key, and an Output from the Secret", async () => {
    const run = await deployNodes(() => ({ files: { "/a/x y": "1", "/b/x y": "2", "/tls.key": pulumi.secret("3") } }));
    const read = ({ name, subPath }: any) => {
      const { configMap } = podOf(run).volumes.find((it: any) => it.name === name);
      assert.match(subPath, /^[\w.-]+$/);
      return configMap ? run.one("ConfigMap").inputs.data[subPath] : decoded(run.one("Secret").inputs.data[subPath]);
    };
    const seen = containerOf(run).volumeMounts.map((mount: any) => [mount.mountPath, read(mount)]);
    assert.deepEqual(Object.fromEntries(seen), { "/a/x y": "1", "/b/x y": "2", "/tls.key": "3" });
    assert.deepEqual([run.one("ConfigMap").secrets, run.one("Secret").secrets], [[], ["data"]]);
  });

  it("roll when a file or a secret changes, and show no usable hash of a secret", async () => {
    const deployed = async (file: string, value: string, cluster = {}) => {
      const run = await deployNodes({ files: { "/a": file }, secrets: { KEY: { value } } }, cluster);
      const { inputs, secrets, request } = run.one("DaemonSet");
      assert.deepEqual(secrets, ["spec"]);
      // A spec that depended on the Secret would be replaced along with it.
      assert.deepEqual(request.getPropertydependenciesMap().get("spec").getUrnsList(), []);
      return Object.values<string>(inputs.spec.template.metadata.annotations);
    };
    const [files, secret] = await deployed("1", "pin");
    const changed = async (...args: Parameters<typeof deployed>) =>
      (await deployed(...args)).map((sum, index) => sum !== [files, secret][index]);
    assert.deepEqual(await changed("2", "pin"), [true, false]);
    assert.deepEqual(await changed("1", "new"), [false, true]);
    assert.deepEqual(await changed("1", "pin", { namespace: "other" }), [false, true]);
    assert.ok(!createHash("sha256").update('{"KEY":"pin"}').digest("hex").startsWith(secret!));
  });

  it("get a pull secret only for a registry that they pull from", async () => {
    const login = { username: "robot", password: "pw" };
    const registries = { "Registry.example.com:5000": login, "index.docker.io": login, "other.example.com": login };
    const daemon = {
      image: "registry.example.com:5000/agent:1",
      ...onNodes({ imagePullSecrets: ["own"] }),
      pools: { hub: { image: "other.example.com:1" }, open: { image: "public.ecr.aws/agent:1" } },
    };
    const run = await deployNodes(daemon, { registries });
    const name = "node-container-agent-all-registry-registry.example.com-5000";
    assert.deepEqual(podOf(run).imagePullSecrets, [{ name }, { name: "own" }]);
    assert.deepEqual(podOf(run, "pool-open").imagePullSecrets, [{ name: "own" }]);
    assert.deepEqual(placesOf(run, "Secret"), [
      `default/${name}`,
      "default/node-container-agent-pool-hub-registry-index.docker.io",
    ]);
    const { inputs, secrets } = run.one("Secret", `agent-prod/default/${name}`);
    assert.deepEqual([inputs.type, secrets], ["kubernetes.io/dockerconfigjson", ["data"]]);
    assert.deepEqual(JSON.parse(decoded(inputs.data[".dockerconfigjson"])), {
      auths: { "Registry.example.com:5000": { ...login, auth: btoa("robot:pw") } },
    });
  });

  it("pull an archive from where the cluster publishes it, once for all pools that inherit it", async () => {
    const daemon = { image: { tar: "agent.tar" }, pools: { a: { cpu: 1 }, b: { image: { tar: "b.tar" } } } };
    const asked: string[] = [];
    const publishImage = ({ name, image }: any) => {
      asked.push(name);
      return `mirror.example.com/${image.tar}`;
    };
    const run = await deployNodes(daemon, { publishImage });
    assert.deepEqual(asked.sort(), ["agent-prod-image", "agent-prod-pool-b-image"]);
    assert.deepEqual(
      ["all", "pool-a", "pool-b"].map((which) => containerOf(run, which).image.split("/")[1]),
      ["agent.tar", "agent.tar", "b.tar"],
    );
  });

  it("pull an archive from a new ECR repository by default, with no login", async () => {
    const reference = `example.com/agent@sha256:${"0".repeat(64)}`;
    const outputs = { "pulumi-nodejs:dynamic/longshore:RegistryTar": () => ({ reference }) };
    const registries = { "example.com": { username: "robot", password: "pw" } };
    const run = await deployNodes({ image: { tar: "agent.tar" } }, { registries }, { outputs });
    assert.deepEqual([containerOf(run).image, podOf(run).imagePullSecrets], [reference, undefined]);
    assert.equal(run.one("Repository").name, "agent-prod-image");
  });

  it("run as one account, unless a pool has other permissions", async () => {
    const requests: any[] = [];
    const bindIdentity = ({ name, parent, ...request }: any) => {
      requests.push(request);
      const role = new aws.iam.Role(name, { assumeRolePolicy: "{}" }, { parent });
      return { roleArn: `arn:${request.serviceAccount}`, annotations: { irsa: "yes" }, dependsOn: [role] };
    };
    const statements = (resource: string) => [{ actions: ["s3:GetObject"], resources: [pulumi.output(resource)] }];
    const daemon = () => ({
      statements: statements("logs"),
      ...onNodes({ serviceAccount: { clusterRoles: ["system:monitoring"] } }),
      pools: { same: { cpu: 1 }, more: { statements: statements("all") } },
    });
    const run = await deployNodes(daemon, { bindIdentity });
    const [shared, own] = ["node-container-agent", "node-container-agent-pool-more"];
    assert.deepEqual(
      ["all", "pool-same", "pool-more"].map((which) => podOf(run, which).serviceAccountName),
      [shared, shared, own],
    );
    assert.deepEqual(
      requests.map((it) => `${it.namespace}/${it.serviceAccount}`).sort(),
      placesOf(run, "ServiceAccount"),
    );
    assert.ok(run.all("ServiceAccount").every((it) => it.inputs.metadata.annotations.irsa === "yes"));
    assert.ok(run.all("DaemonSet").every((it) => it.dependencies.some((urn) => urn.includes("iam/role:Role"))));
    assert.deepEqual(daemonSets(run).all.spec.template.metadata.annotations, { "longshore/role-arn": `arn:${shared}` });
    const bound = run
      .all("ClusterRoleBinding")
      .map(({ inputs }) => `${inputs.subjects[0].name} ${inputs.roleRef.name}`);
    assert.deepEqual(bound.sort(), [`${shared} system:monitoring`, `${own} system:monitoring`]);
    assert.equal(podOf(run).automountServiceAccountToken, true);
  });

  it("can run as an existing account, and grant it rules", async () => {
    const namespaceRules = [{ resources: ["leases"], apiGroups: ["coordination.k8s.io"], verbs: ["get"] }];
    const run = await deployNodes(onNodes({ serviceAccount: { name: "theirs", create: false, namespaceRules } }));
    assert.deepEqual([run.all("ServiceAccount"), podOf(run).serviceAccountName], [[], "theirs"]);
    assert.deepEqual(run.one("Role").inputs.rules, namespaceRules);
    assert.equal(run.one("RoleBinding").inputs.subjects[0].name, "theirs");
  });

  it("take overrides of the container and of each DaemonSet", async () => {
    const transform = {
      container: { args: { stdin: true } },
      daemonSet: { args: { spec: { template: { spec: { hostIPC: true } } } }, opts: { protect: true } },
    };
    const run = await deploy(nodeProgram({ pools: { gpu: { cpu: 1 } } }, {}, { transform }));
    for (const which of ["all", "pool-gpu"]) {
      assert.deepEqual([containerOf(run, which).stdin, podOf(run, which).hostIPC], [true, true]);
    }
    assert.ok(run.all("DaemonSet").every((it) => it.protect));
  });

  it("hide only an unknown value itself in a first preview", async () => {
    const daemon = () => ({ image: new aws.ecr.Repository("new").repositoryUrl, privileged: true });
    const { image, securityContext } = containerOf(await deployNodes(daemon, {}, { preview: true }));
    assert.deepEqual([image, securityContext], [undefined, { privileged: true }]);
  });
});
