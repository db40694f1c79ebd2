import type { CalendarDefinition } from '../../schemas/calendar.js';
import { refusal } from '../../schemas/errors.js';
import { isBuiltInCalendar, type SavedCalendar } from '../calendars/calendars.js';
import { planFrom } from '../jobs/plan.js';
import { linkedJobKeys } from '../jobs/read-jobs.js';
import type { Ledger } from '../runs/ledger.js';

async function replanJobsOn(ledger: Ledger, name: string): Promise<void> {
  await ledger.jobs.save();
  const keys = await linkedJobKeys(ledger.transaction, 'calendar', name);
  await ledger.jobs.lock(keys, 'update');
  for (const job of keys.flatMap((key) => ledger.jobs.existing(key) ?? [])) {
    // A slot that is already due stays, and the firing loop goes on from it by the new days.
    const isDue = job.nextSlot !== null && job.nextSlot <= ledger.now;
    if (!isDue) planFrom(job, ledger.now, await ledger.jobs.calendarOf(job));
  }
}

export async function putCalendar(ledger: Ledger, definition: CalendarDefinition): Promise<SavedCalendar> {
  const saved = await ledger.jobs.calendars.save(definition);
  if (saved.change !== 'unchanged') await replanJobsOn(ledger, definition.name);
  return saved;
}

/** Answers its days as JSON. */
export async function deleteCalendar(ledger: Ledger, name: string): Promise<string> {
  const days = await ledger.jobs.calendars.remove(name);
  if (!days) throw refusal('not-found', 'name', `there is no calendar of your own named "${name}"`);
  if (isBuiltInCalendar(name)) return replanJobsOn(ledger, name).then(() => days);
  const [user] = await linkedJobKeys(ledger.transaction, 'calendar', name);
  if (user) throw refusal('conflict', 'name', `the job "${user}" uses this calendar; change that job first`);
  return days;
}
