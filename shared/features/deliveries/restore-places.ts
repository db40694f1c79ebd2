import { inUnitOfWork } from '../../core/runs/settle.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';

/** A delivery that failed as a breaker's probe went to the back of its lane. This gives each its place again. */
export async function restorePlaces(runtime: Runtime, job: string): Promise<void> {
  const { store } = runtime;
  const found = await store.rows<{ id: number }>(
    sql`SELECT id FROM belfry_runs ${store.dialect.useIndex('runs_by_lane')}
        WHERE state = 'queued' AND lane = ${job} AND lane_rank > 0`,
  );
  if (found.length === 0) return;
  await inUnitOfWork(runtime, async (unit) => {
    await unit.jobs.lockForRuns([job]);
    for (const run of await unit.runs.lockIds(found.map(({ id }) => id))) if (run.lane === job) unit.offer(run);
  });
}
