import type { JobSettings } from '../../../schemas/job.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import { jobsTable, settingsOf } from '../jobs/job-row.js';
import { dueInLane, lanes } from './lanes.js';
import type { RunRow } from './run-row.js';
import { inUnitOfWork } from './settle.js';

const runsPerRound = 50;
const pauseBounds = { least: 5000, most: 300_000 };

/** Takes the unconfirmed runs of a handler that are due to be asked about, and sets when each is asked next. */
export async function takeUnconfirmed(
  runtime: Runtime,
  handler: string,
): Promise<{ run: RunRow; settings: JobSettings }[]> {
  const { store } = runtime;
  const lane = lanes.confirm(handler);
  const any = dueInLane(store.dialect, 'unconfirmed', lane, Number.MAX_SAFE_INTEGER, 1);
  if ((await store.rows(sql`SELECT id FROM belfry_runs ${any}`)).length === 0) return [];
  return inUnitOfWork(runtime, async ({ runs, transaction, now }) => {
    const due = await runs.lockWhere(dueInLane(store.dialect, 'unconfirmed', lane, now, runsPerRound), {
      skipLocked: true,
    });
    for (const run of due) {
      const pause = Math.round((now - (run.startedAt ?? now)) / 4);
      run.dueAt = now + Math.min(Math.max(pause, pauseBounds.least), pauseBounds.most);
    }
    const jobs = await jobsTable.selectByKeys(
      transaction,
      due.map(({ job }) => job),
    );
    return jobs.flatMap((job) =>
      due.filter((run) => run.job === job.job).map((run) => ({ run, settings: settingsOf(job) })),
    );
  });
}
