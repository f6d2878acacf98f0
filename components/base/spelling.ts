import { distance } from "fastest-levenshtein";

const LONGEST_WORD = 100;

const letters = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");

/** The candidate that `word` is most likely a misspelling of, if any is near. */
export function likelySpelling(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const typed = letters(word);
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const candidateDistance = distance(typed, letters(candidate));
    if (candidateDistance < bestDistance && candidateDistance < typed.length) {
      best = candidate;
      bestDistance = candidateDistance;
    }
  }
  return best;
}

/** A sentence that leads from a wrong word to a right one: the likely spelling, or else the choices. */
export function suggestion(word: string, candidates: Iterable<string>): string {
  const choices = [...candidates];
  const likely = likelySpelling(word, choices);
  if (likely !== undefined) return `Did you mean "${likely}"?`;
  return choices.length > 0 ? `Use one of: ${choices.join(", ")}.` : "Remove it.";
}
