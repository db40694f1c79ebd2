import { hashOf } from '../../base/hash.js';
import type { RunContext } from '../handlers/handler.js';
import type { RunRow } from '../runs/run-row.js';

export type RunIdentity = Pick<
  RunContext,
  'id' | 'job' | 'key' | 'idempotencyKey' | 'scheduledFor' | 'attempt' | 'shard' | 'shards'
>;

export function identityOf(run: RunRow): RunIdentity {
  const { job, source, runKey: key, attempt, shard, shards } = run;
  // Made of the run's name and not its id, so it is the same after a restore from backup.
  const idempotencyKey = hashOf(job, source, key, shard, ...(run.generation > 0 ? [run.generation] : []));
  return {
    id: String(run.id),
    job,
    key,
    idempotencyKey,
    scheduledFor: new Date(run.scheduledFor),
    attempt,
    shard,
    shards,
  };
}
