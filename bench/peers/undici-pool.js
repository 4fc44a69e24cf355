// Posts each line of stdin, 16 at a time, with nothing around the library.
import { readFileSync } from 'node:fs';
import { Pool } from 'undici';

const pool = new Pool(process.argv[2], { connections: 16 });
const lines = readFileSync(0, 'utf8').trimEnd().split('\n').values();
const post = async () => {
  for (const body of lines) {
    const answer = await pool.request({
      path: '/',
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    await answer.body.text();
  }
};
await Promise.all(Array.from({ length: 16 }, post));
await pool.close();
