/** `os/architecture`, with an optional `/variant`. */
export const PLATFORM = /^\w+\/\w+(\/[\w.]+)?$/;

const ARCHITECTURES = new Map([
  ["x86_64", "amd64"],
  ["aarch64", "arm64"],
  ["i386", "386"],
]);
/** The variant that an architecture has when none is stated. */
const USUAL_VARIANTS = new Map([
  ["amd64", "v1"],
  ["arm64", "v8"],
]);

/** One spelling of each platform: `linux/aarch64/v8` is `linux/arm64`. */
export function normalPlatform(platform: string): string {
  const [os, given = "", variant] = platform.toLowerCase().split("/");
  const architecture = ARCHITECTURES.get(given) ?? given;
  return [os, architecture, variant === USUAL_VARIANTS.get(architecture) ? "" : variant].filter(Boolean).join("/");
}

/** The choice that fits `platform` best: an exact match, or else one that differs only by an unstated variant. */
export function forPlatform<T extends { platform: string }>(choices: readonly T[], platform: string): T | undefined {
  const wanted = normalPlatform(platform);
  return (
    choices.find((choice) => choice.platform === wanted) ??
    choices.find((choice) => choice.platform.startsWith(`${wanted}/`) || wanted.startsWith(`${choice.platform}/`))
  );
}
