import { purposeOf } from '../../schemas/delivery.js';
import type { Claim } from '../../shared/runs/claim.js';
import { lastAttemptEnd } from '../../shared/runs/read-runs.js';
import { hasRetryLeft } from '../../shared/runs/retry-policy.js';
import type { Store } from '../../shared/store/store.js';
import { Deferral, PermanentError, RetryAfterError, UnknownOutcomeError } from '../../shared/worker/handler.js';
import { blamesService } from './breaker.js';
import type { Fault } from './channels/driver.js';
import type { Outlet } from './outlets.js';

export interface FailedSend {
  fault: Fault;
  isProbe: boolean;
  now: number;
}

function errorOf({ kind, cause, wait = 0 }: Fault): Error {
  if (kind === 'message') return new PermanentError(cause);
  return kind === 'unknown' ? new UnknownOutcomeError(cause) : new RetryAfterError(cause, wait);
}

/** Whether the delivery may be sent any number of times more. */
function mayWait({ run, settings }: Claim, { driver }: Outlet, fault: Fault): boolean {
  const purpose = purposeOf(run);
  const isRepeatable = driver.isIdempotent === true && (settings.onUnknown === 'retry' || purpose === 'alert');
  return purpose !== 'test' && blamesService(fault) && (fault.kind !== 'unknown' || isRepeatable);
}

/** A channel that took another message since this one last failed, and has failed no other since, is not at fault. */
async function failsAlone(store: Store, { run }: Claim, { breaker }: Outlet, now: number): Promise<boolean> {
  const failedAt = await lastAttemptEnd(store, run.id);
  return failedAt !== undefined && breaker.hasWorkedSince(failedAt, now);
}

/**
 * Decides what follows a send that failed. Where the fault is the channel's and no retry will get past it, the channel
 * pauses and the delivery waits with it. Otherwise this throws, and the delivery follows its retry policy.
 */
export async function afterFault(
  store: Store,
  claim: Claim,
  outlet: Outlet,
  { fault, isProbe, now }: FailedSend,
): Promise<Deferral> {
  const { kind, cause } = fault;
  if (!mayWait(claim, outlet, fault)) throw errorOf(fault);
  if (kind === 'throttled') return new Deferral(cause);
  const isLasting = kind === 'quota' || kind === 'channel' || !hasRetryLeft(claim.settings.retry, claim.run.retries);
  const isChannels = isProbe || (isLasting && !(await failsAlone(store, claim, outlet, now)));
  if (!isChannels) throw errorOf(fault);
  if (isLasting) await outlet.breaker.open(fault, now, { isUrgent: true });
  return new Deferral(cause, { givesWay: true });
}
