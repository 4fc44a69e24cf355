import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SAMPLES, sandbox } from '../support/shell.js';

const isThere = existsSync(SAMPLES);
if (!isThere) console.warn('SKIPPED: these tests need the sample files. Name their folder in SAMPLES.');
const records = async (script) => (await sandbox({ S: SAMPLES }).sh(script)).records;

describe.skipIf(!isThere)('real files', () => {
  it.each([
    [
      `pull "$S/earthquakes.json" --items features | process --aggregate '[count(), sum(properties.mag >= 4.5 ? 1 : 0)]'`,
      [1707, 85],
    ],
    [
      `process "$S/airports.csv" --aggregate '[count(), sum(state == "TX" ? 1 : 0), sum(iata === "0E8" ? 1 : 0)]'`,
      [3376, 209, 1],
    ],
    [`process "$S/zipcodes.csv" --aggregate '[count(), first(zip_code)]'`, [42049, '00501']],
    [`pull "$S/airports.csv" | push a.csv; cmp a.csv "$S/airports.csv" && echo true`, true],
  ])('%s', async (script, answer) => expect(await records(script)).toEqual([answer]));

  it('reads csv-spectrum', async () => {
    const folder = join(SAMPLES, 'csv-spectrum');
    const names = readdirSync(folder).filter((name) => name.endsWith('.csv'));
    const expected = names.flatMap((name) =>
      JSON.parse(readFileSync(join(folder, name.replace(/csv$/, 'json')), 'utf8')),
    );
    expect(names).toHaveLength(11);
    expect(await records(`cd "$S/csv-spectrum"; pull ${names.join(' ')}`)).toEqual(expected);
  });
});
