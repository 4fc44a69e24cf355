import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ROOT } from '../support/shell.js';
import { project } from './support.js';

const page = readFileSync(`${ROOT}docs/recipes.md`, 'utf8');
const blocks = (language) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map((match) => match[1]);
const PRINTED = [
  /^{"total":150,"country":"FR","checked":"[\d-]{10}"}\n$/,
  /^{"counts":\[2\]}\n$/,
  /^$/,
  /^{"words":\["small","large"\]}\n$/,
  /^sorted\n$/,
  /^{"loud":"HELLO"}\n$/,
];

test.each(blocks('yaml').map((recipe, index) => [index, recipe]))(
  'example %i of the recipes page runs',
  async (index, recipe) => {
    const orders = [
      { total: 150, country: 'FR' },
      { total: 5, country: 'NZ' },
    ];
    const box = project({ 'r.yml': recipe, 'shout.mjs': blocks('js')[0], 'orders.ndjson': orders });
    const { status, stdout, stderr } = await box.sh('pipeline run r.yml');
    expect([status, stderr, stdout]).toEqual([0, '', expect.stringMatching(PRINTED[index])]);
  },
);
