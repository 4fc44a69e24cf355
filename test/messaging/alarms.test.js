import { describe, expect, test } from 'vitest';
import { ndjson, numbered, until } from '../support/shell.js';
import { idsOf, lacksBroker, range, useBroker } from './support.js';

describe.skipIf(lacksBroker)('a broker that is low on disk', () => {
  const broker = useBroker();

  test('holds up senders and dead letters, but no receiver and no stop, and nothing is lost', async () => {
    const [sending, receiving, stopping] = [
      await broker.shell([]),
      await broker.shell(numbered(20)),
      await broker.shell([]),
    ];
    await broker.control('set_disk_free_limit', '1000000GB');
    const sender = sending.start('msg send --queue $Q');
    sender.stdin.end(ndjson(numbered(3000)));
    const receiver = receiving.start(`msg receive --queue $Q --drain --failure-action drop --exec 'grep -v :[1-9]}'`);
    const signalled = stopping.start('exec msg send $Q 1 --queue $Q --grace 100ms');
    const late = stopping.start('msg send $Q 1 --queue $Q --deadline 2s');
    const impatient = stopping.start('msg send $Q 1 --queue $Q --timeout 1s');
    await until(() => [sender, receiver, signalled].every(({ stderr }) => stderr.includes('low on disk')));
    signalled.kill('SIGTERM');
    await until(() => [signalled, late, impatient].every(({ status }) => status !== undefined));
    expect([signalled.status, late.status, impatient.status]).toEqual([143, 124, 1]);
    await until(() => receiver.stderr.includes('{"id":19}'));
    expect([sender.status, receiver.status]).toEqual([undefined, undefined]);

    await broker.control('set_disk_free_limit', '1MB');
    expect(await sender.done).toMatchObject({ status: 0, stderr: expect.stringContaining('takes messages again') });
    expect(idsOf((await sending.sh('msg receive --queue $Q --drain --ack auto')).records)).toEqual(range(3000));
    expect([(await receiver.done).status, await broker.count(receiving.queue)]).toEqual([3, 0]);
    expect((await receiving.sh('msg receive --queue $Q.dead --drain')).records).toEqual(numbered(10).slice(1));
  });
});
