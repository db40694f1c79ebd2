import { messageOf } from '../../../schemas/errors.js';
import type { RunState } from '../../../schemas/run.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import type { JobRow } from '../jobs/job-row.js';
import { planSlot } from '../jobs/plan.js';
import { admit } from './admit.js';
import { failAlone, inHeadUnit } from './isolate.js';
import { dueInLane, inLane, lanes } from './lanes.js';
import { inUnitOfWork, suspend } from './settle.js';
import { fireSlots } from './slots.js';
import { waitingStates } from './transitions.js';

const jobsPerPass = 500;
const runsPerPass = 1000;
/** Lets a steady stream gather into batches, and other schedulers finish with what they hold. */
const restAfterPass = 15;

/** The milliseconds until the first job, and the first run in each waiting state, is due. */
type TimesToDue = Record<'jobs' | (typeof waitingStates)[number], number>;

/** One statement that reads the first entry of four index ranges. */
async function timesToDue(store: Store): Promise<TimesToDue> {
  const { dialect } = store;
  const first = (state: RunState): ReturnType<typeof sql> =>
    sql`(SELECT due_at FROM belfry_runs ${inLane(dialect, state, lanes.clock)} ORDER BY due_at LIMIT 1)`;
  const [row] = await store.rows<Record<keyof TimesToDue | 'now', number | null>>(
    sql`SELECT ${dialect.now} AS now, (SELECT MIN(next_fire_at) FROM belfry_jobs) AS jobs,
          ${first('scheduled')} AS scheduled, ${first('queued')} AS queued, ${first('retrying')} AS retrying`,
  );
  const until = (name: keyof TimesToDue): number => (row?.[name] ?? Number.POSITIVE_INFINITY) - Number(row?.now);
  return { jobs: until('jobs'), scheduled: until('scheduled'), queued: until('queued'), retrying: until('retrying') };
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

/** Admits a batch of the runs on the clock that are due. Answers how many it took. */
export async function fireDueRuns(runtime: Runtime, state: (typeof waitingStates)[number]): Promise<number> {
  const taken = await inHeadUnit(runtime, {
    limit: runsPerPass,
    lock: ({ runs, transaction, now }, limit) =>
      runs.lockWhere(dueInLane(transaction.dialect, state, lanes.clock, now, limit), { skipLocked: true }),
    work: async (unit, due) => {
      await unit.jobs.lockForRuns(
        due.map(({ job }) => job),
        { skipLocked: true },
      );
      const inHand = due.filter(({ job }) => unit.jobs.get(job));
      await admit(unit, inHand);
      return inHand.length;
    },
    onFault: (run, fault) => failAlone(runtime, run, fault),
  });
  return taken ?? 1;
}

/** One pass over all that is due. Answers the milliseconds until the next is worth making. */
export async function fireOnce(runtime: Runtime): Promise<number> {
  const times = await timesToDue(runtime.store);
  const soonest = Math.min(...Object.values(times));
  if (soonest > 0) return soonest;
  let taken = times.jobs <= 0 ? await fireDueJobs(runtime) : 0;
  for (const state of waitingStates) if (times[state] <= 0) taken += await fireDueRuns(runtime, state);
  return taken >= jobsPerPass ? 0 : restAfterPass;
}
