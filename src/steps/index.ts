import { aggregate } from './aggregate.ts';
import { batch } from './batch.ts';
import { each } from './each.ts';
import { exec } from './exec.ts';
import { explode } from './explode.ts';
import { fail } from './fail.ts';
import { filter } from './filter.ts';
import { http } from './http.ts';
import { limit } from './limit.ts';
import { lookup } from './lookup.ts';
import { mailSend } from './mail-send.ts';
import { map } from './map.ts';
import { messageReceive } from './message-receive.ts';
import { messageSend } from './message-send.ts';
import { messageAck, messageDrop, messageNack } from './message-settle.ts';
import { moduleStep } from './module.ts';
import { omit } from './omit.ts';
import { fork, parallel } from './parallel.ts';
import { pick } from './pick.ts';
import { print } from './print.ts';
import { pull } from './pull.ts';
import { push } from './push.ts';
import { randomInt } from './random-int.ts';
import { set } from './set.ts';
import { sleep } from './sleep.ts';
import { sort } from './sort.ts';
import type { StepDefinition } from './step.ts';
import { subflow } from './subflow.ts';
import { switchStep } from './switch.ts';
import { unique } from './unique.ts';
import { until } from './until.ts';
import { validate } from './validate.ts';
import { variable } from './var.ts';

/** These are also the flags of `process`. */
export const PROCESS_STEPS: Record<string, StepDefinition> = {
  filter,
  map,
  set,
  pick,
  omit,
  explode,
  unique,
  limit,
  until,
  sort,
  lookup,
  aggregate,
  validate,
  http,
  exec,
  module: moduleStep,
};

export const STEPS: Record<string, StepDefinition> = {
  pull,
  'message.receive': messageReceive,
  ...PROCESS_STEPS,
  batch,
  push,
  'message.send': messageSend,
  'mail.send': mailSend,
  'message.ack': messageAck,
  'message.nack': messageNack,
  'message.drop': messageDrop,
  print,
  sleep,
  var: variable,
  randomInt,
  fail,
  each,
  parallel,
  fork,
  switch: switchStep,
  subflow,
};
