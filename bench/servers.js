// The HTTP server and the broker that rows share, each started on first use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startRabbitMq } from '../test/support/rabbitmq.js';
import { FOLDER } from './data.js';
import { env, shell } from './measure.js';

const cleanUps = [];

export async function stopServices() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}

export function background(command, ...words) {
  const child = spawn(command, words, { cwd: FOLDER, env });
  const exited = once(child, 'exit');
  child.stop = () => child.kill() && exited;
  cleanUps.push(child.stop);
  return child;
}

let server;

export async function httpUrl() {
  server ??= String(await once(background('node', join(env.PEERS, 'http-server.js')).stdout, 'data')).trim();
  return server;
}

let rabbit;

export async function useBroker() {
  if (rabbit) return;
  rabbit = await startRabbitMq();
  env.AMQP_URL = rabbit.url;
  cleanUps.push(() => rabbit.remove());
  await shell('msg declare bench bench 2> /dev/null');
}
