import { inLedger } from '../../shared/runs/settle.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import { sql } from '../../shared/store/sql.js';

/** A delivery that failed as a breaker's probe went to the back of its lane. This gives each its place again. */
export async function restorePlaces(runtime: Runtime, job: string): Promise<void> {
  const { store } = runtime;
  const found = await store.rows<{ id: number }>(
    sql`SELECT id FROM belfry_runs ${store.dialect.useIndex('runs_by_lane')}
        WHERE state = 'queued' AND lane = ${job} AND lane_rank > 0`,
  );
  if (found.length === 0) return;
  await inLedger(runtime, async (ledger) => {
    await ledger.jobs.lockForRuns([job]);
    for (const run of await ledger.runs.lockIds(found.map(({ id }) => id))) if (run.lane === job) ledger.offer(run);
  });
}
