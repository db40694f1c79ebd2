import type { ClaimedRun } from '../../../schemas/attempts.js';
import { parseJson } from '../../../schemas/json.js';
import { toIso, toMillis } from '../../../schemas/time.js';
import { flowOf } from '../jobs/flow.js';
import { deadlineOf } from '../runs/leases.js';
import { takesTurns } from '../runs/overlap.js';
import { idempotencyKeyOf } from '../worker/identity.js';
import type { Held } from './late-starts.js';

/** Short of the time for which a claim's attempts share its lease. */
const gatheringTime = 250;

export interface Handout extends Pick<ClaimedRun, 'leaseMs' | 'waitedMs'> {
  /** More is due than the worker has room for, so its results are best stored many at a time. */
  isFlood: boolean;
}

/** None if its job's next run may be waiting for it. */
function gatheringTimeOf({ run, settings }: Held): number | undefined {
  if (takesTurns(settings, run) || settings.trigger?.fixedDelay || flowOf(settings)?.limits.length) return undefined;
  return Math.min(gatheringTime, Math.floor(toMillis(settings.timeout) / 4));
}

/** A run as a pull worker gets it. */
export function presentClaim(held: Held, { leaseMs, waitedMs, isFlood }: Handout, now: number): ClaimedRun {
  const { run, settings } = held;
  return {
    runId: String(run.id),
    attempt: run.attempt,
    job: run.job,
    source: run.source,
    key: run.runKey,
    generation: run.generation,
    scheduledFor: toIso(run.scheduledFor),
    businessDate: run.businessDate,
    shard: run.shard,
    shards: run.shards,
    idempotencyKey: idempotencyKeyOf(run),
    traceparent: run.traceparent ?? null,
    handler: settings.handler,
    params: settings.params,
    input: parseJson(run.input ?? 'null'),
    leaseMs,
    waitedMs,
    timeoutMs: Math.max(deadlineOf(run, settings) - now, 0),
    gatherMs: isFlood ? gatheringTimeOf(held) : undefined,
  };
}
