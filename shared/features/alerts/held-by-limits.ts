import { isDeliveryJob } from '../../../schemas/delivery.js';
import type { JobRow } from '../../core/jobs/job-row.js';
import { isPastStartWithin, jobsTable, settingsOf } from '../../core/jobs/job-row.js';
import type { LaneBacklog } from '../../core/runs/backlog.js';
import type { Hold } from '../../core/runs/limits/waits.js';
import { findHolds } from '../../core/runs/limits/waits.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';

/** A target that asks for one pause after another counts as pausing in between. */
const betweenPauses = 5000;

async function hasSucceededOfLate(store: Store, job: JobRow, now: number): Promise<boolean> {
  const [latest] = await store.rows<{ at: number }>(
    sql`SELECT finished_at AS at FROM belfry_runs ${store.dialect.useIndex('runs_by_state')}
        WHERE state = 'succeeded' AND job = ${job.job} ORDER BY id DESC LIMIT 1`,
  );
  return latest !== undefined && !isPastStartWithin(job, latest.at, now);
}

async function isAsTold(store: Store, job: JobRow, { state, turnAt }: Hold, now: number): Promise<boolean> {
  // An open breaker has its own alert.
  if (state.opening) return true;
  // A job of its group that has a higher priority takes all the room.
  if (Number(state.firstInLine?.priority) > settingsOf(job).priority) return false;
  // No worker has come for it since its limit had room.
  if (isPastStartWithin(job, turnAt, now)) return false;
  return now > Number(state.pausedUntil ?? 0) + betweenPauses || hasSucceededOfLate(store, job, now);
}

/** Leaves out the lanes that only wait as their jobs' limits tell them to. */
export async function withoutDraining(store: Store, backlogs: LaneBacklog[], now: number): Promise<LaneBacklog[]> {
  const holds = await findHolds(
    store,
    backlogs.filter(({ job }) => !isDeliveryJob(job)),
  );
  const held = backlogs.flatMap(({ job, lane }) => (holds.has(lane) ? job : []));
  const jobs = new Map((await jobsTable.selectByKeys(store, held)).map((job) => [job.job, job]));
  const rest: LaneBacklog[] = [];
  for (const backlog of backlogs) {
    const [hold, job] = [holds.get(backlog.lane), jobs.get(backlog.job)];
    if (!hold || !job || !(await isAsTold(store, job, hold, now))) rest.push(backlog);
  }
  return rest;
}
