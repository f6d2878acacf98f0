// The volumes of an engine.
import { type Engine, EngineError, ignoreStatus } from "../engine";
import { listContainers, nameOf } from "../engine/containers";
import { OWNER_LABEL, SUFFIX_LENGTH, specOf, taskNamePrefix, type VolumeInputs } from "./settings";

/** A volume as the engine describes it. */
export interface Volume {
  Name: string;
  Driver: string;
  Mountpoint: string;
  Options?: Record<string, string> | null;
  Labels?: Record<string, string> | null;
}

export function inspectVolume(
  engine: Engine,
  name: string,
  { timeoutSeconds }: VolumeInputs,
): Promise<Volume | undefined> {
  return engine.request<Volume>("GET", `/volumes/${name}`, { timeoutSeconds }).catch(ignoreStatus(404));
}

/** The volumes that were made as task volumes, but for those of EFS, which have no label. */
export async function listTaskVolumes(engine: Engine): Promise<Volume[]> {
  const query = { filters: JSON.stringify({ label: [OWNER_LABEL] }) };
  return (await engine.request<{ Volumes?: Volume[] | null }>("GET", "/volumes", { query })).Volumes ?? [];
}

/** Hides secret options and labels, which a driver may repeat in its error. */
function withoutSecrets(message: string, inputs: VolumeInputs): string {
  if (!inputs.hasSecrets) return message;
  const { options, labels } = specOf(inputs);
  const values = [...Object.values(options), ...Object.values(labels)];
  const parts = [...values, ...values.flatMap((value) => value.split(/[,=]/))].filter((part) => part.length > 3);
  return parts.reduce((text, part) => text.replaceAll(part, "[secret]"), message);
}

/** Creates a volume. If one of that name exists, the engine returns it unchanged. */
export async function createVolume(
  engine: Engine,
  name: string,
  inputs: VolumeInputs,
  owner?: string,
): Promise<Volume> {
  const { driver, options, labels } = specOf(inputs);
  const body = { Name: name, Driver: driver, DriverOpts: options, Labels: { ...labels, [OWNER_LABEL]: owner } };
  try {
    return await engine.request<Volume>("POST", "/volumes/create", { body, timeoutSeconds: inputs.timeoutSeconds });
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    throw new Error(`${engine.label} did not create the volume ${name}: ${withoutSecrets(error.message, inputs)}`);
  }
}

/** Removes a volume, never by force. The error names the containers that use it. */
export async function removeVolume(engine: Engine, name: string, { timeoutSeconds }: VolumeInputs): Promise<void> {
  try {
    await engine.request("DELETE", `/volumes/${name}`, { timeoutSeconds }).catch(ignoreStatus(404));
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    const users = await listContainers(engine, { volume: [name] });
    if (users.length === 0) throw new Error(`${engine.label} did not remove the volume ${name}: ${error.message}`);
    const names = users.map((user) => `${nameOf(user)} (${user.State})`).join(", ");
    throw new Error(`The volume ${name} on ${engine.label} is in use by ${names}. Remove the containers first.`);
  }
}

const sorted = (map: Record<string, string>): string => JSON.stringify(Object.fromEntries(Object.entries(map).sort()));

/** The settings in which `volume` differs from `inputs`, each with a phrase for messages. */
export function differences(volume: Volume, inputs: VolumeInputs): Record<string, string> {
  const wanted = specOf(inputs);
  const { [OWNER_LABEL]: _owner, ...labels } = volume.Labels ?? {};
  // The engine adds the default tag to the name of a managed plugin.
  const untagged = (driver: string): string => driver.replace(/:latest$/, "");
  const sides = {
    driver: [untagged(volume.Driver), untagged(wanted.driver)],
    driverOpts: [sorted(volume.Options ?? {}), sorted(wanted.options)],
    labels: [sorted(labels), sorted(wanted.labels)],
  };
  return Object.fromEntries(
    Object.entries(sides)
      .filter(([, [found, asked]]) => found !== asked)
      .map(([field, [found, asked]]) => [
        field,
        inputs.hasSecrets && field !== "driver" ? `other ${field} (secret)` : `${field} ${found} instead of ${asked}`,
      ]),
  );
}

/** Whether a resource with these inputs can use `volume` as it is. */
export function matchesInputs(volume: Volume, inputs: VolumeInputs): boolean {
  if (inputs.scope === "shared") return volume.Name === inputs.name;
  const isNamed = !inputs.ebs && volume.Name.slice(0, -SUFFIX_LENGTH) === taskNamePrefix(inputs);
  return isNamed && Object.keys(differences(volume, inputs)).length === 0;
}

/** Whether this is still the task volume that state names. An EFS volume has no label, and is known by its name and options. */
export function isOwn(volume: Volume, inputs: VolumeInputs): boolean {
  const isMarked = inputs.efs !== undefined || volume.Labels?.[OWNER_LABEL] === inputs.owner;
  return isMarked && Object.keys(differences(volume, inputs)).length === 0;
}
