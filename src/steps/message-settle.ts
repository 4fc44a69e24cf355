import { Failure } from '../core/errors.ts';
import { template } from '../core/option-types.ts';
import { DONE } from '../engine/claim.ts';
import { defineStep, type StepDefinition } from './step.ts';

export const messageAck = defineStep({
  summary: 'Ack the message now, whatever later steps do.',
  options: {},
  create: () => ({
    kind: 'control',
    async run(item) {
      item.claim.force(DONE);
      return [item.with({ sent: true })];
    },
  }),
});

function refusal(action: 'nack' | 'drop', summary: string): StepDefinition {
  return defineStep({
    summary,
    options: {
      reason: template({ main: true, default: `message.${action}`, help: 'The cause that a dead letter carries.' }),
    },
    create({ reason }, { language, place }) {
      const cause = language.template(reason);
      return {
        kind: 'control',
        async run(item) {
          const failure = new Failure(action, cause.fill(item), { step: `message.${action} (${place})` });
          // Only a queue can take a record back. Anywhere else this would lose it.
          if (!item.claim.takesBack) throw failure;
          item.claim.force({ kind: 'failed', failure });
          return [];
        },
      };
    },
  });
}

export const messageNack = refusal('nack', 'Return the message to its queue. The record goes no further.');
export const messageDrop = refusal('drop', "Move the message to its queue's dead letters. The record goes no further.");
