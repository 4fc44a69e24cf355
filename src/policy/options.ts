import {
  choice,
  count,
  duration,
  expression,
  positive,
  rate,
  size,
  statuses,
  structure,
  text,
  toggle,
} from '../core/option-types.ts';
import type { Values } from '../core/options.ts';

export const policyOptions = {
  retry: count({
    help: 'More attempts after a timeout, a network error, HTTP 408, 429 or 5xx, a non-zero exit or a throw.',
  }),
  retryOn: statuses({ needs: ['retry'], help: 'The HTTP or exit statuses to retry instead, such as 409,5xx.' }),
  delay: duration({ default: '1s', needs: ['retry'], help: 'Wait before a retry. A longer Retry-After wins.' }),
  backoff: choice(['fixed', 'linear', 'exponential'], {
    default: 'fixed',
    needs: ['retry'],
    help: 'How the wait grows.',
  }),
  maxDelay: duration({ default: '30s', needs: ['retry'], help: 'Longest wait that backoff may reach.' }),
  jitter: toggle({ needs: ['retry'], help: 'Wait between half of the delay and all of it.' }),
  timeout: duration({ help: 'Limit for each attempt. Without it, HTTP gives up after 30s without progress.' }),
  throttle: rate({ help: 'Start at most N attempts in any span of D, retries included.' }),
  concurrency: positive({ help: 'Calls in flight at once. 1 by default.' }),
  orderBy: expression({ needs: ['concurrency'], help: 'Keep calls with the same key in sequence.' }),
  unordered: toggle({ needs: ['concurrency', 'priority'], help: 'Hand records on as they finish.' }),
  priority: expression({
    argument: 'P',
    help: 'Who gets the next free slot: critical, high, normal, low, background, 0-100 or an expression.',
  }),
  cache: duration({ help: 'Keep successful results this long.' }),
  cacheDir: text({ argument: 'DIR', needs: ['cache'], help: 'Keep the cache across runs.' }),
  cacheStale: duration({ needs: ['cache'], help: 'When a call fails, use a result that expired up to this long ago.' }),
  breaker: rate({ help: 'After N failures in a row, fail at once for D, then let one probe through.' }),
  breakerBy: expression({ needs: ['breaker'], help: 'Keep one breaker for each key.' }),
  fallback: structure({ argument: 'JSON', help: 'The result when all else failed. In a recipe it may be a step.' }),
  onError: choice(['propagate', 'skip', 'log', 'wrap'], { default: 'propagate', help: 'What a failed record does.' }),
  maxErrors: count({ needs: ['onError', 'deadLetter'], help: 'Stop the run when more records than this have failed.' }),
  deadLetter: structure({
    argument: 'TARGET',
    help: 'Send failed records to this file, URL or queue as {record, error, …}, go on, and exit 3. "process --map record" gets them back.',
  }),
};
export type PolicyOptions = Values<typeof policyOptions>;

export const batchOptions = {
  batchSize: positive({
    help: 'Give each call up to N records at once. Where the run goes on after a failure, a failed batch is halved until its bad records are found.',
  }),
  batchBytes: size({ help: 'Close a batch before it passes this size.' }),
  batchWait: duration({
    default: '1s',
    needs: ['batchSize', 'batchBytes'],
    help: 'Close a batch this long after its first record.',
  }),
};
