import type * as aws from "@pulumi/aws";
import type * as kubernetes from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { pathTo } from "../base/problem";
import { Component } from "../core/component";
import { regionOf } from "../core/lookups";
import type { Scope } from "../core/scope";
import type { CoverageRow, Covered, Target } from "../daemon/coverage";
import type { Daemon } from "../daemon/define";
import type { NodeContainer } from "../kubernetes/node-container";
import type { SidecarInjector } from "../kubernetes/sidecar-injector";
import type { EksAddon } from "./addons/addon";
import type { EksAddons } from "./addons/args";
import { type EksClusterArgs, type EksKubeconfigArgs, eksClusterShape } from "./args";
import { createCompute, createNodeAddons } from "./compute";
import { checkAccess, createAccess, planAccess } from "./control-plane/access";
import { createControlPlane } from "./control-plane/control-plane";
import { createProvider, kubeconfigOf } from "./control-plane/kubeconfig";
import { createDaemons, publishArchives } from "./daemons";
import { checkRouterDaemon } from "./fargate/logs";
import { checkProfiles, runsOnFargate } from "./fargate/plan";
import type { ServiceAccountRoleArgs } from "./identity/args";
import { Identities } from "./identity/identities";
import { type IdentityHost, ServiceAccountRole } from "./identity/service-account-role";
import { ManifestQueue } from "./manifests/apply";
import { type ClusterPlan, checkPlan, planCluster } from "./plan";
import { type EksPool, lookUpPool } from "./pools/pool";
import type { Site } from "./site";
import { checkClusterZones, checkPrivateSubnets, createSubnetTags } from "./subnets";

/**
 * For the cluster's own provider: an object that exists is taken over, and a changed ConfigMap or Secret is not deleted
 * first. Users' provider has neither, since with the first a renamed resource would delete its object.
 */
const AS_KUBECTL_APPLIES = { upsertExistingObjects: true, enableConfigMapMutable: true, enableSecretMutable: true };

/** What the methods need of the constructor's work. */
interface Internals {
  site: Site;
  host: IdentityHost;
  access: pulumi.Resource[];
}

// Kept off the component, which users export as a stack output.
const internals = new WeakMap<EksCluster, Internals>();
const internalsOf = (cluster: EksCluster): Internals => internals.get(cluster) as Internals;

function checkFargate(scope: Scope, { network, fargateLogs, tags }: EksClusterArgs, plan: ClusterPlan): void {
  if (tags) scope.check(tags, (known) => checkProfiles(plan.profiles, known));
  for (const { path, subnetIds, transform } of plan.profiles) {
    scope.track(pathTo(path, "transform"), transform);
    const at = subnetIds ? pathTo(path, "subnetIds") : "network.privateSubnetIds";
    checkPrivateSubnets(scope, network, at, subnetIds ?? network.privateSubnetIds);
  }
  if (plan.logDaemons.router) checkRouterDaemon(scope, plan.logDaemons.router, fargateLogs !== false);
}

/** An EKS cluster with its node pools, Fargate profiles, add-ons, access and daemons. */
export class EksCluster extends Component implements Covered {
  /** The cluster's name in AWS. */
  readonly name: pulumi.Output<string>;
  /** The cluster's ARN. */
  readonly arn: pulumi.Output<string>;
  /** The cluster's region. */
  readonly region: pulumi.Output<string>;
  /** The URL of the Kubernetes API. */
  readonly endpoint: pulumi.Output<string>;
  /** The security group that EKS gives every node and Fargate pod. Admit it to what the pods must reach. */
  readonly clusterSecurityGroupId: pulumi.Output<string>;
  /** A kubeconfig that signs in with `aws eks get-token`. It is secret. */
  readonly kubeconfig: pulumi.Output<string>;
  /** For your own Kubernetes resources. It waits for access, pools, profiles, add-ons, daemons and manifests. */
  readonly provider: kubernetes.Provider;
  /** A row for each daemon on each of its `targets`. */
  readonly coverage: readonly CoverageRow[];
  /** The daemons that the cluster was given. */
  readonly daemons: readonly Daemon[];
  /** Its pools and profiles or, with neither, the nodes that something else launches. */
  readonly targets: readonly Target[];
  /** The EKS cluster. */
  readonly cluster: aws.eks.Cluster;
  /** The control plane's role. */
  readonly role: aws.iam.Role;
  /** The control plane's log group. */
  readonly logGroup: aws.cloudwatch.LogGroup;
  /** The key of the secrets, unless `secretsKeyArn` names one. */
  readonly key?: aws.kms.Key;
  /** The private endpoint's security group. */
  readonly securityGroup: aws.ec2.SecurityGroup;
  /** The access entries. */
  readonly accessEntries: aws.eks.AccessEntry[];
  /** The pools' children, by pool. */
  readonly pools: Record<string, EksPool>;
  /** The Fargate profiles, by name. */
  readonly fargateProfiles: Record<string, aws.eks.FargateProfile>;
  /** Their pod execution role. */
  readonly fargateRole?: aws.iam.Role;
  /** The log group of their pods. */
  readonly fargateLogGroup?: aws.cloudwatch.LogGroup;
  /** The configuration of their log router. */
  readonly logRouterConfig?: kubernetes.core.v1.ConfigMap;
  /** The add-ons' children, by add-on. */
  readonly addons: Partial<Record<keyof EksAddons, EksAddon>>;
  /** What runs each daemon on the nodes, by daemon. */
  readonly nodeContainers: Record<string, NodeContainer>;
  /** What puts each daemon in Fargate pods, by daemon. */
  readonly sidecarInjectors: Record<string, SidecarInjector>;
  /** The objects of `manifests`, in order. */
  readonly manifests: pulumi.CustomResource[];

  constructor(name: string, args: EksClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:eks:EksCluster", name, args, eksClusterShape, opts);
    const { scope } = this;

    const plan = planCluster(scope, args);
    const accessPlan = planAccess(args);
    scope.report(checkPlan(plan, args));
    scope.check(accessPlan, checkAccess);
    checkClusterZones(scope, args);
    checkFargate(scope, args, plan);
    const checkedPools = plan.pools.map((pool) => lookUpPool(scope, args, pool));

    const published = publishArchives(scope, plan, checkedPools, args.transform);
    const controlPlane = createControlPlane(scope, args);
    const { cluster } = controlPlane;
    const site: Site = { scope, args, transform: args.transform ?? {}, cluster };
    const subnetTags = createSubnetTags(site);
    const access = createAccess(site, accessPlan);
    const kubeconfig = kubeconfigOf(site, args.kubeconfig ?? {}, access.policies);
    const identities = new Identities(site);
    const nodeAddons = createNodeAddons(site, plan, identities);
    // A new access entry takes some seconds to work, and the provider does not retry a refusal. The add-ons fill them.
    const admitted = [...access.policies, ...Object.values(nodeAddons).map(({ addon }) => addon)];
    const provider = createProvider(site, "system", { kubeconfig, ...AS_KUBECTL_APPLIES }, admitted);
    const compute = createCompute(site, plan, checkedPools, identities, nodeAddons, provider);

    const manifests = new ManifestQueue(site, plan.manifests.objects, provider);
    const host: IdentityHost = {
      clusterName: cluster.name,
      identities,
      provider,
      mayRunOnFargate: (namespace) => runsOnFargate(plan.profiles, namespace),
      namespace: (namespace) => manifests.namespace(namespace),
    };
    const usable = [...compute.ready, ...subnetTags];
    const daemons = createDaemons(site, published, host, [...usable, ...manifests.applySupporting(usable)]);
    // A pod that is created before its sidecar's policy never gets the sidecar.
    const injecting = Object.values(daemons.sidecarInjectors).map((injector) => injector.ready ?? injector);
    const covered = [...usable, ...Object.values(daemons.nodeContainers), ...injecting];
    this.manifests = manifests.applyRest(covered);
    this.provider = createProvider(site, "", { kubeconfig }, [...access.policies, ...covered, ...this.manifests]);
    internals.set(this, { site, host, access: access.policies });

    this.name = cluster.name;
    this.arn = cluster.arn;
    this.region = regionOf(scope);
    this.endpoint = cluster.endpoint;
    this.clusterSecurityGroupId = cluster.vpcConfig.clusterSecurityGroupId;
    this.kubeconfig = kubeconfig;
    this.coverage = daemons.coverage;
    this.daemons = plan.daemons;
    this.targets = plan.targets;
    this.cluster = cluster;
    this.role = controlPlane.role;
    this.logGroup = controlPlane.logGroup;
    this.key = controlPlane.key;
    this.securityGroup = controlPlane.securityGroup;
    this.accessEntries = access.entries;
    this.pools = compute.pools;
    this.fargateProfiles = compute.fargate.profiles;
    this.fargateRole = compute.fargate.role;
    this.fargateLogGroup = compute.fargate.logging?.logGroup;
    this.logRouterConfig = compute.fargate.logging?.config;
    this.addons = compute.addons;
    this.nodeContainers = daemons.nodeContainers;
    this.sidecarInjectors = daemons.sidecarInjectors;
    scope.stateCoverage(this);
    this.finish({ name: this.name, arn: this.arn, region: this.region, endpoint: this.endpoint });
  }

  /** Gives a service account an IAM role: by Pod Identity, or by IRSA if a Fargate profile selects its namespace. */
  serviceAccountRole(
    name: string,
    args: ServiceAccountRoleArgs,
    opts: Omit<pulumi.ComponentResourceOptions, "parent"> = {},
  ): ServiceAccountRole {
    const { scope } = this;
    const filled = { ...args, serviceAccount: args.serviceAccount ?? name, tags: { ...scope.tags, ...args.tags } };
    return new ServiceAccountRole(scope.childName(name), filled, internalsOf(this).host, scope.options(opts));
  }

  /** A secret kubeconfig for another profile or role, such as a viewer's. It grants nothing: see `access`. */
  kubeconfigFor(credentials: EksKubeconfigArgs): pulumi.Output<string> {
    const { site, access } = internalsOf(this);
    return kubeconfigOf(site, credentials, access);
  }

  /** The IAM identity provider of IRSA, for roles of your own. It is made when it is first needed. */
  oidcProvider(): aws.iam.OpenIdConnectProvider {
    return internalsOf(this).host.identities.openId();
  }
}
