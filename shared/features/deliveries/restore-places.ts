import { isReadyLane, lanes } from '../../core/runs/queue/lanes.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql, startsWith } from '../../platform/store/sql.js';

/** A delivery that failed as a breaker's probe went to the back of its lane. This gives each its place again. */
export async function restorePlaces(runtime: Runtime, job: string): Promise<void> {
  const { store } = runtime;
  const found = await store.rows<{ id: number }>(
    sql`SELECT run_id AS id FROM belfry_queue WHERE lane_name > ${lanes.ready(job, 0)} AND ${startsWith(sql`lane_name`, `${job}#`)}`,
  );
  if (found.length === 0) return;
  await inUnitOfWork(runtime, async (unit) => {
    await unit.jobs.lockForRuns([job]);
    for (const run of await unit.runs.lockIds(found.map(({ id }) => id))) if (isReadyLane(run.lane)) unit.offer(run);
  });
}
