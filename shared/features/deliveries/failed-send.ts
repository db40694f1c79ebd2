import { purposeOf } from '../../../schemas/delivery.js';
import { Deferral, PermanentError, RetryAfterError, UnknownOutcomeError } from '../../core/handlers/handler.js';
import type { Claim } from '../../core/runs/claim.js';
import { lastAttemptEnd } from '../../core/runs/read-runs.js';
import { hasRetryLeft } from '../../core/runs/retry-policy.js';
import type { Store } from '../../platform/store/store.js';
import type { Fault } from '../channels/sending/driver.js';
import { blamesService } from './breaker.js';
import type { ChannelSender } from './senders.js';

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
function mayWait({ run, settings }: Claim, { driver }: ChannelSender, fault: Fault): boolean {
  const purpose = purposeOf(run);
  const isRepeatable = driver.isIdempotent === true && (settings.onUnknown === 'retry' || purpose === 'alert');
  return purpose !== 'test' && blamesService(fault) && (fault.kind !== 'unknown' || isRepeatable);
}

/** A channel that took another message since this one last failed, and has failed no other since, is not at fault. */
async function failsAlone(store: Store, { run }: Claim, { breaker }: ChannelSender, now: number): Promise<boolean> {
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
  sender: ChannelSender,
  { fault, isProbe, now }: FailedSend,
): Promise<Deferral> {
  const { kind, cause } = fault;
  if (!mayWait(claim, sender, fault)) throw errorOf(fault);
  if (kind === 'throttled') return new Deferral(cause);
  const isLasting = kind === 'quota' || kind === 'channel' || !hasRetryLeft(claim.settings.retry, claim.run.retries);
  const isChannels = isProbe || (isLasting && !(await failsAlone(store, claim, sender, now)));
  if (!isChannels) throw errorOf(fault);
  if (isLasting) await sender.breaker.open(fault, now, { isUrgent: true });
  return new Deferral(cause, { givesWay: true });
}
