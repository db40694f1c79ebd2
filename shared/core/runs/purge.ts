import { finalStates } from '../../../schemas/run.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { dueInLane, lanes } from './lanes.js';
import type { Success } from './last-success.js';
import { keepLastSuccesses } from './last-success.js';
import { runsTable } from './run-row.js';

const runsPerPurge = 500;

/** Deletes a batch of the runs that ended before `cutoff`, with all that is theirs. Answers whether there may be more. */
export function purgeRuns(store: Store, cutoff: number): Promise<boolean> {
  return store.transaction(async (transaction) => {
    const { dialect } = transaction;
    const ids: number[] = [];
    for (const state of finalStates) {
      const old = await transaction.rows<Success>(
        sql`SELECT id, job, shard FROM belfry_runs ${dueInLane(dialect, state, lanes.clock, cutoff - 1, runsPerPurge - ids.length)}
            ${dialect.lock('update', { skipLocked: true })}`,
      );
      if (state === 'succeeded') await keepLastSuccesses(transaction, old);
      ids.push(...old.map(({ id }) => id));
    }
    if (ids.length === 0) return false;
    await transaction.write(sql`DELETE FROM belfry_run_logs WHERE run_id IN (${ids})`);
    await transaction.write(sql`DELETE FROM belfry_attempts WHERE run_id IN (${ids})`);
    await runsTable.delete(transaction, ids);
    return ids.length === runsPerPurge;
  });
}
