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

const FEW_NAMES = 12;

/** For the keys of a recipe: the nearest name, else all of a few, else where to find them. */
export function nearestOrAll(name: string, names: string[]): string {
  return (
    didYouMean(name, names) ||
    (names.length <= FEW_NAMES ? ` It has ${names.join(', ')}.` : ' See: man pipeline-recipe')
  );
}
