import type { JobSettings } from '../../../schemas/job.js';
import type { RetryPolicy } from '../../../schemas/retry.js';
import { toMillis } from '../../../schemas/time.js';
import type { FailureDetails } from '../handlers/handler.js';

export interface Failure extends FailureDetails {
  error: string;
  stack?: string | undefined;
}

export type AfterFailure = { state: 'failed' | 'unconfirmed' } | { state: 'retrying'; delay: number };

export const longestRetryAfter = 86_400_000;

/** The wait before the next retry, or nothing when the budget is spent. `random` is from 0 to 1. */
function retryDelay(policy: RetryPolicy, retriesSpent: number, random: number): number | undefined {
  const { delays, max = 0, base = '1s', cap = '5m' } = policy;
  if (delays) return delays[retriesSpent] === undefined ? undefined : toMillis(delays[retriesSpent]);
  if (retriesSpent >= max) return undefined;
  const ceiling = Math.min(toMillis(base) * 2 ** retriesSpent, toMillis(cap));
  return Math.round((ceiling * (1 + random)) / 2);
}

export function hasRetryLeft(policy: RetryPolicy, retriesSpent: number): boolean {
  return retryDelay(policy, retriesSpent, 0) !== undefined;
}

export function afterFailure(
  { retry, onUnknown }: Pick<JobSettings, 'retry' | 'onUnknown'>,
  retriesSpent: number,
  failure: Failure,
  random: number,
): AfterFailure {
  if (failure.kind === 'unknown' && onUnknown !== 'retry') {
    return { state: onUnknown === 'confirm' ? 'unconfirmed' : 'failed' };
  }
  const delay = failure.permanent ? undefined : retryDelay(retry, retriesSpent, random);
  if (delay === undefined) return { state: 'failed' };
  return { state: 'retrying', delay: Math.max(delay, Math.min(Math.ceil(failure.retryAfter || 0), longestRetryAfter)) };
}
