import { distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?`, or nothing when no name is close. */
export function didYouMean(name: string, names: Iterable<string>): string {
  const wanted = name.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(name.length / 2)) + 1;
  for (const candidate of names) {
    const gap = distance(wanted, candidate.toLowerCase());
    if (candidate !== name && gap < bestDistance && gap < Math.max(name.length, candidate.length)) {
      best = candidate;
      bestDistance = gap;
    }
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
