import { didYouMean } from '../core/nearest.ts';
import { formatPath, type Path } from '../core/path.ts';
import { isObject, type Json, member, parse } from '../json/values.ts';

/** What became of the reads of one field by one step. */
export interface Sighting {
  seen: boolean;
  /** The first record that lacked it. */
  sample?: Json;
}

/** Finds the fields that no record ever had, which are most often typos. */
export class FieldWatch {
  private readonly sightings = new Map<string, Sighting & { step: string; path: Path }>();

  sighting(step: string, path: Path): Sighting {
    const key = JSON.stringify([step, path]);
    const sighting = this.sightings.get(key) ?? { step, path, seen: false, sample: undefined };
    this.sightings.set(key, sighting);
    return sighting;
  }

  warnings(): string[] {
    return [...this.sightings.values()].flatMap(({ step, path, seen, sample }) =>
      seen || sample === undefined ? [] : `${step}: no record had "${formatPath(path)}".${nearestField(sample, path)}`,
    );
  }
}

export function nearestField(record: Json, path: Path): string {
  let holder = parse(record);
  let depth = 0;
  while (depth < path.length - 1 && member(holder, path[depth]) !== undefined) holder = member(holder, path[depth++]);
  const names = isObject(holder) ? Object.keys(holder) : [];
  const longer = names.find((name) => name.startsWith(`${path[depth]}-`) || name.startsWith(`${path[depth]} `));
  if (longer)
    return ` For the field "${longer}", write ${formatPath(path.slice(0, depth)) || '$'}[${JSON.stringify(longer)}].`;
  return didYouMean(path[depth], names).replace(/"(.*)"/, (_, name) => `"${formatPath(path.with(depth, name))}"`);
}
