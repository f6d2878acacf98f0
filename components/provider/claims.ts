// A claim records which resource holds a volume or a container. Docker cannot relabel either, so the claim is an empty
// volume with labels. Being on the host, it survives a failed update and other stacks can see it.
import { shortDigest } from "./digest";
import { type Engine, ignoreStatus } from "./engine";

const SUBJECT = "longshore.claim";
const HOLDER = "longshore.claim.holder";
const NONCE = "longshore.claim.nonce";

export interface Claim {
  /** The name of a volume, or the id of a container. */
  subject: string;
  holder: string;
  /** Random for each `create`, so that a replacement and the resource that it replaces have different claims. */
  nonce: string;
}

const nameOf = ({ subject, holder, nonce }: Claim): string =>
  `longshore-claim-${shortDigest(20, subject, holder, nonce)}`;

/** The claims on `subject`, or all that the host has. */
export async function listClaims(engine: Engine, subject?: string): Promise<Claim[]> {
  type Listed = { Volumes?: { Labels: Record<string, string> }[] | null };
  const filters = JSON.stringify({ label: [subject === undefined ? SUBJECT : `${SUBJECT}=${subject}`] });
  const { Volumes } = await engine.request<Listed>("GET", "/volumes", { query: { filters } });
  return (Volumes ?? []).map(({ Labels }) => ({
    subject: Labels[SUBJECT] ?? "",
    holder: Labels[HOLDER] ?? "",
    nonce: Labels[NONCE] ?? "",
  }));
}

/** Adds `claim` before it drops those that it supersedes, so that the subject is never without one. */
export async function addClaim(engine: Engine, claim: Claim, superseded: readonly Claim[] = []): Promise<void> {
  const Labels = { [SUBJECT]: claim.subject, [HOLDER]: claim.holder, [NONCE]: claim.nonce };
  await engine.request("POST", "/volumes/create", { body: { Name: nameOf(claim), Labels } });
  await dropClaims(
    engine,
    superseded.filter((other) => nameOf(other) !== nameOf(claim)),
  );
}

export async function dropClaims(engine: Engine, claims: readonly Claim[]): Promise<void> {
  for (const claim of claims) await engine.request("DELETE", `/volumes/${nameOf(claim)}`).catch(ignoreStatus(404));
}
