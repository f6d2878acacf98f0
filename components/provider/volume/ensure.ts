// Finds or makes the Docker volume of a resource.
import { dropClaims, listClaims } from "../claims";
import type { Engine } from "../engine";
import { warn } from "../report";
import { createVolume, differences, inspectVolume, matchesInputs, type Volume } from "./docker-volumes";
import { heldVolumes, keepAsShared, ownerLabel, takeOver } from "./holders";
import { isTaskVolumeName, OWNER_LABEL, taskVolumeName, type VolumeInputs } from "./settings";

function ambiguity({ Name }: Volume, { label }: Engine): Error {
  return new Error(
    `The volume ${Name} on ${label} was made for a resource of this name by an earlier version of Longshore, which did ` +
      "not record whose it is. Run `pulumi up` once, without --replace, on the stack that has it, and then try again. " +
      'If no stack has it, use it with scope: "shared" and that name, or remove it with `docker volume rm`.',
  );
}

/** The task volume that the resource holds already, after a crash or as a replacement, or else a new one. */
export async function taskVolume(engine: Engine, inputs: VolumeInputs, nonce: string): Promise<Volume> {
  const { identity: holder = inputs.owner, formerly, owner } = inputs;
  const claimed = async (volume: Volume): Promise<Volume> => {
    await takeOver(engine, { subject: volume.Name, holder, nonce });
    return volume;
  };
  const matching = async (holders: (string | undefined)[]): Promise<Volume | undefined> =>
    (await heldVolumes(engine, holders)).find((volume) => matchesInputs(volume, inputs));

  const held = await matching([holder, formerly]);
  if (held) return claimed(held);
  // A volume that is marked only with this URN may belong to an earlier stack of the same name.
  const namesake = await matching([owner]);
  if (namesake && (await listClaims(engine, namesake.Name)).length === 0) throw ambiguity(namesake, engine);

  for (let attempt = 0; ; attempt++) {
    const subject = taskVolumeName(inputs, attempt);
    const found = await inspectVolume(engine, subject, inputs);
    if (found === undefined) {
      // Any claims on this name are left from a volume that was removed by hand.
      await dropClaims(engine, await listClaims(engine, subject));
      if (!inputs.efs) return createVolume(engine, subject, inputs, ownerLabel({ subject, holder, nonce }));
    }
    // An EFS volume has no label, so its name and options are all there is to know it by.
    if (inputs.efs && (!found || matchesInputs(found, inputs)))
      return claimed(await createVolume(engine, subject, inputs));
    if (!inputs.hasSecrets && !found?.Labels?.[OWNER_LABEL])
      warn(`The volume ${subject} on ${engine.label} was made by something else, and is left alone.`);
  }
}

/** The shared volume of that name, which is never re-created. */
export async function sharedVolume(engine: Engine, inputs: VolumeInputs): Promise<Volume> {
  const { name, autoprovision, matchFullConfig } = inputs;
  const subject = `The shared volume ${name} on ${engine.label}`;
  const found = await inspectVolume(engine, name, inputs);
  if (found && isTaskVolumeName(name)) await keepAsShared(engine, name, inputs.identity ?? inputs.owner);
  if (!autoprovision) {
    if (found) return found;
    throw new Error(`${subject} does not exist. Create it, or set autoprovision.`);
  }
  // Another stack may create it first, so the engine's answer is compared too.
  const volume = found ?? (await createVolume(engine, name, inputs));
  const differing = differences(volume, inputs);
  const how = `${subject} has ${Object.values(differing).join(", and ")}. A shared volume is never re-created`;
  if (Object.keys(differing).length === 0) return volume;
  if (differing.driver !== undefined || matchFullConfig)
    throw new Error(`${how}: match its settings, or use another name.`);
  warn(`${how}, so it is used as it is.`);
  return volume;
}
