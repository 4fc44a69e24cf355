import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect } from 'amqplib';
import { freePort } from './ports.js';

const SERVER = process.env.RABBITMQ_SERVER || '/usr/lib/rabbitmq/bin/rabbitmq-server';
export const hasRabbitMq = existsSync(SERVER);

/** A real broker on loopback, in a temporary folder. `config` is lines of rabbitmq.conf, and `advanced` Erlang terms. */
export async function startRabbitMq({ config = '', advanced = '[].' } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pipeline-rabbitmq-'));
  const [port, distribution, mapper] = [await freePort(), await freePort(), await freePort()];
  const files = {
    'rabbitmq.conf': `listeners.tcp.1 = 127.0.0.1:${port}\ndistribution.listener.interface = 127.0.0.1\n${config}\n`,
    'advanced.config': advanced,
    enabled_plugins: '[].',
    'env.conf': '',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    LANG: 'C.UTF-8',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: mapper,
    RABBITMQ_NODENAME: `test${port}@localhost`,
    RABBITMQ_DIST_PORT: distribution,
    RABBITMQ_CONF_ENV_FILE: join(folder, 'env.conf'),
    RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, 'advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'enabled_plugins'),
    RABBITMQ_MNESIA_BASE: join(folder, 'data'),
    RABBITMQ_LOG_BASE: join(folder, 'log'),
    // Schedulers that spin while idle would take the processor from the tests.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '+sbwt none +sbwtdcpu none +sbwtdio none',
  };
  const url = `amqp://127.0.0.1:${port}`;
  // Our own port mapper, because one that the broker starts would outlive it.
  const epmd = spawn('epmd', [], { env, stdio: 'ignore' });
  let server;
  const killAll = () => {
    if (server?.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
    epmd.kill('SIGKILL');
  };
  process.once('exit', killAll);

  async function start() {
    server = spawn(SERVER, [], { env, cwd: folder, stdio: 'ignore', detached: true });
    while (server.exitCode === null) {
      const connection = await connect(url).catch(() => sleep(100));
      if (connection) return connection.close();
    }
    throw new Error(`RabbitMQ did not start. See ${folder}/log`);
  }

  /** SIGTERM shuts it down in good order, and SIGKILL is a crash. */
  async function stop(signal = 'SIGTERM') {
    if (server.exitCode !== null || server.signalCode !== null) return;
    const exited = once(server, 'exit');
    process.kill(signal === 'SIGKILL' ? -server.pid : server.pid, signal);
    await exited;
  }

  await start();
  return {
    url,
    port,
    start,
    stop,
    /** Runs the rabbitmqctl that is beside the server. */
    control: (...words) => promisify(execFile)(join(dirname(SERVER), 'rabbitmqctl'), words, { env, cwd: folder }),
    restart: (signal) => stop(signal).then(start),
    async remove() {
      await stop('SIGKILL');
      killAll();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
