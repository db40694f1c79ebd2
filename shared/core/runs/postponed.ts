import { toIso } from '../../../schemas/time.js';
import { isClock } from '../../../schemas/trigger.js';
import type { Schedule } from '../../base/schedule/schedule.js';
import { localDate } from '../../base/schedule/zone.js';
import { sql } from '../../platform/store/sql.js';
import type { JobRow } from '../jobs/job-row.js';
import { settingsOf } from '../jobs/job-row.js';
import { fixedScheduleOf, passSlot } from '../jobs/plan.js';
import type { Reason } from '../reasons.js';
import { because, hasReason } from '../reasons.js';
import type { RunRow } from './run-row.js';
import { slotName } from './slots.js';
import type { UnitOfWork } from './unit-of-work.js';

/** Moves a slot's runs, which are made if it has none, to a later time. */
export function postponeSlot(
  unit: UnitOfWork,
  job: JobRow,
  slot: number,
  group: RunRow[],
  change: Reason & { dueAt: number },
): RunRow[] {
  const runs = group.length > 0 ? group : unit.create(job, 'slot', toIso(slot), { scheduledFor: slot });
  for (const run of runs) Object.assign(run, change);
  Object.assign(job, { postponedSlot: slot, postponedTo: change.dueAt });
  return runs;
}

function isWithinBounds(job: JobRow, slot: number): boolean {
  const { trigger } = settingsOf(job);
  const { startAt, endAt } = trigger ?? {};
  return isClock(trigger) && !(startAt && slot < Date.parse(startAt)) && !(endAt && slot > Date.parse(endAt));
}

function hasSlot(job: JobRow, schedule: Schedule | undefined, slot: number): boolean {
  return slot === job.openSlot ? isWithinBounds(job, slot) : schedule?.next(slot - 1) === slot;
}

/** The slots still to come that have a run, which only a postponement gives them, and the latest if it gave way. Soonest first. */
async function lockFutureSlots({ runs, transaction, now }: UnitOfWork, job: JobRow): Promise<RunRow[][]> {
  await runs.save();
  const slots = await transaction.rows<{ slot: number }>(
    sql`SELECT DISTINCT scheduled_for AS slot FROM belfry_runs
        WHERE job = ${job.job} AND state IN ('scheduled', 'skipped') AND source = 'slot'
        AND (scheduled_for > ${now} OR (scheduled_for = ${job.postponedSlot} AND state = 'skipped')) ORDER BY slot`,
  );
  const groups: RunRow[][] = [];
  for (const { slot } of slots) groups.push(await runs.group(slotName(job, slot)));
  return groups;
}

/**
 * The new trigger's next slot does the work of a postponed one if it falls on or before the same day. It then waits
 * for the postponed time. Answers that slot.
 */
async function takeOver(
  unit: UnitOfWork,
  job: JobRow,
  schedule: Schedule | undefined,
  dueAt: number,
): Promise<number | undefined> {
  const slot = schedule ? schedule.next(unit.now - 1) : job.nextSlot;
  const zone = settingsOf(job).trigger?.timezone ?? unit.runtime.settings.timezone ?? 'UTC';
  if (slot === null || localDate(slot, zone) > localDate(dueAt, zone)) return undefined;
  const group = await unit.runs.group(slotName(job, slot));
  if (group.some(({ state }) => state !== 'scheduled')) return undefined;
  if (slot >= dueAt) return slot;
  const reason = because('postponed.changed.takes-over', { slot: toIso(slot), to: toIso(dueAt) });
  postponeSlot(unit, job, slot, group, { dueAt, ...reason });
  if (job.nextSlot === slot) passSlot(job, slot, schedule);
  return slot;
}

/** After a change of trigger, sees that postponed work runs once, and no sooner than it was put off to. */
export async function reviewPostponements(unit: UnitOfWork, job: JobRow): Promise<void> {
  const { postponedSlot, postponedTo } = job;
  if (postponedSlot === null || Number(postponedTo) <= unit.now) return;
  const schedule = fixedScheduleOf(job, await unit.jobs.calendarOf(job));
  const orphans: RunRow[][] = [];
  for (const group of await lockFutureSlots(unit, job)) {
    const slot = Number(group[0]?.scheduledFor);
    const isKept = hasSlot(job, schedule, slot);
    // What an earlier change decided is decided afresh.
    for (const run of group.filter((each) => hasReason(each, 'postponed.changed'))) {
      const dueAt = slot === postponedSlot ? Number(postponedTo) : slot;
      if (run.state === 'skipped' && (isKept || slot === postponedSlot)) unit.move(run, 'scheduled', { dueAt });
      if (isKept) Object.assign(run, because('postponed.restored', {}));
    }
    if (!isKept) orphans.push(group.filter(({ state }) => state === 'scheduled'));
  }
  let isTaken = false;
  for (const [run, ...shards] of orphans) {
    if (!run) continue;
    const [dueAt, isWanted] = [Number(run.dueAt), isWithinBounds(job, run.scheduledFor)];
    const instead: number | undefined = isWanted && !isTaken ? await takeOver(unit, job, schedule, dueAt) : undefined;
    isTaken ||= instead !== undefined;
    const to = toIso(dueAt);
    const reason = instead
      ? because('postponed.changed.gives-way', { to, slot: toIso(instead) })
      : because(isWanted ? 'postponed.changed' : 'postponed.changed.dropped', { to });
    for (const each of [run, ...shards]) {
      if (isWanted && !instead) Object.assign(each, reason);
      else unit.move(each, 'skipped', reason);
    }
  }
  // The job's next time is read from them.
  await unit.runs.save();
}
