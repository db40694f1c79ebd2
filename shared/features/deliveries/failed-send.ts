import { purposeOf } from '../../../schemas/delivery.js';
import type { FailureDetails } from '../../core/handlers/handler.js';
import { TargetError } from '../../core/handlers/handler.js';
import { breakerName } from '../../core/jobs/flow.js';
import type { Claim } from '../../core/runs/claim.js';
import { readLimits } from '../../core/runs/limits/limit-set.js';
import { lastAttemptEnd } from '../../core/runs/read-runs.js';
import { hasRetryLeft } from '../../core/runs/retry-policy.js';
import type { Store } from '../../platform/store/store.js';
import type { Driver, Fault } from '../channels/sending/driver.js';

/** Whether the delivery may be sent any number of times more. */
function isRepeatable({ run, settings }: Claim, { isIdempotent }: Driver, { kind }: Fault): boolean {
  const purpose = purposeOf(run);
  const mayDouble = isIdempotent === true && (settings.onUnknown === 'retry' || purpose === 'alert');
  return purpose !== 'test' && (kind !== 'unknown' || mayDouble);
}

/** A channel that took another message since this one last failed, and has failed no other since, is not at fault. */
async function failsAlone(store: Store, { run }: Claim): Promise<boolean> {
  const name = breakerName(run.job);
  const { workedAt = 0, failures } = (await readLimits(store, [name]))(name);
  // Outcomes that are stored together have one time.
  return !failures && workedAt >= ((await lastAttemptEnd(store, run.id)) ?? Number.POSITIVE_INFINITY);
}

/** Where the fault is the channel's and no retry will get past it, the channel is down, and the delivery waits with it. */
async function targetOf(
  store: Store,
  claim: Claim,
  { kind }: Fault,
  mayWait: boolean,
): Promise<FailureDetails['target']> {
  if (kind === 'message' || kind === 'later') return 'well';
  if (kind === 'throttled') return 'throttling';
  const isLasting = kind === 'quota' || kind === 'channel' || !hasRetryLeft(claim.settings.retry, claim.run.retries);
  return isLasting && mayWait && !(await failsAlone(store, claim)) ? 'down' : 'failing';
}

/** What a delivery throws for a send that failed. */
export async function errorOf(store: Store, claim: Claim, driver: Driver, fault: Fault): Promise<Error> {
  const mayWait = isRepeatable(claim, driver, fault);
  return new TargetError(fault.cause, {
    kind: fault.kind === 'unknown' ? 'unknown' : 'failed',
    permanent: fault.kind === 'message',
    retryAfter: fault.wait,
    target: await targetOf(store, claim, fault, mayWait),
    isRepeatable: mayWait,
  });
}
