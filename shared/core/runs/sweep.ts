import type { RunState } from '../../../schemas/run.js';
import { gateTopicsOf } from '../../../schemas/trigger.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Sql } from '../../platform/store/sql.js';
import { sql } from '../../platform/store/sql.js';
import type { JobRow } from '../jobs/job-row.js';
import { haltReason, settingsOf } from '../jobs/job-row.js';
import { cancelIfLeftOver } from './cancel.js';
import { findClaimedIds } from './queue/current.js';
import { lanes } from './queue/lanes.js';
import type { RunRow } from './run-row.js';
import { inUnitOfWork } from './settle.js';
import { isWaiting, waitingStates } from './transitions.js';
import type { UnitOfWork } from './unit-of-work.js';

const runsPerSweep = 1000;

/** The lanes that hold runs for a reason which no longer stands. */
function lanesToEmpty(job: JobRow): string[] {
  if (job.state !== 'active') return [];
  const stale = [lanes.stopped(job.job)];
  if (gateTopicsOf(settingsOf(job).trigger).length === 0) stale.push(lanes.gate(job.job));
  if (job.holder === null) stale.push(lanes.turn(job.job));
  return stale;
}

function requeue(unit: UnitOfWork, job: JobRow, run: RunRow): void {
  // The shards of a slot are skipped or kept as each comes up; a whole slot can be told at once.
  const isSkipped = job.state !== 'active' && run.droppable && run.attempt === 0 && run.shards === 1;
  if (isSkipped) unit.move(run, 'skipped', haltReason(job));
  else unit.park(run, lanes.clock, haltReason(job));
}

/**
 * Brings one batch of a job's waiting runs in line with the job as it now stands, and leaves any more to `sweepOnce`.
 * So a command takes no longer for a million timers than for a thousand. No rule depends on the sweep: a run that comes
 * up before it is swept is judged then. The job must be locked exclusively.
 */
export async function sweep(unit: UnitOfWork, job: JobRow): Promise<void> {
  const { dialect } = unit.transaction;
  let room = runsPerSweep;
  const take = async (where: Sql): Promise<RunRow[]> => {
    const runs = room > 0 ? await unit.runs.lockWhere(sql`${where} LIMIT ${room}`) : [];
    room -= runs.length;
    return runs;
  };
  const inState = (state: RunState, ids: Sql): Sql =>
    sql`${dialect.useIndex('runs_by_state')} WHERE job = ${job.job} AND state = ${state} AND ${ids} ORDER BY id`;

  for (const state of job.cancelUpTo === null ? [] : waitingStates) {
    for (const run of await take(inState(state, sql`id <= ${job.cancelUpTo}`))) cancelIfLeftOver(unit, run);
  }
  if (room > 0) Object.assign(job, { cancelUpTo: null, cancelReason: null });
  for (const lane of lanesToEmpty(job)) {
    const runs = room > 0 ? await unit.runs.lockInLane({ lane, limit: room }) : [];
    room -= runs.length;
    for (const run of runs) unit.park(run, lanes.clock);
  }
  for (const run of job.requeueAfter === null ? [] : await take(inState('queued', sql`id > ${job.requeueAfter}`))) {
    job.requeueAfter = run.id;
    if (isWaiting(run)) requeue(unit, job, run);
  }
  if (room > 0) job.requeueAfter = null;
  job.sweptAt = room > 0 ? null : unit.now;
}

/** Cancels all the waiting runs of a job that is being deleted. Answers how many there are. */
export async function cancelWaiting(unit: UnitOfWork, job: JobRow): Promise<number> {
  Object.assign(job, { cancelUpTo: Number.MAX_SAFE_INTEGER, cancelReason: job.stateNote, requeueAfter: null });
  const endedBefore = unit.ended.length;
  await sweep(unit, job);
  const cancelled = unit.ended.length - endedBefore;
  if (job.sweptAt === null) return cancelled;
  await unit.runs.save();
  const [rest] = await unit.transaction.rows<{ count: number; last: number | null }>(
    sql`SELECT COUNT(*) AS count, MAX(id) AS last FROM belfry_runs ${unit.transaction.dialect.useIndex('runs_by_state')}
        WHERE job = ${job.job} AND state IN (${waitingStates})`,
  );
  job.cancelUpTo = rest?.last ?? null;
  const started = await findClaimedIds(unit.transaction, sql`job = ${job.job}`);
  return cancelled + (rest?.count ?? 0) - started.length;
}

/** Goes on with the sweeps that commands have left, a batch for each. Answers whether there may be more. */
export async function sweepOnce(runtime: Runtime): Promise<boolean> {
  const due = await runtime.store.rows<{ job: string }>(
    sql`SELECT job FROM belfry_jobs WHERE swept_at IS NOT NULL ORDER BY swept_at LIMIT 10`,
  );
  const faults: unknown[] = [];
  for (const { job: key } of due) {
    // One job's fault must not hold up the others.
    await inUnitOfWork(runtime, async (unit) => {
      await unit.jobs.lock([key], 'update');
      const job = unit.jobs.get(key);
      if (job) await sweep(unit, job);
    }).catch((fault: unknown) => faults.push(fault));
  }
  if (faults.length > 0) throw faults[0];
  return due.length > 0;
}
