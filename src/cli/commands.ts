import { bin } from '../../package.json';
import { checkCommand } from './check.ts';
import type { CommandDefinition } from './command.ts';
import { completionCommand } from './completion.ts';
import { graphCommand } from './graph.ts';
import { jobListCommand, jobResumeCommand, jobShowCommand, jobStopCommand } from './job.ts';
import { msgDeclareCommand, msgReplayCommand, msgStatCommand } from './msg-queues.ts';
import { msgReceiveCommand } from './msg-receive.ts';
import { msgSendCommand } from './msg-send.ts';
import { processCommand } from './process.ts';
import { pullCommand } from './pull.ts';
import { pushCommand } from './push.ts';
import { runCommand } from './run.ts';
import { serveCommand } from './serve.ts';
import { testCommand } from './test.ts';
import { workerCommand } from './worker.ts';

export const SUMMARY = 'Pull, process and push NDJSON streams without losing a record.';

export const COMMANDS: CommandDefinition[] = [
  pullCommand,
  processCommand,
  pushCommand,
  msgSendCommand,
  msgReceiveCommand,
  msgDeclareCommand,
  msgStatCommand,
  msgReplayCommand,
  runCommand,
  checkCommand,
  testCommand,
  graphCommand,
  serveCommand,
  jobListCommand,
  jobShowCommand,
  jobStopCommand,
  jobResumeCommand,
  workerCommand,
  completionCommand,
];

/** The commands that are also installed under their own names. */
export const SHORTHANDS = Object.keys(bin).filter((name) => name !== 'pipeline');

/** The first words of the commands that have two. */
export const FAMILIES: Record<string, string> = {
  msg: 'Send and receive RabbitMQ messages.',
  job: 'List, show, stop and resume jobs.',
};

export const EXAMPLES = [
  "pull orders.csv | process --filter 'total > 100' | push https://crm.test/import --batch-size 500",
  "msg receive 'sales.order.*' --limit 10 | jq .id",
  'pipeline run sync.yml --input since=2026-01-01',
];
