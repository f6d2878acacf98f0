import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { podContainerFacts } from "../../core/facts";
import { structureOf } from "../../core/json";
import { applyOverride } from "../../core/overrides";
import { kubernetesSdk } from "../../core/sdks";
import type { SidecarInjectorTransform } from "../args";
import { labelPrefixOf, type PodSelector } from "../cluster";
import { cleanLabel } from "../names";
import type { DaemonObjects } from "../objects";
import { renderContainer } from "../pod/container";
import { imageReference } from "../pod/images";
import { createPodInputs, type PodInputs, pullSecretsOf } from "../pod/inputs";
import { hasWildcard } from "./cel";
import type { SidecarSettings } from "./plan";
import { type PodAdditions, renderPolicy } from "./policy";

/** The two objects that inject a sidecar. */
export interface InjectionObjects {
  policy: k8s.admissionregistration.v1.MutatingAdmissionPolicy;
  binding: k8s.admissionregistration.v1.MutatingAdmissionPolicyBinding;
}

/** Puts what the sidecar reads in each named namespace, and only then starts to inject it. */
export function createInjection(
  objects: DaemonObjects,
  settings: SidecarSettings,
  inputs: PodInputs,
  selectors: readonly PodSelector[],
  transform: SidecarInjectorTransform,
): InjectionObjects {
  const { daemonName } = objects;
  const labelPrefix = labelPrefixOf(objects.cluster);
  const name = `sidecar-${cleanLabel(daemonName)}`;
  const labels = { [`${labelPrefix}/is-longshore`]: "true", [`${labelPrefix}/sidecar-name`]: cleanLabel(daemonName) };
  const hasInputs = Object.values(inputs).some((data) => Object.keys(data).length > 0);
  const namespaces = new Set(hasInputs ? selectors.map((it) => it.namespace).filter((it) => !hasWildcard(it)) : []);
  const dependsOn = [...namespaces].flatMap((namespace) => {
    if (settings.createNamespace !== false) objects.ensureNamespace(namespace, transform.namespace);
    return createPodInputs(objects, inputs, { name, namespace, labels }, transform);
  });

  const image = imageReference(objects, "image", settings.image, transform);
  const { container, volumes } = renderContainer(settings, { daemonName, image, inputsName: name, isSidecar: true });
  const additions: PodAdditions = {
    sidecar: applyOverride<PodAdditions["sidecar"]>(container, transform.container),
    volumes,
    imagePullSecrets: pullSecretsOf(settings, inputs, name),
    labels: settings.labels,
    annotations: settings.annotations,
    shareProcessNamespace: settings.shareProcessNamespace,
    stopTimeout: settings.stopTimeout,
  };
  const injection = { daemonName, labelPrefix, selectors, needsService: settings.mayReferTo.includes("service") };
  const spec = pulumi.output(additions).apply((resolved) => renderPolicy(injection, resolved));
  // The policy pack cannot read CEL.
  objects.scope.state({ injected: podContainerFacts(additions.sidecar, structureOf) });

  const { MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding } = kubernetesSdk().admissionregistration.v1;
  const metadata = { name, labels };
  const policy = objects.create(MutatingAdmissionPolicy, { metadata, spec }, { override: transform.policy, dependsOn });
  const opts = { override: transform.binding, dependsOn: [policy] };
  const binding = objects.create(MutatingAdmissionPolicyBinding, { metadata, spec: { policyName: name } }, opts);
  return { policy, binding };
}
