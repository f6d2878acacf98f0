import { z } from "zod";
import { fields } from "../../base/shape";

/** A Kubernetes object. Its kind, name and namespace are plain; any other value may be an `Output`. */
export interface KubernetesObject {
  /** Required. */
  apiVersion: string;
  /** Required. */
  kind: string;
  /** Required, with a `name`, except in a `List`. */
  metadata?: { name?: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

/** A YAML or JSON file of Kubernetes objects. */
export interface ManifestFile {
  /** Its path, from the Pulumi project's root. Required. */
  file: string;
}

/** An object, YAML or JSON text with any number of objects, or a file of such text. */
export type Manifest = KubernetesObject | string | ManifestFile;

/** The shape of a manifest. The objects in it are checked once they have been read. */
export const manifestShape = z.union([
  z.string(),
  fields<ManifestFile>({ file: z.string().min(1) }),
  z.looseObject({ apiVersion: z.string(), kind: z.string() }),
]);
