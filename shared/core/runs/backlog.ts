import type { Attention } from '../../../schemas/overview.js';
import { countRows, mostCounted } from '../../platform/store/search.js';
import { allOf, sql, startsWith } from '../../platform/store/sql.js';
import type { Database, Store } from '../../platform/store/store.js';
import { inScope, inScopeWithSystemRuns, type Scope } from '../access/access.js';
import { isSystemJob, systemPrefix } from '../access/system-jobs.js';
import { jobsTable, settingsOf } from '../jobs/job-row.js';
import { inLane, lanes } from './lanes.js';
import { runsTable } from './run-row.js';

/** The runs that wait for a worker with one handler. */
export interface Backlog {
  queue: string;
  handler: string;
  waiting: number;
  since: number;
}

/** Reads the index entries of what is queued, and none of history. */
export async function readBacklogs(database: Database, scope: Scope = {}): Promise<Backlog[]> {
  const isReady = sql`(lane LIKE '%/%' OR ${startsWith(sql`lane`, systemPrefix)})`;
  const ready = await database.rows<{ lane: string; waiting: number; since: number }>(
    sql`SELECT lane, COUNT(*) AS waiting, MIN(due_at) AS since FROM belfry_runs ${database.dialect.useIndex('runs_by_lane')}
        WHERE ${allOf(sql`state = 'queued'`, isReady, inScope(scope))} GROUP BY lane`,
  );
  const systemJobs = await jobsTable.selectByKeys(database, ready.map(({ lane }) => lane).filter(isSystemJob));
  return ready.map(({ lane, waiting, since }) => {
    const job = systemJobs.find((each) => each.job === lane);
    const [queue = '', handler = ''] = job ? [settingsOf(job).queue, settingsOf(job).handler] : lane.split('/');
    return { queue, handler, waiting, since };
  });
}

export function countUnconfirmed(database: Database, scope: Scope = {}): Promise<number> {
  const conditions = allOf(sql`state = 'unconfirmed'`, inScopeWithSystemRuns(scope));
  return countRows(database, sql`belfry_runs ${database.dialect.useIndex('runs_by_lane')} WHERE ${conditions}`);
}

const day = 86_400_000;
const mostFailingJobs = 5;

/** The runs that failed in the last day. */
export async function readFailures(store: Store, scope: Scope): Promise<Pick<Attention, 'failed' | 'failingJobs'>> {
  const conditions = allOf(sql`due_at > ${(await store.now()) - day}`, inScopeWithSystemRuns(scope));
  const byJob = await store.rows<{ job: string; failed: number; id: number }>(
    sql`SELECT job, COUNT(*) AS failed, MAX(id) AS id
        FROM (SELECT id, job FROM belfry_runs ${inLane(store.dialect, 'failed', lanes.clock)} AND ${conditions}
              ORDER BY due_at DESC LIMIT ${mostCounted}) AS latest
        GROUP BY job ORDER BY MAX(id) DESC`,
  );
  const shown = byJob.slice(0, mostFailingJobs);
  const runs = await runsTable.selectByKeys(
    store,
    shown.map(({ id }) => id),
  );
  return {
    failed: byJob.reduce((total, { failed }) => total + failed, 0),
    failingJobs: shown.map(({ job, failed, id }) => ({
      job,
      failed,
      runId: String(id),
      error: runs.find((run) => run.id === id)?.error ?? null,
    })),
  };
}
