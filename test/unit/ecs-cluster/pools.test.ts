import assert from "node:assert/strict";
import { hardwareOf } from "../../../components/core/pools/hardware";
import { imageParameter } from "../../../components/ecs/cluster/image";
import { attempt, deploy, refusal } from "../support/deploy";
import { withPool } from "./support";

const AL2023 = "/aws/service/ecs/optimized-ami/amazon-linux-2023";

describe("a pool of an EcsCluster", () => {
  it("is private, encrypted, on IMDSv2 and scaled by ECS by default", async () => {
    const deployment = await deploy(() => withPool({}));
    const template = deployment.one("LaunchTemplate").inputs;
    assert.deepEqual(template.metadataOptions, {
      httpEndpoint: "enabled",
      httpTokens: "required",
      httpPutResponseHopLimit: 1,
    });
    assert.deepEqual(template.blockDeviceMappings, [
      {
        deviceName: "/dev/xvda",
        ebs: { volumeSize: 50, volumeType: "gp3", encrypted: "true", deleteOnTermination: "true" },
      },
    ]);
    assert.deepEqual(deployment.all("SecurityGroupIngressRule"), []);
    const { inputs: group } = deployment.one("Group");
    assert.deepEqual([group.minSize, group.maxSize, group.vpcZoneIdentifiers], [1, 2, ["subnet-a", "subnet-b"]]);
    assert.equal(group.mixedInstancesPolicy.instancesDistribution.onDemandPercentageAboveBaseCapacity, 100);
    const { autoScalingGroupArn, ...managed } = deployment.one("CapacityProvider").inputs.autoScalingGroupProvider;
    assert.deepEqual(managed, {
      managedScaling: { status: "ENABLED", targetCapacity: 100 },
      managedTerminationProtection: "ENABLED",
      managedDraining: "ENABLED",
    });
    assert.equal(group.protectFromScaleIn, true);
    assert.ok(deployment.one("ClusterCapacityProviders").inputs.capacityProviders.includes("apps-general-0a1b2c3"));
  });

  it("leaves the desired size to the scaler, and rolls hosts only when asked", async () => {
    const group = (await deploy(() => withPool({}))).one("Group");
    assert.deepEqual(
      [group.inputs.desiredCapacity, group.ignoreChanges],
      [undefined, ["desiredCapacity", "namePrefix"]],
    );
    assert.equal(group.inputs.instanceRefresh, undefined);
    const { inputs } = (await deploy(() => withPool({ rollHosts: true }))).one("Group");
    assert.equal(inputs.instanceRefresh.preferences.scaleInProtectedInstances, "Refresh");
    assert.equal(inputs.mixedInstancesPolicy.launchTemplate.launchTemplateSpecification.version, "1");
  });

  it("spreads Spot over its types, above a base on demand", async () => {
    const instanceTypes = ["m7g.large", "c7g.large"];
    const { inputs } = (await deploy(() => withPool({ instanceTypes, spot: true, onDemandBase: 1 }))).one("Group");
    const { launchTemplate, instancesDistribution: shares } = inputs.mixedInstancesPolicy;
    assert.deepEqual(
      launchTemplate.overrides.map((each: any) => each.instanceType),
      instanceTypes,
    );
    assert.deepEqual(
      [shares.onDemandBaseCapacity, shares.onDemandPercentageAboveBaseCapacity, inputs.capacityRebalance],
      [1, 0, true],
    );
  });

  it("takes an AMI, subnets, groups, a disk size and metadata access of the user's", async () => {
    const pool = { ami: "ami-own", os: "bottlerocket", diskSize: 100, subnetIds: ["s"], securityGroupIds: ["sg-1"] };
    const deployment = await deploy(() => withPool({ ...pool, containerMetadataAccess: true, targetCapacity: 80 }));
    const { inputs } = deployment.one("LaunchTemplate");
    assert.deepEqual([inputs.imageId, inputs.vpcSecurityGroupIds], ["ami-own", ["apps-general-id", "sg-1"]]);
    assert.deepEqual(
      inputs.blockDeviceMappings.map(({ deviceName, ebs }: any) => [deviceName, ebs.volumeSize, ebs.encrypted]),
      [
        ["/dev/xvda", undefined, "true"],
        ["/dev/xvdb", 100, "true"],
      ],
    );
    assert.equal(inputs.metadataOptions.httpPutResponseHopLimit, 2);
    assert.deepEqual(deployment.one("Group").inputs.vpcZoneIdentifiers, ["s"]);
    assert.equal(deployment.one("CapacityProvider").inputs.autoScalingGroupProvider.managedScaling.targetCapacity, 80);
    assert.ok(!deployment.calls.some(({ token }) => token.includes("getParameter")));
  });

  for (const [os, type, parameter] of [
    ["al2023", "m7i.large", `${AL2023}/recommended/image_id`],
    ["al2023", "m7g.large", `${AL2023}/arm64/recommended/image_id`],
    ["al2023", "g5.xlarge", `${AL2023}/gpu/recommended/image_id`],
    ["bottlerocket", "m7g.large", "/aws/service/bottlerocket/aws-ecs-2/arm64/latest/image_id"],
    ["bottlerocket", "g5g.xlarge", "/aws/service/bottlerocket/aws-ecs-2-nvidia/arm64/latest/image_id"],
  ]) {
    it(`chooses the ${os} image for ${type}`, async () => {
      const template = (await deploy(() => withPool({ os, instanceTypes: [type] }))).one("LaunchTemplate");
      assert.deepEqual([template.inputs.imageId, template.secrets], [`ami-of:${parameter}`, []]);
    });
  }

  it("chooses the Neuron image for Inferentia, and no NVIDIA image for an AMD GPU", () => {
    const kind = (more: object) => hardwareOf({ supportedArchitectures: ["x86_64"], ...more } as any);
    assert.equal(
      imageParameter("al2023", kind({ instanceType: "inf2.xlarge" })),
      `${AL2023}/neuron/recommended/image_id`,
    );
    assert.equal(
      kind({ instanceType: "g4ad.xlarge", gpuses: [{ manufacturer: "AMD", count: 1 }] }).accelerator,
      "none",
    );
  });

  it("previews under a provider that is not configured yet", async () => {
    const calls = { "aws:ec2/getInstanceType:getInstanceType": () => ({}) };
    assert.equal((await deploy(() => withPool({}), { preview: true, calls })).all("Group").length, 1);
  });

  it("makes a rule for each source, named for what it allows", async () => {
    const ingress = [
      { port: 8000, toPort: 8010, cidrs: ["10.0.0.0/8", "fd00::/8"] },
      { port: 53, protocol: "udp", securityGroups: { dns: "sg-dns" } },
      { protocol: "icmp", cidrs: ["::/0"] },
      { protocol: "all", self: true },
    ];
    const rules = (await deploy(() => withPool({ ingress }))).all("SecurityGroupIngressRule");
    assert.deepEqual(
      Object.fromEntries(rules.map(({ name, inputs: { securityGroupId, ...rule } }) => [name.slice(13), rule])),
      {
        "tcp-8000-8010-10.0.0.0/8": { ipProtocol: "tcp", fromPort: 8000, toPort: 8010, cidrIpv4: "10.0.0.0/8" },
        "tcp-8000-8010-fd00__/8": { ipProtocol: "tcp", fromPort: 8000, toPort: 8010, cidrIpv6: "fd00::/8" },
        "udp-53-group-dns": { ipProtocol: "udp", fromPort: 53, toPort: 53, referencedSecurityGroupId: "sg-dns" },
        "icmp-__/0": { ipProtocol: "icmpv6", fromPort: -1, toPort: -1, cidrIpv6: "::/0" },
        "all-self": { ipProtocol: "-1", referencedSecurityGroupId: "apps-general-id" },
      },
    );
  });

  const self = { port: 1, self: true };
  const refused: [string, object, RegExp][] = [
    [
      "ARM beside x86",
      { instanceTypes: ["m7g.large", "m7i.large"] },
      /instanceTypes: mixes m7g.large \(arm64.*m7i.large \(x86_64/,
    ],
    ["a GPU beside none", { instanceTypes: ["g5.xlarge", "m7i.large"] }, /an NVIDIA GPU.*no GPU/],
    ["a type listed twice", { instanceTypes: ["m7i.large", "m7i.large"] }, /listed twice/],
    ["a type with no image", { instanceTypes: ["g5g.xlarge"] }, /Set os: "bottlerocket".*\[ecs-pool-image\]/],
    ["min above max", { min: 3, max: 2 }, /pools.general.min: 3 is above max/],
    ["a disk smaller than the image", { diskSize: 20 }, /diskSize: 20 GiB.*at least 30. \[ecs-pool-disk-size\]/],
    ["a base on demand without spot", { onDemandBase: 1 }, /onDemandBase: has no effect/],
    ["a base above max", { spot: true, onDemandBase: 3 }, /onDemandBase: 3 is above max/],
    ["ingress from nowhere", { ingress: [{ port: 22 }] }, /ingress\[0\]: has no source/],
    ["ingress to no port", { ingress: [{ self: true }] }, /port: is required for tcp/],
    ["a port for ICMP", { ingress: [{ ...self, protocol: "icmp" }] }, /no meaning/],
    ["a backward range", { ingress: [{ ...self, toPort: 0 }] }, /above toPort/],
    [
      "an address with no range",
      { ingress: [{ port: 1, cidrs: ["10.0.0.1"] }] },
      /cidrs\[0\]: "10.0.0.1" is not valid/,
    ],
    ["one rule twice", { ingress: [self, self] }, /ingress\[1\]: allows tcp-1-self a second time/],
  ];
  for (const [what, pool, message] of refused) {
    it(`refuses ${what}`, async () => assert.match(await refusal(() => withPool(pool)), message));
  }

  it("names a type that does not exist, and passes other failures on", async () => {
    const failing = (details: string) => ({
      calls: { "aws:ec2/getInstanceType:getInstanceType": () => assert.fail(Object.assign(new Error(), { details })) },
    });
    const program = () => withPool({ instanceTypes: ["m7i.larg"] });
    assert.match(await refusal(program, failing("InvalidInstanceType")), /instanceTypes\[0\]: "m7i.larg" is not an/);
    assert.match((await attempt(program, failing("AccessDenied"))).errors.join(), /AccessDenied/);
  });

  it("creates nothing for a mix that only a look-up shows", async () => {
    const { errors, resources } = await attempt(() => withPool({ instanceTypes: ["m7g.large", "m7i.large"] }));
    assert.equal(errors.length, 1);
    assert.deepEqual(
      resources.filter(({ type }) => type.startsWith("aws:")),
      [],
    );
  });
});
