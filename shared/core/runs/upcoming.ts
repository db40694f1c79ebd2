import type { Upcoming } from '../../../schemas/overview.js';
import { toIso } from '../../../schemas/time.js';
import type { Schedule } from '../../base/schedule/schedule.js';
import { mostCounted } from '../../platform/store/search.js';
import { allOf, sql, unionAll } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { inScope, type Scope } from '../access/access.js';
import { isSystemJobSql } from '../access/system-jobs.js';
import { Calendars } from '../jobs/calendars.js';
import { jobsTable, settingsOf } from '../jobs/job-row.js';
import { fixedScheduleOf } from '../jobs/plan.js';
import { runsInQueue } from './queue/entries.js';
import { headsTable } from './queue/heads.js';
import { lanes } from './queue/lanes.js';

const [day, cell] = [86_400_000, 1_800_000];
const mostJobs = 30;

function cellOf(time: number): number {
  return Math.floor(time / cell);
}

function firstInEachCell(schedule: Schedule | undefined, first: number, end: number): number[] {
  const times: number[] = [];
  for (
    let time: number | null | undefined = first;
    time && time <= end;
    time = schedule?.next((cellOf(time) + 1) * cell - 1)
  ) {
    times.push(time);
  }
  return times;
}

/** The first of the timers, delayed events and postponed slots that are due. */
async function waitingRuns(store: Store, scope: Scope, now: number): Promise<{ job: string; time: number }[]> {
  const end = now + day;
  const inClockLane = await store.rows<{ job: string; time: number }>(
    sql`SELECT job, MIN(due_at) AS time
        FROM (SELECT job, due_at FROM ${runsInQueue(store, sql`lane_name = ${lanes.clock} AND ready_at <= ${end}`)}
              AND state = 'scheduled' ORDER BY ready_at LIMIT ${mostCounted}) AS soonest
        WHERE ${allOf(inScope(scope))} GROUP BY job, due_at - due_at % ${cell}`,
  );
  const heads = await headsTable.select(
    store,
    sql`WHERE ${allOf(sql`due_at <= ${end}`, inScope(scope) ?? sql`NOT (${isSystemJobSql})`)} ORDER BY due_at LIMIT ${mostJobs + 1}`,
  );
  const cells = heads.map(
    ({ job, lane }) => sql`SELECT ${job} AS job, MIN(ready_at) AS time
      FROM (SELECT ready_at FROM belfry_queue WHERE lane_name = ${lane} AND ready_at > ${now} AND ready_at <= ${end}
            ORDER BY ready_at LIMIT ${Math.ceil(mostCounted / heads.length)}) AS soonest
      GROUP BY ready_at - ready_at % ${cell}`,
  );
  return heads.length === 0 ? inClockLane : inClockLane.concat(await store.rows(unionAll(cells)));
}

/** The jobs that are due soonest, each with its times in the next 24 hours. */
export async function readUpcoming(store: Store, scope: Scope): Promise<Upcoming> {
  const now = await store.now();
  const end = now + day;
  const calendars = new Calendars(store);
  const due = await jobsTable.select(
    store,
    sql`${store.dialect.useIndex('jobs_due')} WHERE ${allOf(sql`next_fire_at <= ${end}`, inScope(scope))}
        ORDER BY next_fire_at LIMIT ${mostJobs + 1}`,
  );
  const times = await waitingRuns(store, scope, now);
  for (const job of due) {
    const schedule = fixedScheduleOf(job, await calendars.find(settingsOf(job).trigger?.calendar));
    for (const time of firstInEachCell(schedule, Math.max(job.nextSlot ?? now, now), end))
      times.push({ job: job.job, time });
  }
  const byJob = new Map<string, Map<number, string>>();
  for (const { job, time } of times.sort((left, right) => left.time - right.time)) {
    const cells = byJob.get(job) ?? new Map<number, string>();
    byJob.set(job, cells.has(cellOf(time)) ? cells : cells.set(cellOf(time), toIso(time)));
  }
  const shown = [...byJob].slice(0, mostJobs);
  const rows = new Map(
    (
      await jobsTable.selectByKeys(
        store,
        shown.map(([job]) => job),
      )
    ).map((row) => [row.job, row]),
  );
  const jobs = shown.flatMap(([job, cells]) => {
    const row = rows.get(job);
    return row?.state === 'active' ? { job, name: settingsOf(row).name ?? null, times: [...cells.values()] } : [];
  });
  return { from: toIso(now), jobs, more: byJob.size > mostJobs };
}
