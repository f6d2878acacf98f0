// What sidecars change in the application's containers, and where the two cannot share a task.
import * as pulumi from "@pulumi/pulumi";
import { type Problem, pathTo } from "../../base/problem";
import { isDeferred, isPlainObject, isUnknown } from "../../base/unknown";
import { deferredIn } from "../../core/settle";
import { normalPath } from "../../daemon/binds";
import type { Target } from "../../daemon/coverage";
import { gapProblem } from "../../daemon/placement";
import { RETRY_LIMIT } from "../../daemon/presets/aws";
import { portClaims, sharedPort } from "../cluster/needs";
import type { EcsContainerDefinition } from "../task/container";
import { compact, containerNameOf } from "./container";
import { entriesOf, isRouter, mountPointsOf, type Sidecar, sidecarContainers } from "./sidecar";

type Container = EcsContainerDefinition;
type Named = { name?: unknown };

/** FireLens has the router listen here, whether or not its form lists the port. */
const FORWARD_PORT = { first: 24224, last: 24224, protocol: "tcp" };

const listIn = <T>(list: readonly T[] | undefined): readonly T[] => (Array.isArray(list) ? list : []);

/** `own`, then those of `more` whose names neither it nor `shadowing` has. */
function extended<T extends Named>(own: readonly T[] = [], more: readonly T[], shadowing: readonly Named[] = []): T[] {
  const join = (list: readonly T[], others: readonly Named[]): T[] => [
    ...list,
    ...more.filter(({ name }) => ![...list, ...others].some((entry) => entry.name === name)),
  ];
  const names = [own, shadowing].map((list) => (isDeferred(list) ? list : list.map((entry) => entry.name)));
  if (deferredIn(names).length === 0) return join(own, shadowing);
  return pulumi.output<object>([own, shadowing]).apply((lists) => join(...(lists as [T[], Named[]]))) as unknown as T[];
}

/** The option that names a FireLens output's plugin, as Fluent Bit or Fluentd spells it. */
function pluginOf(options: object): unknown {
  return Object.entries(options).find(([key]) => /^(name|@type)$/i.test(key))?.[1];
}

/** A daemon that extends the preset may have set this under another spelling, which Fluent Bit reads as the same. */
function withOneRetryLimit(options: [string, pulumi.Input<string>][]): [string, pulumi.Input<string>][] {
  const isRespelt = options.some(([key]) => /^retry_limit$/i.test(key) && !Object.hasOwn(RETRY_LIMIT, key));
  return isRespelt ? options.filter(([key]) => !Object.hasOwn(RETRY_LIMIT, key)) : options;
}

function routedLogs({ logConfiguration: own }: Container, { settings }: Sidecar): Container["logConfiguration"] {
  const ownOptions = own?.options ?? {};
  const options = Object.fromEntries(withOneRetryLimit(entriesOf(settings.firelens?.options)));
  const namesAnother = pluginOf(ownOptions) !== undefined && pluginOf(ownOptions) !== pluginOf(options);
  // Options of one output, its API key above all, must not reach another.
  if (own && (namesAnother || isDeferred(ownOptions) || isDeferred(own.secretOptions))) return own;
  const ownNames = [...Object.keys(ownOptions), ...(own?.secretOptions ?? []).map(({ name }) => name)];
  const isFree = ([key]: [string, unknown]): boolean =>
    !ownNames.some((name) => typeof name === "string" && name.toLowerCase() === key.toLowerCase());
  const merged = { ...Object.fromEntries(Object.entries(options).filter(isFree)), ...ownOptions };
  const secretOptions = [
    ...(own?.secretOptions ?? []),
    ...entriesOf(settings.firelens?.secretOptions)
      .filter(isFree)
      .map(([name, valueFrom]) => ({ name, valueFrom })),
  ];
  return compact({
    logDriver: own?.logDriver ?? "awsfirelens",
    options: Object.keys(merged).length > 0 ? merged : undefined,
    secretOptions: secretOptions.length > 0 ? secretOptions : undefined,
  });
}

/** An application's container that starts after `sidecar`, with its variables and mounts, logging to it if it routes. */
export function besideSidecar(container: Container, sidecar: Sidecar): Container {
  const { daemon, settings } = sidecar;
  const containerName = containerNameOf(daemon);
  const variables = entriesOf(settings.application?.environment).map(([name, value]) => ({ name, value }));
  const mounts = mountPointsOf(settings.application?.mounts).filter(
    (mount) => !container.mountPoints?.some((own) => isAt(own.containerPath, mount.containerPath)),
  );
  const waitsAlready = container.dependsOn?.some((dependency) => dependency.containerName === containerName);
  const condition = settings.waitUntil === "healthy" ? "HEALTHY" : "START";
  return {
    ...container,
    ...(!waitsAlready && { dependsOn: [...(container.dependsOn ?? []), { containerName, condition }] }),
    ...(variables.length > 0 && { environment: extended(container.environment, variables, container.secrets) }),
    ...(mounts.length > 0 && { mountPoints: [...(container.mountPoints ?? []), ...mounts] }),
    ...(isRouter(sidecar) && { logConfiguration: routedLogs(container, sidecar) }),
  };
}

function isAt(path: unknown, wanted: string): boolean {
  return typeof path === "string" && normalPath(path) === wanted;
}

/** The task that sidecars join. */
export interface Application {
  target: Target;
  containers: readonly Container[];
  /** Where the user wrote the containers. */
  containersPath: string;
}

function routerProblems({ target, containers, containersPath }: Application, router: Sidecar): Problem[] {
  const { daemon, settings } = router;
  const optOut = `Or do without it: skipDaemons: { ${JSON.stringify(daemon.name)}: "<reason>" }.`;
  return containers.flatMap(({ firelensConfiguration, logConfiguration, name }, index): Problem[] => {
    const at = (...field: string[]): string => pathTo(containersPath, index, ...field);
    if (firelensConfiguration !== undefined) {
      const message = `makes "${name}" a second log router, beside the daemon "${daemon.name}". Remove that container. ${optOut}`;
      return [{ path: at("firelensConfiguration"), message }];
    }
    const driver: unknown = logConfiguration?.logDriver ?? "awsfirelens";
    if (!isUnknown(driver) && driver !== "awsfirelens") {
      const message = `"${String(driver)}" keeps these logs from the daemon "${daemon.name}", which collects them. Remove logConfiguration. ${optOut}`;
      return [{ path: at("logConfiguration", "logDriver"), message }];
    }
    if (settings.firelens !== undefined || logConfiguration?.options !== undefined) return [];
    const why =
      "the logs that it is sent would go nowhere. Name the output: on: { ecsFargate: { firelens: { options } } }.";
    return [gapProblem(daemon, target, "", why)];
  });
}

/** Where `sidecar` clashes with the containers that are in the task before it. */
function containerClashes(sidecar: Sidecar, others: readonly Container[]): [field: string, why: string][] {
  const own = sidecarContainers(sidecar);
  const ports = [
    ...own.flatMap((container) => portClaims(container, "containerPort")),
    ...(isRouter(sidecar) ? [FORWARD_PORT] : []),
  ];
  return others.flatMap((other): [string, string][] => {
    if (own.some(({ name }) => name === other.name)) {
      return [["name", `the task has another container called "${other.name}". Rename one.`]];
    }
    const port = sharedPort(ports, portClaims(other, "containerPort"));
    if (port)
      return [["ports", `"${other.name}" listens on ${port} too, and a task has one network. Change one port.`]];
    const name = sidecar.settings.ports.find(
      ({ name }) => name && listIn(other.portMappings).some((p) => p.name === name),
    )?.name;
    return name ? [["ports", `"${other.name}" has a port called "${name}" too. Rename one.`]] : [];
  });
}

/** Where what `sidecar` adds to the application clashes with what is there, or with what `earlier` sidecars add. */
function additionClashes(
  sidecar: Sidecar,
  earlier: readonly Sidecar[],
  containers: readonly Container[],
): [string, string][] {
  const { environment, mounts } = sidecar.settings.application ?? {};
  const holders = [
    ...containers.map(({ name, mountPoints }) => ({ name, mounts: listIn(mountPoints).filter(isPlainObject) })),
    ...earlier.map(({ daemon, settings }) => ({
      name: daemon.name,
      mounts: mountPointsOf(settings.application?.mounts),
    })),
  ];
  const mountClashes = mountPointsOf(mounts).flatMap(({ containerPath, sourceVolume }) =>
    holders
      .filter(({ mounts }) =>
        mounts.some((m) => isAt(m.containerPath, containerPath) && m.sourceVolume !== sourceVolume),
      )
      .map(({ name }): [string, string] => [
        pathTo("on.ecsFargate.application.mounts", containerPath),
        `"${name}" mounts another volume there. Move one.`,
      ]),
  );
  const variableClashes = entriesOf(environment).flatMap(([name, value]) =>
    earlier
      .filter(({ settings }) =>
        entriesOf(settings.application?.environment).some(
          ([key, other]) => key === name && other !== value && !isUnknown(other) && !isUnknown(value),
        ),
      )
      .map(({ daemon }): [string, string] => [
        pathTo("on.ecsFargate.application.environment", name),
        `the daemon "${daemon.name}" gives it another value. Unset one of the two with null.`,
      ]),
  );
  return [...mountClashes, ...variableClashes];
}

/** Every reason why the application and these sidecars cannot be one task. */
export function clashProblems(application: Application, sidecars: readonly Sidecar[]): Problem[] {
  const { target, containers } = application;
  const [router, ...spare] = sidecars.filter(isRouter);
  return [
    ...spare.map(({ daemon }) =>
      gapProblem(
        daemon,
        target,
        "collects",
        `a task has one log router, and "${router?.daemon.name}" is it. Keep one.`,
      ),
    ),
    ...(router ? routerProblems(application, router) : []),
    ...sidecars.flatMap((sidecar, index) => {
      const earlier = sidecars.slice(0, index);
      return [
        ...containerClashes(sidecar, [...containers, ...earlier.flatMap(sidecarContainers)]),
        ...additionClashes(sidecar, earlier, containers),
      ].map(([field, why]) => gapProblem(sidecar.daemon, target, field, why));
    }),
  ];
}
