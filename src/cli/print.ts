import { READER_GONE, stdout } from '../connectors/stdio/stdout.ts';

/** For commands whose whole output is at hand. Returns their exit status. */
export async function print(text: string): Promise<number> {
  try {
    await stdout().write(Buffer.from(text));
  } catch (error) {
    if (error !== READER_GONE) throw error;
  }
  return 0;
}

export function printRecords(records: unknown[]): Promise<number> {
  return print(records.map((record) => `${JSON.stringify(record)}\n`).join(''));
}
