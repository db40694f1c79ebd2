import type { JobRow } from '../jobs/job-row.js';
import { fixedScheduleOf } from '../jobs/plan.js';
import { selectIds } from '../store/search.js';
import { sql } from '../store/sql.js';
import { postponedReason } from './admit.js';
import type { Ledger } from './ledger.js';

/** After a change of trigger, skips the postponed slots still to come that it no longer has, lest the work run twice. */
export async function dropStalePostponements(ledger: Ledger, job: JobRow): Promise<void> {
  const { transaction, now } = ledger;
  if (job.postponedSlot === null || job.postponedSlot <= now) return;
  await ledger.runs.save();
  const ids = await selectIds(
    transaction,
    sql`SELECT id FROM belfry_runs WHERE job = ${job.job} AND state = 'scheduled' AND source = 'slot' AND scheduled_for > ${now}`,
  );
  const schedule = fixedScheduleOf(job, await ledger.jobs.calendarOf(job));
  for (const run of await ledger.runs.lockIds(ids)) {
    const slot = run.scheduledFor;
    if (run.state !== 'scheduled' || slot === job.openSlot || schedule?.next(slot - 1) === slot) continue;
    ledger.move(run, 'skipped', {
      reason: `${postponedReason}: The trigger was changed, and no longer has this slot.`,
    });
    if (slot === job.postponedSlot) job.postponedTo = null;
  }
}
