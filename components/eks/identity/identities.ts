import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import type { Trust } from "../../core/iam";
import type { ClusterContext } from "../context";

/** How pods get a role's credentials. */
export type IdentityMethod = "pod-identity" | "irsa";

/** How one service account gets its role. */
export interface Binding {
  method: IdentityMethod;
  /** Lets that account, and no other, assume the role. */
  trust: Trust;
  /** What must exist before its pods start. */
  dependsOn: pulumi.Resource[];
}

/** A cluster's two ways to give pods a role. Pod Identity is preferred, but needs an agent on the pod's node. */
export class Identities {
  /** The Pod Identity agent, once it is installed. */
  agent?: aws.eks.Addon;
  /** The provider that IRSA needs, once something has needed it. */
  private oidcProvider?: aws.iam.OpenIdConnectProvider;
  private readonly bound = new Set<string>();

  constructor(private readonly context: ClusterContext) {
    if (context.transform.oidcProvider) this.openId();
  }

  /** The cluster's IAM identity provider, which is made on first use: an account may have only 100. */
  openId(): aws.iam.OpenIdConnectProvider {
    const { scope, transform } = this.context;
    this.oidcProvider ??= scope.create(
      aws.iam.OpenIdConnectProvider,
      "",
      { url: this.issuer(), clientIdLists: ["sts.amazonaws.com"], tags: scope.tags },
      { override: transform.oidcProvider },
    );
    return this.oidcProvider;
  }

  /** Chooses the method for a service account, and says whom its role must trust. */
  bindingFor(namespace: string, serviceAccount: string, mayRunOnFargate: boolean): Binding {
    const account = `${namespace}/${serviceAccount}`;
    const message = `the service account "${account}" is given two roles, and can have one. Merge their permissions.`;
    if (this.bound.has(account)) this.context.scope.report([{ path: "", message }]);
    this.bound.add(account);
    if (this.agent && !mayRunOnFargate) {
      const StringEquals = {
        "aws:RequestTag/eks-cluster-arn": this.context.cluster.arn,
        "aws:RequestTag/kubernetes-namespace": namespace,
        "aws:RequestTag/kubernetes-service-account": serviceAccount,
      };
      const actions = ["sts:AssumeRole", "sts:TagSession"];
      const trust = { principal: { Service: "pods.eks.amazonaws.com" }, actions, conditions: { StringEquals } };
      return { method: "pod-identity", trust, dependsOn: [this.agent] };
    }
    const claims = this.issuer().apply((url) => {
      const issuer = url.replace(/^https:\/\//, "");
      const subject = `system:serviceaccount:${namespace}:${serviceAccount}`;
      return { [`${issuer}:aud`]: "sts.amazonaws.com", [`${issuer}:sub`]: subject };
    });
    const trust = {
      principal: { Federated: this.openId().arn },
      actions: ["sts:AssumeRoleWithWebIdentity"],
      // Even the keys are unknown until the cluster exists. The trust's JSON resolves an Output wherever it is.
      conditions: { StringEquals: claims as unknown as Record<string, string> },
    };
    return { method: "irsa", trust, dependsOn: [] };
  }

  private issuer(): pulumi.Output<string> {
    return this.context.cluster.identities.apply((identities) => identities?.[0]?.oidcs[0]?.issuer ?? "");
  }
}
