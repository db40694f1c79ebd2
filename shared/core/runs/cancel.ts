import type { RunSource } from '../../../schemas/run.js';
import type { JobRow } from '../jobs/job-row.js';
import type { Reason } from '../reasons.js';
import { because, formatReason } from '../reasons.js';
import { isLeftOver } from './decisions.js';
import type { RunRow } from './run-row.js';
import { isUnstarted, isWaiting } from './transitions.js';
import type { UnitOfWork } from './unit-of-work.js';

/** A running attempt is aborted by its worker, which sees the change within about a second. */
export function cancelRun(unit: UnitOfWork, run: RunRow, reason: Reason): void {
  if (run.state === 'running') unit.recordAttempt(run, 'cancelled', formatReason(reason));
  unit.move(run, 'cancelled', { ...reason, inDoubt: false });
}

/** Cancels a key unless a shard of it was claimed. A key that has no run yet is barred from getting one. */
export async function cancelKey(
  unit: UnitOfWork,
  job: JobRow,
  { source, runKey }: { source: RunSource; runKey: string },
  reason: Reason,
): Promise<{ run: RunRow; changed: boolean }> {
  const group = await unit.runs.group({ job: job.job, source, runKey });
  const [first] = group;
  if (!first) return { run: unit.bar(job, source, runKey, reason), changed: true };
  const unstarted = group.filter(isUnstarted);
  const changed = unstarted.length > 0 && group.every(({ attempt }) => attempt === 0);
  if (changed) for (const run of unstarted) cancelRun(unit, run, reason);
  return { run: first, changed };
}

/** Cancels a run that `isLeftOver` ahead of the sweep. Answers whether it did. */
export function cancelIfLeftOver(unit: UnitOfWork, run: RunRow): boolean {
  const job = unit.jobs.of(run);
  if (!isLeftOver(job, run) || !isWaiting(run)) return false;
  cancelRun(unit, run, because('deleted', { text: String(job.cancelReason) }));
  return true;
}
