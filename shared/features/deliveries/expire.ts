import { formatReason } from '../../core/reasons.js';
import { dueInLanesOf } from '../../core/runs/queue/entries.js';
import { isReadyLane } from '../../core/runs/queue/lanes.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';

const runsPerPass = 1000;

/** Fails the deliveries that have waited in a channel's lane since before `cutoff`. */
export async function expireDeliveries(runtime: Runtime, job: string, cutoff: number, expiry: string): Promise<void> {
  const { store } = runtime;
  let found: { id: number }[];
  do {
    found = await store.rows(
      sql`SELECT run_id AS id FROM belfry_queue WHERE ${dueInLanesOf(job, cutoff - 1)} LIMIT ${runsPerPass}`,
    );
    if (found.length === 0) return;
    await inUnitOfWork(runtime, async (unit) => {
      await unit.jobs.lockForEndings([job]);
      for (const run of await unit.runs.lockIds(found.map(({ id }) => id))) {
        if (!isReadyLane(run.lane)) continue;
        const before = formatReason(run) ?? run.error;
        const error = `It expired, having waited ${expiry} for its channel`;
        unit.move(run, 'failed', { error: before ? `${error} (${before})` : error });
      }
    });
  } while (found.length === runsPerPass);
}
