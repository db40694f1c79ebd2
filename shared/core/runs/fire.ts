import { messageOf } from '../../../schemas/errors.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import type { JobRow } from '../jobs/job-row.js';
import { planSlot } from '../jobs/plan.js';
import { admit } from './admit.js';
import { makeAhead } from './ahead.js';
import { failAlone, inHeadUnit } from './isolate.js';
import { bringUpToDate } from './queue/current.js';
import { Front } from './queue/front.js';
import { findLaneGroups } from './queue/heads.js';
import { lanes, schedulerRoute } from './queue/lanes.js';
import type { RunRow } from './run-row.js';
import { inUnitOfWork, suspend } from './settle.js';
import { fireSlots } from './slots.js';
import type { UnitOfWork } from './unit-of-work.js';

const jobsPerPass = 500;
const runsPerPass = 1000;
/** Lets a steady stream gather into batches, and other schedulers finish with what they hold. */
const restAfterPass = 15;

/** A slot's run is made between these two times before it is due, unless its job fired less than `most` before that. */
const lead = { least: 1000, most: 15_000 };

/** The milliseconds until the first job, run on the clock, and run of a halted job is due. */
type TimesToDue = Record<'jobs' | 'runs' | 'halted', number>;

/** One statement that reads the first entry of three index ranges. */
async function timesToDue(store: Store): Promise<TimesToDue> {
  const [row] = await store.rows<Record<keyof TimesToDue | 'now', number | null>>(
    sql`SELECT ${store.dialect.now} AS now, (SELECT MIN(next_fire_at) FROM belfry_jobs) AS jobs,
          (SELECT MIN(ready_at) FROM belfry_queue WHERE lane_name = ${lanes.clock}) AS runs,
          (SELECT MIN(turn_at) FROM belfry_heads WHERE route = ${schedulerRoute}) AS halted`,
  );
  const until = (name: keyof TimesToDue): number => (row?.[name] ?? Number.POSITIVE_INFINITY) - Number(row?.now);
  return { jobs: until('jobs'), runs: until('runs'), halted: until('halted') };
}

/** For how many milliseconds something has been due and not fired. */
export async function overdueBy(store: Store): Promise<number> {
  return Math.max(0, -Math.min(...Object.values(await timesToDue(store))));
}

function suspendAlone(runtime: Runtime, { job: key }: JobRow, fault: unknown): Promise<void> {
  return inUnitOfWork(runtime, async (unit) => {
    await unit.jobs.lock([key], 'update');
    const job = unit.jobs.existing(key);
    if (job?.state === 'active') suspend(unit, job, `its slot cannot be fired (${messageOf(fault)})`);
    else if (job) planSlot(job, null);
  });
}

/** Fires a batch of the jobs that are due. Answers how many it took. */
export async function fireDueJobs(runtime: Runtime): Promise<number> {
  const taken = await inHeadUnit(runtime, {
    limit: jobsPerPass,
    lock: (unit, limit) => unit.jobs.lockDue(limit),
    work: (unit, jobs) => fireSlots(unit, jobs).then(() => jobs.length),
    onFault: (job, fault) => suspendAlone(runtime, job, fault),
  });
  return taken ?? 1;
}

async function admitDue(unit: UnitOfWork, due: RunRow[]): Promise<number> {
  await unit.jobs.lockForRuns(
    due.map(({ job }) => job),
    { skipLocked: true },
  );
  // Locking its job deletes a provisional run that is late.
  const inHand = due.filter(({ id, job }) => unit.jobs.get(job) && unit.runs.get(id));
  // A run that came due before its job was halted has been shown as queued.
  for (const run of inHand) bringUpToDate(run, unit.jobs.of(run).updatedAt, new Map());
  await admit(unit, inHand);
  return inHand.length;
}

/** Admits a batch of the runs on the clock that are due. Answers how many it took. */
export async function fireDueRuns(runtime: Runtime): Promise<number> {
  const taken = await inHeadUnit(runtime, {
    limit: runsPerPass,
    lock: ({ runs, now }, limit) => runs.lockInLane({ lane: lanes.clock, dueBy: now, limit }, { skipLocked: true }),
    work: admitDue,
    onFault: (run, fault) => failAlone(runtime, run, fault),
  });
  return taken ?? 1;
}

async function admitFromFront(
  runtime: Runtime,
  lock: (front: Front, limit: number) => Promise<RunRow[]>,
): Promise<number> {
  let front: Front;
  const taken = await inHeadUnit(runtime, {
    limit: runsPerPass,
    lock: async (unit, limit) => {
      front = new Front(unit.transaction);
      return (await lock(front, limit)).map((run) => unit.runs.adopt(run));
    },
    work: (unit, due) => admitDue(unit, due).then((count) => front.raiseHeads().then(() => count)),
    onFault: (run, fault) => failAlone(runtime, run, fault),
  });
  return taken ?? 1;
}

/** The same for the due runs that were waiting for a worker when their job was stopped. */
export async function fireHaltedRuns(runtime: Runtime): Promise<number> {
  const groups = await findLaneGroups(runtime.store, [schedulerRoute]);
  return groups.length === 0 ? 0 : admitFromFront(runtime, (front, limit) => front.lock(groups, limit));
}

/** The same for runs that have waited for a worker or a limit past their `expireAfter`. */
export function fireExpiredRuns(runtime: Runtime): Promise<number> {
  return admitFromFront(runtime, (front, limit) => front.lockExpired(limit));
}

/** One pass over all that is due. Answers the milliseconds until the next is worth making. */
export async function fireOnce(runtime: Runtime): Promise<number> {
  const times = await timesToDue(runtime.store);
  const soonest = Math.min(...Object.values(times));
  if (soonest > 0) return soonest;
  let taken = times.jobs <= 0 ? await fireDueJobs(runtime) : 0;
  if (times.runs <= 0) taken += await fireDueRuns(runtime);
  if (times.halted <= 0) taken += await fireHaltedRuns(runtime);
  return taken >= jobsPerPass ? 0 : restAfterPass;
}

/** Makes the runs of a batch of the slots that are about to come. Answers whether there may be more. */
export async function fireAhead(runtime: Runtime): Promise<boolean> {
  const { store } = runtime;
  const now = await store.now();
  const keys = await store.rows<{ job: string }>(
    sql`SELECT job FROM belfry_jobs ${store.dialect.useIndex('jobs_due')}
        WHERE next_fire_at BETWEEN ${now + lead.least} AND ${now + lead.most} AND holder IS NULL
        AND COALESCE(ahead_slot, -1) <> next_slot AND COALESCE(last_fired_at, 0) < next_fire_at - ${lead.most}
        ORDER BY next_fire_at LIMIT ${jobsPerPass}`,
  );
  if (keys.length === 0) return false;
  const isOpen = (job: JobRow, at: number): boolean =>
    job.state === 'active' && job.holder === null && job.aheadSlot !== job.nextSlot && Number(job.nextFireAt) > at;
  const made = await isolatingFaults(
    keys.map(({ job }) => job),
    (batch) =>
      inUnitOfWork(runtime, async (unit) => {
        const jobs = (await unit.jobs.lockFree(batch)).filter((job) => isOpen(job, unit.now));
        await makeAhead(unit, jobs);
        return jobs;
      }),
    // The firing loop meets the same fault when the slot comes, and tells the owner.
    async () => [],
  );
  return made.length > jobsPerPass / 2;
}
