// Reads, applies and deletes objects of any kind.
import { type KubernetesApi, KubernetesError, type KubernetesObject } from "../../kubernetes-api";
import { eventually } from "../../system";

/** Stable from Kubernetes 1.36, and in beta on the sandbox's older server. */
const BETA_KINDS = ["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"];

function servedVersion({ apiVersion, kind }: KubernetesObject): string {
  return BETA_KINDS.includes(kind) && apiVersion.endsWith("/v1") ? `${apiVersion}beta1` : apiVersion;
}

export interface ApplyOptions {
  manager: string;
  dryRun?: boolean;
  force?: boolean;
}

export class Cluster {
  private readonly discovered = new Map<string, KubernetesObject[]>();

  constructor(
    private readonly api: KubernetesApi,
    private readonly defaultNamespace: string,
  ) {}

  async find(object: KubernetesObject): Promise<KubernetesObject | undefined> {
    const path = await this.pathOf(object).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
    const live = path && (await this.api.find(path));
    return live ? { ...live, apiVersion: object.apiVersion } : undefined;
  }

  /** Server-side apply, which also refuses unknown fields. */
  async apply(object: KubernetesObject, { manager, dryRun, force }: ApplyOptions): Promise<KubernetesObject> {
    const query = `fieldManager=${encodeURIComponent(manager)}&fieldValidation=Strict&force=${Boolean(force)}`;
    const path = `${await this.pathOf(object)}?${query}${dryRun ? "&dryRun=All" : ""}`;
    const body = { ...object, apiVersion: servedVersion(object) };
    const live = await this.api.call("PATCH", path, body, "application/apply-patch+yaml");
    return { ...live, apiVersion: object.apiVersion };
  }

  /** With `waits`, returns once the object is gone. Its pods go in the background, as no kubelet would end them. */
  async delete(object: KubernetesObject, waits: boolean): Promise<void> {
    if (!(await this.find(object))) return;
    await this.api.delete(`${await this.pathOf(object)}?propagationPolicy=Background`);
    if (!waits) return;
    await eventually(async () => {
      if (await this.find(object)) throw new Error(`${object.kind} "${object.metadata.name}" is still being deleted.`);
    }, 120_000);
  }

  private async pathOf(object: KubernetesObject): Promise<string> {
    const version = servedVersion(object);
    const base = `${version.includes("/") ? "/apis" : "/api"}/${version}`;
    const known = (): KubernetesObject | undefined =>
      this.discovered.get(base)?.find(({ kind, name }) => kind === object.kind && !name.includes("/"));
    if (!known()) this.discovered.set(base, (await this.api.find(base))?.resources ?? []);
    const resource = known();
    if (!resource)
      throw new KubernetesError(404, `no matches for kind "${object.kind}" in version "${object.apiVersion}"`);
    const scope = resource.namespaced ? `/namespaces/${object.metadata.namespace || this.defaultNamespace}` : "";
    return `${base}${scope}/${resource.name}/${encodeURIComponent(object.metadata.name)}`;
  }
}

export function isMissing(error: unknown): boolean {
  return error instanceof KubernetesError && error.status === 404;
}
