import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../../core/scope";
import { kubernetesSdk } from "../../core/sdks";
import type { NodeContainerTransform } from "../args";
import { labelPrefixOf } from "../cluster";
import { imageReference, loginsFor } from "../pod/images";
import { checksums, createPodInputs, podInputs, pullSecretsOf } from "../pod/inputs";
import { ClusterWriter } from "../writer";
import { type Account, createAccount, serviceAccountNameOf } from "./account";
import { ownerLabels, renderDaemonSet } from "./daemon-set";
import { imageRoleOf, type NodePlan } from "./plan";
import { imagesOf } from "./settings";

/** What a `NodeContainer` has made for one cluster. */
export interface NodeContainerChildren {
  /** The DaemonSet for all nodes outside `pools` and the skipped pools. Absent if the daemon skips those nodes. */
  base?: k8s.apps.v1.DaemonSet;
  /** The DaemonSets of single pools, by pool. */
  pools: Record<string, k8s.apps.v1.DaemonSet>;
  /** The service accounts that it has made. */
  serviceAccounts: k8s.core.v1.ServiceAccount[];
  /** Those, and every other child: namespaces, roles, ConfigMaps, Secrets and images. */
  resources: pulumi.CustomResource[];
}

function once<T>(made: Map<string, T>, key: string, make: () => T): T {
  if (!made.has(key)) made.set(key, make());
  return made.get(key) as T;
}

/** Makes the objects of a checked plan. */
export function createNodes(
  scope: Scope,
  daemonName: string,
  plan: NodePlan,
  transform: NodeContainerTransform,
): NodeContainerChildren {
  const { cluster, sets } = plan;
  const writer = new ClusterWriter(scope, cluster, daemonName);
  const prefix = labelPrefixOf(cluster);
  const labels = ownerLabels(prefix, daemonName);
  const images = new Map<string, pulumi.Input<string>>();
  // An archive keeps its repository when it moves between the base and a pool.
  const imageRoles = [undefined, ...plan.targets.flatMap(({ pool }) => pool ?? [])].map(imageRoleOf);
  const accounts = new Map<string, Account>();
  // The base lets go of a pool only once the pool's own pods are waiting to take over.
  const beforeBase: pulumi.Resource[] = [];
  const poolsFirst = [...sets].sort((a, b) => Number(a.pool === undefined) - Number(b.pool === undefined));
  const daemonSets = poolsFirst.map((set) => {
    const { settings, name, namespace, pool } = set;
    if (settings.createNamespace !== false) writer.ensureNamespace(namespace, transform.namespace);
    const image = once(images, set.imageRole, () =>
      imageReference(writer, set.imageRole, settings.image, transform, imageRoles),
    );
    const account = once(accounts, `${namespace}/${serviceAccountNameOf(set)}`, () =>
      createAccount(writer, cluster, set, labels, transform),
    );
    const inputs = podInputs(settings, loginsFor(cluster, settings, imagesOf(settings)));
    const inputObjects = createPodInputs(writer, inputs, { name, namespace, labels }, transform, pool);
    const wiring = {
      daemonName,
      image,
      serviceAccountName: account.name,
      imagePullSecrets: pullSecretsOf(settings, inputs, name),
      annotations: {
        ...checksums(inputs, prefix, writer.roleOf(set)),
        ...(account.roleArn !== undefined && { [`${prefix}/role-arn`]: account.roleArn }),
      },
    };
    const args = renderDaemonSet(plan, set, wiring, transform.container);
    const dependsOn = [...account.dependsOn, ...inputObjects, ...(pool === undefined ? beforeBase : [])];
    const made = writer.create(kubernetesSdk().apps.v1.DaemonSet, args, {
      override: transform.daemonSet,
      dependsOn,
      pool,
    });
    // Pods that are waited for cannot become ready until the base has let go.
    beforeBase.push(...(settings.waitForRollout ? dependsOn : [made]));
    return [pool, made] as const;
  });
  return {
    base: daemonSets.find(([pool]) => pool === undefined)?.[1],
    pools: Object.fromEntries(daemonSets.filter(([pool]) => pool !== undefined)),
    serviceAccounts: [...accounts.values()].flatMap((account) => account.serviceAccount ?? []),
    resources: writer.resources,
  };
}
