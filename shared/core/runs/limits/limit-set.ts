import { toMillis } from '../../../../schemas/time.js';
import { chunks, sql, startsWith, unionAll } from '../../../platform/store/sql.js';
import type { Database, Transaction } from '../../../platform/store/store.js';
import { Table } from '../../../platform/store/table.js';
import { TrackedRows } from '../../../platform/store/tracked-rows.js';
import { breakerName } from '../../jobs/flow.js';
import type { JobRow } from '../../jobs/job-row.js';
import type { Head } from '../queue/heads.js';
import { wakeHeads } from '../queue/heads.js';
import type { Breaker } from './breaker.js';
import { asOfJob } from './breaker.js';
import { countPlacesOf, deletePlaces } from './places.js';
import type { RateLog } from './rate-log.js';
import { rateIdleAt } from './rate-log.js';

/** Each kind of limit uses its own part. A concurrency limit's true count is its places. */
export interface LimitState extends RateLog, Breaker {
  /** Its places when they were last counted, and all taken since. It spares a limit that is far off the count. */
  mostPlaces?: number;
  /** Of a group: the highest priority that waits for it. Lower ones leave it the room, until this time. */
  firstInLine?: { priority: number; until: number } | undefined;
}

interface LimitRow {
  name: string;
  /** `LimitState` as JSON. */
  state: string;
  /** From when it holds nothing that matters, unless it has places. */
  idleAt: number;
}

export const limitsTable = new Table<LimitRow>({
  name: 'belfry_limits',
  primaryKey: 'name',
  fields: ['name', 'state', 'idleAt'],
});

const breakerMemory = toMillis('30d');
const lanesPerWake = 1000;
/** Woken beyond the places that are free, since another limit may hold some. */
const spareLanes = 5;
/** Longer than workers take to look at the queue by themselves. */
const headStart = 300;

function statesOf(rows: LimitRow[]): Map<string, LimitState> {
  return new Map(rows.map(({ name, state }) => [name, JSON.parse(state) as LimitState]));
}

/** For a reader that locks nothing. A limit that has no row is unused. */
export async function readLimits(database: Database, names: string[]): Promise<(name: string) => LimitState> {
  const states = statesOf(await limitsTable.selectByKeys(database, names));
  return (name) => states.get(name) ?? {};
}

export async function readBreaker(database: Database, job: JobRow): Promise<Breaker> {
  return asOfJob((await readLimits(database, [breakerName(job.job)]))(breakerName(job.job)), job);
}

/** By name, those that have a failure on record. */
export async function readFailingBreakers(database: Database): Promise<Map<string, Breaker>> {
  const rows = await limitsTable.select(
    database,
    sql`${database.dialect.usePrimaryKey} WHERE ${startsWith(sql`name`, breakerName(''))} AND state LIKE '%"cause"%'`,
  );
  return statesOf(rows);
}

/**
 * The limits that one transaction has locked. A claim parks a lane under the lock of its limit, and whoever makes room
 * takes that lock before it looks for parked lanes. So no lane misses its wake-up.
 */
export class LimitSet {
  /** The ids of runs for whose places no lane can be waiting. To free those takes no lock. */
  readonly unawaited = new Set<number>();
  private readonly tracked: TrackedRows<LimitRow>;
  private readonly held = new Map<string, { row: LimitRow; state: LimitState }>();
  private readonly changes: { name: string; change(state: LimitState): void }[] = [];
  private readonly freed: number[] = [];
  /** How many lanes to wake for each. */
  private readonly opened = new Map<string, number>();

  constructor(private readonly transaction: Transaction) {
    this.tracked = new TrackedRows(limitsTable, transaction);
  }

  /** Of a limit that is locked. Changes to it are saved. */
  get(name: string): LimitState | undefined {
    return this.held.get(name)?.state;
  }

  /** With `skipLocked`, answers those that another transaction holds, as they were last committed. */
  async lock(names: string[], { skipLocked = false } = {}): Promise<Map<string, LimitState>> {
    const { transaction } = this;
    const lacking = (): string[] => [...new Set(names)].filter((name) => !this.held.has(name));
    const lock = transaction.dialect.lock('update', { skipLocked });
    for (const row of await limitsTable.selectByKeys(transaction, lacking(), { lock }))
      this.hold(this.tracked.adopt(row));
    const busy = skipLocked ? await limitsTable.selectByKeys(transaction, lacking()) : [];
    const states = statesOf(busy);
    // If another transaction adds one of these meanwhile, the primary key makes this one start again.
    for (const name of lacking()
      .filter((each) => !states.has(each))
      .sort())
      this.tracked.add(this.hold({ name, state: '{}', idleAt: transaction.now }));
    return states;
  }

  async lockBreaker(job: JobRow): Promise<Breaker> {
    await this.lock([breakerName(job.job)]);
    return asOfJob(this.get(breakerName(job.job)) as Breaker, job);
  }

  /** Made in `flush`, since no claim can use a limit from its lock until the commit. */
  change(name: string, change: (state: LimitState) => void): void {
    this.changes.push({ name, change });
  }

  /** For a run whose attempt has ended. */
  free(runId: number): void {
    this.freed.push(runId);
  }

  /** For a limit that may have room sooner than its lanes were told. */
  open(name: string): void {
    this.opened.set(name, lanesPerWake);
  }

  /** Answers whether a claim may find room that it did not, or has passed over a limit that was locked for this. */
  async flush(): Promise<boolean> {
    const freed = this.freed.splice(0);
    for (const { name, count } of await countPlacesOf(
      this.transaction,
      freed.filter((id) => !this.unawaited.has(id)),
    ))
      if (!this.opened.has(name)) this.opened.set(name, count + spareLanes);
    await deletePlaces(this.transaction, freed);
    const names = [...this.changes.map(({ name }) => name), ...this.opened.keys()];
    await this.lock(names);
    for (const { name, change } of this.changes.splice(0)) change(this.get(name) as LimitState);
    for (const { row, state } of this.held.values()) {
      const json = JSON.stringify(state);
      const idleAt = Math.max(rateIdleAt(state), this.transaction.now + (state.revision ? breakerMemory : 0));
      if (json !== row.state) Object.assign(row, { state: json, idleAt });
    }
    await this.tracked.save();
    await this.wake();
    return names.length > 0;
  }

  private hold(row: LimitRow): LimitRow {
    this.held.set(row.name, { row, state: JSON.parse(row.state) as LimitState });
    return row;
  }

  /** The workers of the lane that has waited longest get a head start, or this process would always take the room first. */
  private async wake(): Promise<void> {
    const { transaction } = this;
    const { now, dialect } = transaction;
    const [first, later] = [[] as Head[], [] as Head[]];
    for (const chunk of chunks([...this.opened], 100)) {
      const reads = chunk.map(
        ([name, count]) => sql`SELECT lane, job, route, waits_for AS waitsFor, served_at AS servedAt
          FROM belfry_heads ${dialect.useIndex('heads_by_limit')}
          WHERE waits_for = ${name} AND turn_at > ${now} ORDER BY served_at LIMIT ${count}`,
      );
      const parked = (await transaction.rows<Head>(unionAll(reads))).sort(
        (left, right) => right.servedAt - left.servedAt,
      );
      const routes = new Map(parked.map(({ waitsFor, route }) => [waitsFor, route]));
      for (const head of parked) (routes.get(head.waitsFor) === head.route ? first : later).push(head);
    }
    await wakeHeads(transaction, first, now);
    await wakeHeads(transaction, later, now + headStart);
  }
}
