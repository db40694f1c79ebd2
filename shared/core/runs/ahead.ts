import { toIso, toMillis } from '../../../schemas/time.js';
import type { Schedule } from '../../base/schedule/schedule.js';
import type { JobRow } from '../jobs/job-row.js';
import { isSerialised, settingsOf } from '../jobs/job-row.js';
import { fireTimeOf, fixedScheduleOf, jitterOf, passSlot, planSlot } from '../jobs/plan.js';
import { holderName, takesTurns } from './overlap.js';
import { lanes } from './queue/lanes.js';
import type { GroupName, RunRow } from './run-row.js';
import { isUnstarted } from './transitions.js';
import type { UnitOfWork } from './unit-of-work.js';

// When thousands of jobs share a second, making their runs takes longer than starting them. So a slot's run is made a
// little ahead, hidden until it is due. It is provisional: the job is not moved on until somebody next locks it.

/** How long after its time a scheduler moves the job on, if the end of the run has not. The workers go first. */
const settleDelay = 6000;

function isMakeable(job: JobRow, schedule: Schedule | undefined, slot: number): boolean {
  const isSparse = (schedule?.next(slot) ?? Number.POSITIVE_INFINITY) - slot > 2 * settleDelay + jitterOf(job);
  const { shards, misfireAfter } = settingsOf(job);
  // Or a run that only waited for a worker would be found late.
  const isPatient = toMillis(misfireAfter) > 2 * settleDelay;
  return schedule !== undefined && isSparse && isPatient && shards === 1 && job.nextFireAt === fireTimeOf(job, slot);
}

/** Makes the run of each job's next slot. The jobs must be active and locked exclusively, with no holder. */
export async function makeAhead(unit: UnitOfWork, jobs: JobRow[]): Promise<void> {
  const nameOf = ({ job, nextSlot }: JobRow): GroupName => ({ job, source: 'slot', runKey: toIso(Number(nextSlot)) });
  await unit.runs.lockGroups(jobs.map(nameOf));
  const made: RunRow[] = [];
  for (const job of jobs) {
    const slot = Number(job.nextSlot);
    job.aheadSlot = slot;
    const isTaken = (await unit.runs.group(nameOf(job))).length > 0;
    if (isTaken || !isMakeable(job, fixedScheduleOf(job, await unit.jobs.calendarOf(job)), slot)) continue;
    const [run] = unit.create(job, 'slot', toIso(slot), {
      scheduledFor: slot,
      dueAt: fireTimeOf(job, slot),
      droppable: true,
    });
    unit.park(run, lanes.ready(job.job));
    made.push(run);
  }
  await unit.runs.save();
  for (const run of made) {
    // Whoever works on its runs must now lock the job exclusively, and so settles this one first.
    Object.assign(unit.jobs.of(run), {
      aheadRun: run.id,
      serialised: true,
      nextFireAt: Number(run.dueAt) + settleDelay,
    });
  }
}

/** Whether the slot of a provisional run has come, and is not missed. */
export function isOnTime(job: JobRow, now: number): boolean {
  const lateBy = now - fireTimeOf(job, Number(job.nextSlot));
  return lateBy >= 0 && lateBy <= toMillis(settingsOf(job).misfireAfter);
}

/**
 * Makes each job's provisional run final, as if a scheduler had just fired it. One that is not on time, and has not
 * started, is deleted, and its slot is left to the usual rules: cancelling it would use up the slot's key.
 */
export async function settleAhead(unit: UnitOfWork, jobs: JobRow[]): Promise<void> {
  const inDoubt = jobs.filter((job) => !isOnTime(job, unit.now));
  const unstarted = (await unit.runs.lockIds(inDoubt.map(({ aheadRun }) => Number(aheadRun)))).filter(isUnstarted);
  await unit.runs.delete(unstarted);
  const withdrawn = new Set(unstarted.map(({ job }) => job));
  for (const job of jobs) {
    const [slot, settings] = [Number(job.nextSlot), settingsOf(job)];
    Object.assign(job, { aheadRun: null, serialised: isSerialised(settings) });
    if (withdrawn.has(job.job)) {
      planSlot(job, slot);
      continue;
    }
    const name: GroupName = { job: job.job, source: 'slot', runKey: toIso(slot) };
    if (takesTurns(settings, name)) job.holder = holderName(name);
    job.lastFiredAt = fireTimeOf(job, slot);
    passSlot(job, slot, fixedScheduleOf(job, await unit.jobs.calendarOf(job)));
  }
}
