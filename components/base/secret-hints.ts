import { isUnknown } from "./unknown";

const SECRET_NAME =
  /(^|_)(PASSWORD|PASSWD|PASS|PASSPHRASE|SECRET|TOKEN|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET|LICEN[SC]E|SIGNING|ENCRYPTION)_?KEY(_BASE)?)$|PASSWORD$/;
const SECRET_TEXT = [
  /\b(AKIA|ASIA)[A-Z0-9]{16}\b/,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----/,
  /:\/\/[^\s/:@]{0,256}:(?!\$)[^\s/@]{1,256}@/,
  /\b(gh[pousr]_[A-Za-z0-9]{36}|xox[abprs]-[A-Za-z0-9-]{10})/,
];
/** Empty, a switch, or a pointer to where the secret is kept. */
const NO_SECRET = /^(|true|false|arn:.*|\/[\w./-]*|\$[({]\w+[)}])$/i;

/** Whether a variable seems to hold a secret. A value that is not known yet is judged by its name alone. */
export function looksSecret(name: string, value: unknown): boolean {
  const hasSecretName = SECRET_NAME.test(
    name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .replace(/\W/g, "_")
      .toUpperCase(),
  );
  if (isUnknown(value)) return hasSecretName;
  if (typeof value !== "string") return false;
  return SECRET_TEXT.some((pattern) => pattern.test(value)) || (hasSecretName && !NO_SECRET.test(value));
}
