import { type JobRow, settingsOf } from '../jobs/job-row.js';
import { fixedScheduleOf } from '../jobs/plan.js';
import type { Schedule } from '../schedule/schedule.js';
import { selectIds } from '../store/search.js';
import { sql } from '../store/sql.js';
import { postponedReason } from './admit.js';
import type { Ledger } from './ledger.js';

const dropped = `${postponedReason}: The trigger was changed, and no longer has this slot.`;

function hasSlot(job: JobRow, schedule: Schedule | undefined, slot: number): boolean {
  if (slot !== job.openSlot) return schedule?.next(slot - 1) === slot;
  const { startAt, endAt } = settingsOf(job).trigger ?? {};
  return !(startAt && slot < Date.parse(startAt)) && !(endAt && slot > Date.parse(endAt));
}

/**
 * After a change of trigger, skips the postponed slots still to come that it no longer has, lest the work run twice,
 * and brings back those that it has again.
 */
export async function reviewPostponements(ledger: Ledger, job: JobRow): Promise<void> {
  const { transaction, now } = ledger;
  if (job.postponedSlot === null || job.postponedSlot <= now) return;
  await ledger.runs.save();
  const ids = await selectIds(
    transaction,
    sql`SELECT id FROM belfry_runs
        WHERE job = ${job.job} AND state IN ('scheduled', 'skipped') AND source = 'slot' AND scheduled_for > ${now}`,
  );
  const schedule = fixedScheduleOf(job, await ledger.jobs.calendarOf(job));
  for (const run of await ledger.runs.lockIds(ids)) {
    const slot = run.scheduledFor;
    const isWanted = hasSlot(job, schedule, slot);
    if (run.state === 'scheduled' && !isWanted) ledger.move(run, 'skipped', { reason: dropped });
    if (run.reason !== dropped || !isWanted) continue;
    const dueAt = (slot === job.postponedSlot && job.postponedTo) || slot;
    ledger.move(run, 'scheduled', { dueAt, reason: `${postponedReason}: The trigger has this slot again.` });
  }
  // The job's next time is read from them.
  await ledger.runs.save();
}
