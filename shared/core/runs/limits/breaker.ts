import type { BreakerStatus } from '../../../../schemas/flow.js';
import { toIsoOrNull } from '../../../../schemas/time.js';
import type { LimitOf } from '../../jobs/flow.js';
import { flowOf } from '../../jobs/flow.js';
import type { JobRow } from '../../jobs/job-row.js';
import { settingsOf } from '../../jobs/job-row.js';
import type { Failure } from '../retry-policy.js';
import { longestRetryAfter } from '../retry-policy.js';

/** What a job's breaker remembers. These functions change it in place. */
export interface Breaker {
  /** A change to what the job calls gives it a new breaker, which is closed. */
  revision?: string;
  /** The failures in a row: how many, since when, and the latest cause. */
  failures?: number;
  since?: number;
  cause?: string;
  /** When a row of failures last ended. */
  workedAt?: number;
  /** The attempts that have ended since a time, which is under a minute ago. */
  recent?: { since: number; attempts: number; failures: number };
  /** While it is not closed. From `until`, one attempt at a time is let through as a probe. */
  opening?: {
    until: number;
    cause: string;
    /** It is unlikely to pass by itself, so owners are alerted at once. */
    isUrgent: boolean;
    probes: number;
    /** The lane of the latest probe. */
    lane?: string;
  };
}

/** The pause before a probe grows to this many times `openFor`, so that a wrong password does not lock its account. */
const longestPause = 10;
const minute = 60_000;

function revisionOf(job: JobRow): string {
  return `${job.createdAt} ${flowOf(settingsOf(job))?.breaker?.revision}`;
}

export function clearBreaker(breaker: Breaker, job: JobRow): void {
  for (const name of Object.keys(breaker) as (keyof Breaker)[]) delete breaker[name];
  breaker.revision = revisionOf(job);
}

export function asOfJob(breaker: Breaker, job: JobRow): Breaker {
  if (breaker.revision !== revisionOf(job)) clearBreaker(breaker, job);
  return breaker;
}

export function breakerStatusOf({ opening, cause, since }: Breaker, now: number): BreakerStatus {
  return {
    state: !opening ? 'closed' : now < opening.until ? 'open' : 'half-open',
    until: toIsoOrNull(opening?.until ?? null),
    cause: opening?.cause ?? cause ?? null,
    failingSince: toIsoOrNull(since ?? null),
  };
}

function open(breaker: Breaker, { openFor }: LimitOf<'breaker'>, { target, retryAfter }: Failure, now: number): void {
  const { opening, since = now, cause = '' } = breaker;
  const asked = target === 'throttling' && Math.min(retryAfter ?? 0, longestRetryAfter);
  const pause = asked || Math.min(Math.max(Math.round((now - since) / 10), openFor), longestPause * openFor);
  breaker.opening = {
    probes: 0,
    ...opening,
    until: Math.max(now + pause, opening?.until ?? 0),
    cause,
    isUrgent: target === 'down' || opening?.isUrgent === true,
  };
}

/**
 * Counts the end of an attempt. It opens when the target says to wait, when most of a minute's attempts fail, and when
 * several fail in a row, which is what catches slow traffic. Answers whether the failure is the outage's, and not the run's.
 */
export function judgeAttempt(
  breaker: Breaker,
  limit: LimitOf<'breaker'>,
  { startedAt, failure }: { startedAt: number; failure: Failure | undefined },
  now: number,
): boolean {
  const target = failure ? (failure.target ?? (failure.permanent ? 'well' : 'failing')) : 'well';
  if (target === 'unseen') return false;
  const wasOpen = breaker.opening !== undefined;
  const isProbe = startedAt >= (breaker.opening?.until ?? Number.POSITIVE_INFINITY);
  if (!breaker.recent || now - breaker.recent.since >= minute)
    breaker.recent = { since: now, attempts: 0, failures: 0 };
  const { recent } = breaker;
  recent.attempts++;
  if (!failure || target === 'well') {
    if (isProbe) Object.assign(breaker, { opening: undefined, recent: undefined });
    // A refusal of one run does not show that the target can do the work.
    if (!failure && breaker.failures)
      Object.assign(breaker, { failures: undefined, since: undefined, cause: undefined, workedAt: now });
    return false;
  }
  recent.failures++;
  Object.assign(breaker, { failures: (breaker.failures ?? 0) + 1, since: breaker.since ?? now, cause: failure.error });
  const isTooMany =
    Number(breaker.failures) >= limit.failures ||
    (recent.attempts >= 4 * limit.failures && recent.failures > recent.attempts / 2);
  if (isProbe || target !== 'failing' || (isTooMany && !wasOpen)) open(breaker, limit, failure, now);
  return wasOpen || target !== 'failing';
}
