import type { Heartbeat, Stop } from '../../../schemas/attempts.js';
import type { JobSettings } from '../../../schemas/job.js';
import type { Lock } from '../../platform/coordination/coordination.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { settingsFor } from '../jobs/canary.js';
import { jobsTable } from '../jobs/job-row.js';
import { applyReports } from '../runs/attempt-report.js';
import { lockOf } from '../runs/claim.js';
import { deadlineOf } from '../runs/leases.js';
import type { RunRow } from '../runs/run-row.js';
import { inUnitOfWork } from '../runs/settle.js';
import type { UnitOfWork } from '../runs/unit-of-work.js';
import type { LockKeeper } from '../worker/lock-keeper.js';
import { type Caller, lockHolder, mayReport } from './caller.js';
import { entriesOf } from './entries.js';

export interface CallersHeartbeat extends Heartbeat {
  caller: Caller;
}

export interface Renewal {
  stop?: Stop['reason'] | undefined;
  /** Its run's job, unless the attempt is none of the caller's. */
  settings?: JobSettings;
}

/** A lease is renewed for a little longer than was promised, so that most heartbeats write nothing. */
const leaseMargin = 1.1;

function reasonToStop(run: RunRow, settings: JobSettings, attempt: number, now: number): Renewal['stop'] {
  if (run.state === 'cancelled') return 'cancelled';
  if (run.attempt !== attempt) return 'lost';
  if (now >= deadlineOf(run, settings)) return 'timeout';
  return run.state === 'running' ? undefined : 'lost';
}

function renew({ now, runtime }: UnitOfWork, run: RunRow, settings: JobSettings): void {
  const { lease } = runtime.settings;
  const until = Number(run.dueAt) < now + lease ? now + Math.ceil(lease * leaseMargin) : Number(run.dueAt);
  if (run.resultDeadline === null) run.dueAt = Math.min(until, deadlineOf(run, settings));
}

async function applyHeartbeats(unit: UnitOfWork, locks: LockKeeper, all: CallersHeartbeat[]): Promise<Renewal[]> {
  const runs = await unit.runs.lockIds(all.map(({ runId }) => Number(runId)));
  const jobs = await jobsTable.selectByKeys(
    unit.transaction,
    runs.map(({ job }) => job),
  );
  const jobsByKey = new Map(jobs.map((job) => [job.job, job]));
  const own: (Heartbeat & { run: RunRow })[] = [];
  const [toHold, toExtend] = [[] as Lock[], [] as Lock[]];
  const renewals: Renewal[] = [];
  for (const heartbeat of all) {
    const { caller, runId, attempt } = heartbeat;
    const run = unit.runs.get(Number(runId));
    const job = run && jobsByKey.get(run.job);
    if (!job || !(await mayReport(unit.transaction, caller, { job, run, attempt }))) {
      renewals.push({ stop: 'lost' });
      continue;
    }
    const settings = settingsFor(job, run);
    own.push({ ...heartbeat, run });
    const stop = reasonToStop(run, settings, attempt, unit.now);
    if (!stop) renew(unit, run, settings);
    const lock = lockOf(lockHolder, settings, run, attempt);
    if (lock) (stop || run.resultDeadline !== null ? toExtend : toHold).push(lock);
    renewals.push({ stop, settings });
  }
  // While the runs are locked, so that no lock is taken again just after its attempt's finish has released it.
  await Promise.all([locks.take(toHold), locks.extend(toExtend)]);
  const entries = await entriesOf(unit.transaction, own);
  await applyReports(
    unit,
    own.map(({ run, attempt }, index) => ({ runId: run.id, job: run.job, attempt, ...entries[index] })),
  );
  return renewals;
}

/** Renews the leases and locks of the attempts that are named, and stores what they have logged. */
export function storeHeartbeats(runtime: Runtime, locks: LockKeeper, all: CallersHeartbeat[]): Promise<Renewal[]> {
  return inUnitOfWork(runtime, (unit) => applyHeartbeats(unit, locks, all));
}
