// A small, deliberately unreliable service for the recipes: node recipes/demo/service.js [PORT]
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const CUSTOMERS = { 1: 'gold', 2: 'silver', 3: 'gold' };
const ORDERS = [
  { id: 1, customer: 1, total: 120, priority: 'normal' },
  { id: 2, customer: 2, total: 35, priority: 'background' },
  { id: 3, customer: 3, total: 2400, priority: 'low' },
  { id: 4, customer: 9, total: 80, priority: 'critical' },
  { id: 5, customer: 1, total: -5, priority: 'normal' },
  { id: 6, customer: 2, total: 1500, priority: 'high' },
];
const ARCHIVE = ['anvil', 'lamp', 'lantern'];
const PAGE_SIZE = 4;

const visits = new Map();
const stored = [];

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function refuse(status, message) {
  throw new Refusal(status, message);
}

/** Each gets the second part of the path, the query, the body, and how often that URL was asked for before. */
const ROUTES = {
  'GET /hello': () => ({ hello: 'world' }),
  'GET /orders': ({ query }) => {
    const page = Number(query.get('page') ?? 1);
    return ORDERS.filter(({ id }) => id >= query.get('from')).slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  },
  'GET /customers': ({ name }) => ({ tier: CUSTOMERS[name] ?? refuse(404, 'no such customer') }),
  // Two of every three requests fail, and those for order 4 all do.
  'GET /tracking': ({ name, before }) =>
    before % 3 === 2 && name !== '4' ? { status: 'shipped' } : refuse(503, 'try again'),
  // Every second request fails.
  'GET /rates': ({ before }) => (before % 2 === 0 ? { EUR: 0.9, GBP: 0.8 } : refuse(503, 'try again')),
  'GET /labels': ({ name }) => sleep(200, { label: `L-${name}` }),
  'POST /dispatch': ({ body }) => sleep(50, { dispatched: body.id }),
  'POST /analysis': ({ body }) => sleep(300, { risk: body.total > 2000 ? 'high' : 'low' }),
  'GET /services': ({ name }) => (name === 'billing' ? refuse(500, 'billing is down') : { up: true }),
  'GET /search': ({ name, query }) => {
    const known = { index: ['lamp'], replica: ['lamp', 'lantern'], archive: ARCHIVE }[name] ?? [];
    const word = query.get('q');
    return known.includes(word) ? { from: name, hits: [word] } : refuse(503, `the ${name} cannot answer`);
  },
  'POST /store': ({ body }) => ({ stored: stored.push(...[body].flat()) }),
  'GET /store': () => stored,
};

async function answer(request) {
  const { pathname, searchParams: query } = new URL(request.url, 'http://localhost');
  const [, first, name] = pathname.split('/');
  const route = ROUTES[`${request.method} /${first}`] ?? refuse(404, `try one of: ${Object.keys(ROUTES).join(', ')}`);
  const text = Buffer.concat(await request.toArray()).toString();
  const before = visits.get(request.url) ?? 0;
  visits.set(request.url, before + 1);
  return route({ name, query, before, body: JSON.parse(text || '{}') });
}

const server = createServer(async (request, response) => {
  const body = await answer(request).catch((error) => {
    response.statusCode = error.status ?? 400;
    return { error: error.message };
  });
  response.setHeader('content-type', 'application/json').end(`${JSON.stringify(body)}\n`);
});
server.on('error', ({ message }) => {
  console.error(`${message}. Give another port as the argument.`);
  process.exitCode = 1;
});
server.listen(Number(process.argv[2] ?? 8787), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
