import { toIso, toMillis } from '../../../schemas/time.js';
import type { EventTrigger } from '../../../schemas/trigger.js';
import { hashOf } from '../../base/hash.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { TrackedRows } from '../../platform/store/tracked-rows.js';
import { settingsOf } from '../jobs/job-row.js';
import type { Reason } from '../reasons.js';
import { because } from '../reasons.js';
import { cancelIfLeftOver, cancelKey } from '../runs/cancel.js';
import { lanes } from '../runs/queue/lanes.js';
import type { GroupName, RunRow } from '../runs/run-row.js';
import type { UnitOfWork } from '../runs/unit-of-work.js';
import type { Effect } from './match.js';

/** The latest run of one value of a job's `debounce.by`. While it is scheduled, it takes in further events. */
interface Burst {
  name: string;
  /** 0 if a cancel came first. */
  runId: number;
  events: number;
  /** The times of its first and latest event, by their senders' clocks. */
  firstAt: number;
  latestAt: number;
  /** When the latest was read. */
  readAt: number;
  keptFrom: number;
}

const burstsTable = new Table<Burst>({
  name: 'belfry_debounces',
  primaryKey: 'name',
  fields: ['name', 'runId', 'events', 'firstAt', 'latestAt', 'readAt', 'keptFrom'],
});

/** The keys of events that are part of a run with another key, so that a repeat is known as one. */
const absorbedTable = new Table<{ name: string; runId: number; keptFrom: number }>({
  name: 'belfry_absorbed_keys',
  primaryKey: 'name',
  fields: ['name', 'runId', 'keptFrom'],
});

const rowsPerPurge = 500;

type Arrival = GroupName & Effect & { kind: 'run' };

function keyName({ job, runKey }: Pick<GroupName, 'job' | 'runKey'>): string {
  return hashOf(job, runKey);
}

/** The key of a cancel is a value of `by`. */
function burstName(step: GroupName & Effect): string {
  return hashOf(step.job, step.kind === 'run' ? step.debounce?.value : step.runKey);
}

/** The id of the run that took in the event with this key, if one did. 0 if it was cancelled before it came. */
export async function findAbsorbingRun(database: Database, job: string, runKey: string): Promise<number | undefined> {
  return (await absorbedTable.selectByKeys(database, [keyName({ job, runKey })]))[0]?.runId;
}

/** Answers whether there may be more. */
export async function purgeDebounces(database: Database, cutoff: number): Promise<boolean> {
  const old = sql`WHERE kept_from < ${cutoff} LIMIT ${rowsPerPurge}`;
  return [await burstsTable.deleteFound(database, old), await absorbedTable.deleteFound(database, old)].includes(
    rowsPerPurge,
  );
}

/** One transaction's debouncing. A burst's row is the lock under which its keys are judged. */
export class Debouncer {
  private readonly tracked: TrackedRows<Burst>;
  private readonly bursts = new Map<string, { burst: Burst; run: RunRow | undefined }>();
  private readonly known = new Set<string>();
  private readonly absorbed: { name: string; run: Pick<RunRow, 'id'>; keptFrom: number }[] = [];

  constructor(private readonly unit: UnitOfWork) {
    this.tracked = new TrackedRows(burstsTable, unit.transaction);
  }

  /** Call it before their keys are looked up. Jobs without `debounce` are asked too, since they may have had one. */
  async lock(steps: (GroupName & Effect)[]): Promise<void> {
    const { transaction, runs } = this.unit;
    const names = steps.filter((step) => this.debounceOf(step)).map(burstName);
    const bursts = await burstsTable.selectByKeys(transaction, names, { lock: transaction.dialect.lock('update') });
    await runs.lockIds(bursts.map(({ runId }) => runId));
    for (const burst of bursts)
      this.bursts.set(burst.name, { burst: this.tracked.adopt(burst), run: runs.get(burst.runId) });
    for (const { name } of await absorbedTable.selectByKeys(transaction, steps.map(keyName))) this.known.add(name);
  }

  hasAbsorbed(arrival: Arrival): boolean {
    return this.known.size > 0 && this.known.has(keyName(arrival));
  }

  /** For an event whose key is new. Answers the runs that it has made, if it is not part of an earlier one. */
  async add(arrival: Arrival, sentAt: number): Promise<RunRow[]> {
    const { unit } = this;
    const { now } = unit;
    const { runKey, input, traceparent } = arrival;
    const name = burstName(arrival);
    const { burst, run } = this.bursts.get(name) ?? {};
    const group = run ? await unit.runs.groupOf(run) : [];
    const isOpen = run && group.every((shard) => !cancelIfLeftOver(unit, shard) && shard.state === 'scheduled');
    // A sender whose clock is ahead must not make the events after its run look old.
    if (burst && sentAt < (isOpen ? burst.latestAt : Math.min(burst.latestAt, burst.readAt))) {
      this.absorb(arrival, run ?? { id: burst.runId }, sentAt);
      if (isOpen) this.plan(Object.assign(burst, { events: burst.events + 1 }), group);
      return [];
    }
    const latest = { latestAt: sentAt, readAt: now, keptFrom: Math.max(sentAt, now) };
    if (burst && isOpen) {
      this.absorb(run, run, burst.latestAt);
      unit.runs.rename(group as [RunRow], runKey);
      for (const shard of group) Object.assign(shard, { input, traceparent: traceparent ?? null });
      this.plan(Object.assign(burst, { ...latest, events: burst.events + 1 }), group);
      return [];
    }
    const made = unit.create(unit.jobs.of(arrival), 'event', runKey, { scheduledFor: now, input, traceparent });
    const fresh = Object.assign(burst ?? {}, { name, runId: 0, events: 1, firstAt: Math.min(sentAt, now), ...latest });
    if (!burst) this.tracked.add(fresh);
    this.bursts.set(name, { burst: fresh, run: made[0] });
    this.plan(fresh, made);
    return made;
  }

  /** Cancels the events of one value of `by` that were sent by then, read or not. Answers whether that ended a run. */
  async cancel(step: GroupName & Effect, sentAt: number, reason: Reason): Promise<boolean> {
    const { unit } = this;
    const name = burstName(step);
    const { burst, run } = this.bursts.get(name) ?? {};
    if (burst && sentAt < Math.min(burst.latestAt, burst.readAt)) return false;
    const latest = { latestAt: sentAt, readAt: unit.now, keptFrom: Math.max(sentAt, unit.now) };
    const cancelled = run !== undefined && (await cancelKey(unit, unit.jobs.of(step), run, reason)).changed;
    const after = Object.assign(burst ?? { name, runId: 0, events: 0, firstAt: sentAt }, latest);
    if (!burst) this.tracked.add(after);
    this.bursts.set(name, { burst: after, run });
    return cancelled;
  }

  debounceOf(step: GroupName): EventTrigger['debounce'] {
    return settingsOf(this.unit.jobs.of(step)).trigger?.event?.debounce;
  }

  async save(): Promise<void> {
    if (this.bursts.size === 0) return;
    await this.unit.runs.save();
    for (const { burst, run } of this.bursts.values()) burst.runId = run?.id ?? burst.runId;
    await this.tracked.save();
    await absorbedTable.insert(
      this.unit.transaction,
      this.absorbed.map(({ run, ...row }) => ({ ...row, runId: run.id })),
    );
  }

  private absorb(event: GroupName, run: Pick<RunRow, 'id'>, sentAt: number): void {
    this.known.add(keyName(event));
    this.absorbed.push({ name: keyName(event), run, keptFrom: Math.max(sentAt, this.unit.now) });
  }

  private plan(burst: Burst, group: RunRow[]): void {
    for (const run of group) {
      const { wait = '0s', maxWait } = this.debounceOf(run) ?? {};
      const cap = maxWait ? burst.firstAt + toMillis(maxWait) : Number.POSITIVE_INFINITY;
      const dueAt = Math.min(Math.min(burst.latestAt, burst.readAt) + toMillis(wait), cap);
      burst.keptFrom = Math.max(burst.keptFrom, dueAt);
      // One that has reached its cap keeps its place, or a steady stream would hold it back for ever.
      if (dueAt === run.dueAt && run.lane !== lanes.clock) continue;
      Object.assign(run, { scheduledFor: dueAt, dueAt });
      this.unit.park(run, lanes.clock, because('debounce', { events: burst.events, latest: toIso(burst.latestAt) }));
    }
  }
}
