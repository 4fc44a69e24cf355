import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { dataSet } from './data.js';
import { median, race, recipe, shell } from './measure.js';
import { background, httpUrl, useBroker } from './servers.js';

/** From the first pull to the end of the last push, as the server sees it. */
async function pipelined(scriptFor) {
  let span = [];
  const stages = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const page = Number(searchParams.get('page') ?? 1);
    span[0] ??= performance.now();
    await sleep(pathname === '/process' ? 500 : 250);
    span[1] = performance.now();
    response
      .writeHead(200, pathname === '/pull' && page < 6 ? { link: `</pull?page=${page + 1}>; rel=next` } : {})
      .end(`{"set":${page}}`);
  });
  await once(stages.listen(0, '127.0.0.1'), 'listening');
  const times = [];
  for (let run = 0; run < 3; run++) {
    span = [];
    await shell(scriptFor(`http://127.0.0.1:${stages.address().port}`));
    times.push((span[1] - span[0]) / 1000);
  }
  stages.close();
  return [`${median(times).toFixed(3)} s`, `${(6 / median(times)).toFixed(2)}× one after another`];
}

export const pipelining = Object.fromEntries(
  [1, 4].flatMap((concurrency) => [
    [
      `six sets, recipe, concurrency ${concurrency}`,
      () =>
        pipelined((url) =>
          recipe('sets.yml', {
            pipeline: [
              { pull: `${url}/pull`, paginate: 'link' },
              { http: `${url}/process`, concurrency },
              { push: `${url}/push` },
            ],
          }),
        ),
    ],
    [
      `six sets, shell pipe, concurrency ${concurrency}`,
      () =>
        pipelined(
          (url) =>
            `pull ${url}/pull --paginate link | process --http ${url}/process --concurrency ${concurrency} | push ${url}/push`,
        ),
    ],
  ]),
);

export const calls = {
  async 'push 100,000 requests, with retry, timeout and concurrency 16'() {
    const [url, file] = [await httpUrl(), dataSet('logs', 1e5)];
    const contenders = {
      ours: `push ${url} --retry 3 --timeout 5s --concurrency 16 < ${file}`,
      'a bare undici pool': `node $PEERS/undici-pool.js ${url} < ${file}`,
    };
    return race(contenders, { after: `pull ${url}/count`, runs: 3, slow: 10 });
  },
  'a command for each of 1,000 records'() {
    const file = dataSet('customers', 1000);
    return race(
      {
        ours: `process --exec cat --concurrency 2 ${file}`,
        'GNU parallel': `parallel --will-cite -k -j 2 echo {} < ${file}`,
      },
      { runs: 3 },
    );
  },
  async 'each over 100,000 items'() {
    const run = recipe('each.yml', {
      inputs: [{ name: 'n', type: 'integer' }],
      tasks: [{ each: '${range(1, n)}', iteratee: { var: '${item}' } }],
    });
    const [tenth, all] = [
      (await shell(`${run} --input n=10000`)).seconds,
      (await shell(`${run} --input n=100000`)).seconds,
    ];
    return [`${all.toFixed(3)} s`, `${(all / tenth).toFixed(1)} times as long as 10,000 items`];
  },
};

const fill = (count) => `node $PEERS/amqplib-loop.js send bench < ${dataSet('logs', count)}`;

async function brokerRace(contenders, options) {
  await useBroker();
  return race(contenders, { slow: 10, ...options });
}

export const broker = {
  'send 50,000 messages': () =>
    brokerRace(
      { ours: `msg send bench < ${dataSet('logs', 5e4)}`, 'a bare amqplib loop': fill(5e4) },
      { after: 'msg receive --queue bench --drain --ack auto' },
    ),
  'receive 100,000 messages into a file': () =>
    brokerRace(
      {
        ours: 'msg receive --queue bench --limit 100000 > got',
        'a bare amqplib loop': 'node $PEERS/amqplib-loop.js receive bench 100000 > got',
      },
      { before: fill(1e5), after: 'cat got' },
    ),
  'receive 20,000 messages with --ack auto': () =>
    brokerRace(
      {
        ours: 'msg receive --queue bench --limit 20000 --ack auto',
        'amqp-consume': 'amqp-consume --url $AMQP_URL -q bench -c 20000 -p 100 -- awk 1',
      },
      { before: fill(2e4) },
    ),
  async 'queue to HTTP through a linked pipe, 30,000 messages'() {
    const url = await httpUrl();
    const contenders = {
      ours: `msg receive --queue bench --limit 30000 | push ${url} --concurrency 16`,
      'the same as a recipe': recipe('link.yml', {
        pipeline: [{ 'message.receive': { queue: 'bench', limit: 3e4 } }, { push: url, concurrency: 16 }],
      }),
    };
    return brokerRace(contenders, { before: fill(3e4), after: `pull ${url}/count` });
  },
  'a plain file through a pipe of two commands'() {
    const file = dataSet('logs');
    // A named pipe gets neither notes nor a link.
    return race(
      { ours: `pull ${file} | process --pick id`, 'a named pipe': `pull ${file} > fifo & process --pick id < fifo` },
      { before: 'rm -f fifo; mkfifo fifo' },
    );
  },
};

async function onWorkers(workers, perWorker, tasks, millis) {
  await useBroker();
  const started = Array.from({ length: workers }, () =>
    background('pipeline', 'worker', '--node', 'bench', '--allow', 'sleep', '--concurrency', perWorker),
  );
  await Promise.all(started.map(({ stderr }) => once(stderr, 'data')));
  const { seconds } = await shell(
    recipe('tasks.yml', {
      tasks: [{ each: `\${range(1, ${tasks})}`, concurrency: 400, iteratee: { sleep: millis, node: 'bench' } }],
    }),
  );
  await Promise.all(started.map((worker) => worker.stop()));
  return seconds;
}

export const workers = {
  async '10,000 trivial tasks through a worker'() {
    const seconds = await onWorkers(1, 100, 10_000, 0);
    return [`${seconds.toFixed(3)} s`, `${Math.round(10_000 / seconds)} tasks a second`];
  },
  async 'tasks that wait 200 ms, 20 for each of 8 workers'() {
    const [one, eight] = [await onWorkers(1, 1, 20, 200), await onWorkers(8, 1, 160, 200)];
    return [`${eight.toFixed(3)} s`, `${Math.round((one / eight) * 100)}% of linear from 1 worker`];
  },
};
