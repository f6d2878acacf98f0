// For each policy on what surrounds containers, resources that it refuses, accepts, and cannot evaluate.
import { UNKNOWN } from "../../../components/base/unknown";
import type { Cases, Shown } from "./pack";
import {
  affinity,
  cluster,
  daemonSet,
  FARGATE,
  grant,
  group,
  instance,
  notFargate,
  of,
  service,
  task,
  template,
  tolerant,
  trust,
  vpc,
} from "./raw-resources";

export const ACCOUNT_CASES: Cases = {
  "wildcard-iam": {
    fail: [
      [grant({ Action: "*" }), /allows \*/],
      [grant({ Action: ["s3:GetObject", "s3:*"] }), /allows s3:\*\./],
      [grant({ Action: "s3:GetObject", Resource: ["*"] }), /s3:GetObject on everything/],
      ...["arn:aws:s3:::*", "arn:*:s3:*:*:*", "arn:aws:s3:*"].map((Resource): [Shown, RegExp] => [
        grant({ Action: "s3:GetObject", Resource }),
        /on everything/,
      ]),
      [grant({ Action: "s3:GetObject", Resource: "*", Condition: {} }), /on everything/],
      [
        of("aws:iam/rolePolicyAttachmentsExclusive:RolePolicyAttachmentsExclusive")({
          policyArns: ["arn:aws:iam::aws:policy/PowerUserAccess"],
        }),
        /policyArns\[0\]/,
      ],
      [grant({ NotAction: "iam:*" }), /NotAction/],
      [trust({ AWS: "*" }), /any account/],
      [
        of("aws:iam/rolePolicyAttachment:RolePolicyAttachment")({
          policyArn: "arn:aws-cn:iam::aws:policy/AdministratorAccess",
        }),
        /attaches/,
      ],
    ],
    pass: [
      grant({ Action: "s3:Get*" }),
      grant({ Action: "ecr:GetAuthorizationToken", Resource: "*" }),
      grant({ Action: "s3:GetObject", Resource: ["arn:aws:s3:::b/*", "arn:aws:logs:*:*:log-group:/a:*"] }),
      grant({ Action: "s3:ListAllMyBuckets", Resource: "*" }),
      grant({ Effect: "Deny", Action: "*" }),
      trust({ Service: "ec2.amazonaws.com" }),
    ],
    unknown: of("aws:iam/rolePolicy:RolePolicy")({ policy: UNKNOWN }),
  },
  "open-ingress": {
    fail: [
      [group({ fromPort: 22, toPort: 22, cidrBlocks: [UNKNOWN, "0.0.0.0/0"] }), /opens tcp 22 to 0.0.0.0\/0/],
      [group({ fromPort: 80, toPort: 443, ipv6CidrBlocks: ["::/0"] }), /tcp 80-443/],
      [
        of("aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule")({ ipProtocol: "-1", cidrIpv4: "0.0.0.0/0" }),
        /every port/,
      ],
      [
        of("aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule")({ ipProtocol: "50", cidrIpv6: "::/0" }),
        /protocol 50/,
      ],
      [group({ protocol: "ALL", fromPort: 443, toPort: 443, cidrBlocks: ["0.0.0.0/0"] }), /every port/],
    ],
    pass: [
      group({ fromPort: 443, toPort: 443, cidrBlocks: ["0.0.0.0/0"] }),
      group({ fromPort: 443, toPort: 443, cidrBlocks: UNKNOWN }),
      group({ fromPort: 22, toPort: 22, cidrBlocks: ["10.0.0.0/10"] }),
      of("aws:ec2/securityGroupRule:SecurityGroupRule")({ type: "egress", protocol: "-1", cidrBlocks: ["0.0.0.0/0"] }),
    ],
    unknown: group({ fromPort: UNKNOWN, toPort: UNKNOWN, cidrBlocks: ["0.0.0.0/0"] }),
  },
  "public-task-address": {
    fail: [
      [service({ networkConfiguration: { subnets: UNKNOWN, assignPublicIp: true } }), /assignPublicIp/],
      [
        of("aws:pipes/pipe:Pipe")({
          targetParameters: {
            ecsTaskParameters: { networkConfiguration: { awsVpcConfiguration: { assignPublicIp: "ENABLED" } } },
          },
        }),
        /assignPublicIp/,
      ],
    ],
    pass: [service({ networkConfiguration: { subnets: UNKNOWN } })],
  },
  imdsv1: {
    fail: [
      [template({}), /httpTokens/],
      [of("aws:ec2/spotInstanceRequest:SpotInstanceRequest")({}), /httpTokens/],
      [instance({ metadataOptions: { httpTokens: "optional" } }), /httpTokens/],
    ],
    pass: [
      template({ metadataOptions: { httpTokens: "required" } }),
      template({ metadataOptions: { httpEndpoint: "disabled" } }),
    ],
    unknown: of("aws:eks/nodeGroup:NodeGroup")({}),
  },
  "unencrypted-disk": {
    fail: [
      [template({}), /names no disk/],
      [template({ blockDeviceMappings: [{ ebs: { encrypted: "false" } }] }), /ebs.encrypted/],
      [instance({}), /rootBlockDevice/],
      [of("aws:efs/fileSystem:FileSystem")({}), /encrypted/],
      [of("aws:eks/nodeGroup:NodeGroup")({}), /launchTemplate/],
      [service({ volumeConfiguration: { managedEbsVolume: { encrypted: false } } }), /managedEbsVolume/],
    ],
    pass: [
      template({ blockDeviceMappings: [{ ebs: { encrypted: "true" } }] }),
      service({}),
      of("aws:ebs/volume:Volume")({ encrypted: true }),
    ],
    unknown: [
      template({ blockDeviceMappings: UNKNOWN }),
      of("aws:ebs/volume:Volume")({ snapshotId: "snap-1" }),
      of("aws:ebs/volume:Volume")({ encrypted: UNKNOWN }),
    ],
  },
  "open-eks-endpoint": {
    fail: [
      [cluster({ vpcConfig: { subnetIds: UNKNOWN } }), /open to the internet/],
      [cluster({ vpcConfig: { publicAccessCidrs: ["0.0.0.0/0"] } }), /publicAccessCidrs/],
    ],
    pass: [
      cluster({ vpcConfig: { endpointPublicAccess: false } }),
      cluster({ vpcConfig: { publicAccessCidrs: ["203.0.113.0/24"] } }),
    ],
    unknown: cluster({ vpcConfig: UNKNOWN }),
  },
  "control-plane-logs": {
    fail: [[cluster({ enabledClusterLogTypes: ["api"] }), /lacks authenticator/]],
    pass: [cluster({ enabledClusterLogTypes: ["authenticator", "api"] })],
    unknown: cluster({ enabledClusterLogTypes: [UNKNOWN] }),
  },
  "kubernetes-version": {
    fail: [
      [cluster({ version: "1.29" }), /no longer supported/],
      [cluster({}), /Name a version/],
    ],
    pass: [vpc({})],
    unknown: cluster({ version: "1.99" }),
  },
  "docker-without-tls": {
    fail: [[of("pulumi:providers:docker")({ host: "tcp://edge:2375" }), /plain TCP/]],
    pass: [
      of("pulumi:providers:docker")({ host: "tcp://edge:2376", caMaterial: UNKNOWN }),
      of("pulumi:providers:docker")({ host: "ssh://edge" }),
    ],
  },
  "required-tags": {
    config: { tags: ["team", "env"] },
    fail: [
      [vpc({ tags: { team: UNKNOWN } }), /lacks env\./],
      [of("aws:rds/instance:Instance")({}), /lacks team, env/],
      [of("aws:alb/loadBalancer:LoadBalancer")({}), /lacks team, env/],
      [
        of("aws:autoscaling/group:Group")(
          { tags: [{ key: "team" }] },
          { provider: { defaultTags: { tags: { env: "a" } } } },
        ),
        /lacks env/,
      ],
    ],
    pass: [
      vpc({ tags: { team: UNKNOWN } }, { provider: { defaultTags: '{"tags":{"env":"a"}}' } }),
      of("aws:ec2/route:Route")({}),
    ],
    unknown: [vpc({ tags: UNKNOWN }), of("aws:future/thing:Thing")({})],
  },
  "required-daemons": {
    config: { daemons: ["agent"] },
    fail: [[task({}, FARGATE), /no container named agent/]],
    pass: [task({ name: "agent" }, FARGATE), task()],
    unknown: of("aws:eks/nodeGroup:NodeGroup")({}),
  },
  "daemon-set-on-fargate": {
    fail: [
      [daemonSet({}, { ...tolerant, nodeSelector: { "kubernetes.io/os": "linux" } }), /NotIn \[fargate\]/],
      [
        daemonSet({}, { ...tolerant, ...affinity(notFargate, { key: "pool", operator: "NotIn", values: ["a"] }) }),
        /tolerations/,
      ],
    ],
    pass: [
      daemonSet({}, { tolerations: [{ operator: "Exists", effect: "NoExecute" }] }),
      daemonSet({}, { ...tolerant, ...affinity(notFargate) }),
      daemonSet({}, { ...tolerant, nodeSelector: { pool: "a" } }),
      ...["kubernetes.io/hostname", "kubernetes.io/role", "beta.kubernetes.io/os"].map((key) =>
        daemonSet({}, { ...tolerant, nodeSelector: { [key]: "windows" } }),
      ),
    ],
    unknown: daemonSet({}, { ...tolerant, affinity: UNKNOWN }),
  },
};
