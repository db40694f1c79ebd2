import { isDeliveryJob } from '../../../schemas/delivery.js';
import { formatDuration } from '../../../schemas/time.js';
import { BreakerState } from '../../../shared/channels/breaker-state.js';
import { channelOf } from '../../../shared/channels/channels.js';
import type { Sign } from '../../../shared/incidents/signs.js';
import { isPastStartWithin, type JobRow, jobsTable, settingsOf } from '../../../shared/jobs/job-row.js';
import { liveWorkers, missingWorker } from '../../../shared/roster/roster.js';
import { runsTable } from '../../../shared/runs/run-row.js';
import { inLedger } from '../../../shared/runs/settle.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import { sql } from '../../../shared/store/sql.js';
import type { Store } from '../../../shared/store/store.js';

const interval = 2000;
const mostRunsRead = 200_000;

interface Backlog {
  job: string;
  firstId: number;
  since: number;
  count: number;
}

/** A run that waits for a lock is due again every moment, so it counts from its last start. Alerts are left out. */
function readBacklogs(store: Store): Promise<Backlog[]> {
  return store.rows(
    sql`SELECT job, MIN(id) AS firstId, MIN(since) AS since, COUNT(*) AS count
        FROM (SELECT job, id, CASE WHEN reason LIKE 'locked:%' THEN COALESCE(started_at, fired_at) ELSE due_at END AS since
              FROM belfry_runs ${store.dialect.useIndex('runs_by_lane')}
              WHERE state = 'queued' AND lane NOT LIKE 'stopped:%' AND (source <> 'spawn' OR parent_id IS NOT NULL)
              LIMIT ${mostRunsRead}) AS queued
        GROUP BY job`,
  );
}

/** Deliveries that only wait for the rate are doing as they were told. */
async function breakerInTheWay({ coordination }: Runtime, job: JobRow, now: number): Promise<string | undefined> {
  const status = await new BreakerState(coordination, channelOf(settingsOf(job))).status(now).catch(() => undefined);
  return status?.cause ? `The breaker is open: ${status.cause}` : undefined;
}

async function lateSigns(runtime: Runtime, backlogs: Backlog[]): Promise<Sign[]> {
  const { store } = runtime;
  const now = await store.now();
  const rows = await jobsTable.selectByKeys(
    store,
    backlogs.map(({ job }) => job),
  );
  const jobs = new Map(rows.map((job) => [job.job, job]));
  // A job that was just started or changed gets its full time.
  const late = backlogs.filter(({ job: key, since }) => {
    const job = jobs.get(key);
    return job?.state === 'active' && isPastStartWithin(job, Math.max(since, job.updatedAt), now);
  });
  if (late.length === 0) return [];
  const workers = await liveWorkers(store);
  const firstRuns = new Map(
    (
      await runsTable.selectByKeys(
        store,
        late.map(({ firstId }) => firstId),
      )
    ).map((run) => [run.id, run]),
  );
  const signs: Sign[] = [];
  for (const { job: key, firstId, since, count } of late) {
    const [job, run] = [jobs.get(key) as JobRow, firstRuns.get(firstId)];
    const why = isDeliveryJob(key)
      ? await breakerInTheWay(runtime, job, now)
      : (missingWorker(workers, settingsOf(job)) ?? run?.reason?.replace(/^[\w-]+: /, '') ?? 'The workers are busy.');
    const waited = formatDuration(Math.round((now - since) / 1000) * 1000);
    if (why) signs.push({ job: key, kind: 'late', run, cause: `${count} waiting, the oldest for ${waited}. ${why}` });
  }
  return signs;
}

/** Notes the jobs whose runs have been queued past their `startWithin`. Answers when to look again. */
export async function watchQueues(runtime: Runtime): Promise<number> {
  const began = performance.now();
  const backlogs = await readBacklogs(runtime.store);
  // A long backlog is costly to read, and its database is busy already.
  const rest = Math.max(interval, 20 * (performance.now() - began));
  const signs = backlogs.length > 0 ? await lateSigns(runtime, backlogs) : [];
  if (signs.length === 0) return rest;
  await inLedger(runtime, async (ledger) => {
    await ledger.jobs.lock(
      signs.map(({ job }) => job),
      'share',
    );
    for (const sign of signs) ledger.signs.push(sign);
  });
  return rest;
}
