import type { ApplyResult } from '../../../schemas/belfry-file.js';
import { type FieldChange, fieldChanges } from '../../../schemas/field-changes.js';
import { parseJson } from '../../../schemas/json.js';
import type { Calendar } from '../../base/schedule/calendar.js';
import type { Difference } from '../../core/commands/audit-event.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import { planFrom } from '../../core/jobs/plan.js';
import { definitionChanges } from '../../core/jobs/versions.js';
import { findClaimedIds } from '../../core/runs/queue/current.js';
import { waitingStates } from '../../core/runs/transitions.js';
import type { UnitOfWork } from '../../core/runs/unit-of-work.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { movedTimes, type Plans, readPlans } from './fire-times.js';
import type { ApplyRequest } from './schema.js';

type Entry = ApplyResult['jobs' | 'channels'][number];

/** Each timer once, however many shards it has. */
async function countWaitingTimers(database: Database, job: string): Promise<number> {
  const isTimer = sql`job = ${job} AND source = 'timer' AND shard = 0 AND state IN (${waitingStates})`;
  const [row] = await database.rows<{ count: number }>(
    sql`SELECT COUNT(*) AS count FROM belfry_runs ${database.dialect.useIndex('runs_by_state')} WHERE ${isTimer}`,
  );
  return Number(row?.count) - (await findClaimedIds(database, isTimer)).length;
}

function sharedChanges(replaced: string, became: string): FieldChange[] {
  const before = parseJson(replaced);
  // A pool is stored as its list of members.
  return fieldChanges(before, parseJson(became), Array.isArray(before) ? ['members'] : []);
}

/**
 * A dry run is a real apply that is rolled back, by throwing this. It notes what happens, and works out the details
 * afterwards, when it holds no locks.
 */
export class DryRun {
  private readonly differences = new Map<Entry, Difference>();
  private readonly calendarsBefore = new Map<string | undefined, Calendar | undefined>();
  private keys = new Set<string>();
  private readonly plans: { before: Plans; after: Plans } = { before: new Map(), after: new Map() };

  constructor(
    private readonly unit: UnitOfWork,
    private readonly result: ApplyResult,
  ) {}

  /** Before anything changes. The jobs of `keys` are locked. */
  async begin(keys: string[], { calendars = [] }: ApplyRequest): Promise<void> {
    this.keys = new Set(keys);
    this.plans.before = await readPlans(this.unit, keys);
    for (const { name } of calendars) this.calendarsBefore.set(name, await this.unit.jobs.calendars.find(name));
  }

  note(entry: Entry, difference: Difference | undefined): void {
    if (entry.change === 'updated' && difference) this.differences.set(entry, difference);
  }

  async end(): Promise<this> {
    const { unit, keys, plans, calendarsBefore } = this;
    const others = unit.defined.flatMap(({ job }) => (keys.has(job) ? [] : (unit.jobs.existing(job) ?? [])));
    // The file lacks these, and changes their calendars.
    const replanned = others.filter((job) => calendarsBefore.has(settingsOf(job).trigger?.calendar));
    for (const job of replanned) {
      const before = { job: { ...job }, calendar: calendarsBefore.get(settingsOf(job).trigger?.calendar) };
      planFrom(before.job, unit.now, before.calendar);
      plans.before.set(job.job, before);
    }
    plans.after = await readPlans(unit, [...keys, ...replanned.map(({ job }) => job)]);
    return this;
  }

  /** After the rollback. */
  async report(): Promise<ApplyResult> {
    const { unit, result, plans } = this;
    for (const [entry, { replaced = '{}', became = '{}' }] of this.differences)
      entry.fields = ('key' in entry ? definitionChanges : sharedChanges)(replaced, became);
    for (const entry of result.jobs.filter(({ change }) => change === 'deleted')) {
      const runs = entry.cancels?.runs ?? 0;
      entry.cancels = { runs, timers: runs && Math.min(runs, await countWaitingTimers(unit.runtime.store, entry.key)) };
    }
    return { ...result, fireTimes: await movedTimes(plans.before, plans.after, unit.now) };
  }
}
