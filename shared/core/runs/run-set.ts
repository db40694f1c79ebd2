import { chunks, type Sql, sql } from '../../platform/store/sql.js';
import type { Database, Transaction } from '../../platform/store/store.js';
import { TrackedRows } from '../../platform/store/tracked-rows.js';
import { lanes } from './lanes.js';
import { type GroupName, type RunRow, runsTable } from './run-row.js';
import { isWaiting } from './transitions.js';

export function groupId({ job, source, runKey }: GroupName): string {
  return `${job} ${source} ${runKey}`;
}

/** The ids of all the shards of these keys. */
export async function findGroupIds(database: Database, names: GroupName[]): Promise<number[]> {
  const { dialect } = database;
  const ids: number[] = [];
  for (const chunk of chunks(names)) {
    const wanted = chunk.map(({ runKey, job, source }) => dialect.valuesRow([runKey, job, source]));
    const found = await database.rows<{ id: number }>(
      sql`WITH wanted (wanted_key, wanted_job, wanted_source) AS (VALUES ${wanted})
          SELECT id FROM wanted ${dialect.orderedJoin} belfry_runs ${dialect.useIndex('runs_once')}
          ON run_key = wanted_key AND job = wanted_job AND source = wanted_source`,
    );
    for (const { id } of found) ids.push(id);
  }
  return ids;
}

/** The runs that one transaction has locked or made. Every read saves first, so it sees the changes so far. */
export class RunSet {
  /** The earliest time for which a run was put on the clock. */
  earliestDue = Number.POSITIVE_INFINITY;
  private readonly tracked: TrackedRows<RunRow>;
  private readonly groups = new Map<string, RunRow[]>();

  constructor(private readonly transaction: Transaction) {
    this.tracked = new TrackedRows(runsTable, transaction);
  }

  get(id: number): RunRow | undefined {
    return this.tracked.get(id);
  }

  /** If another transaction adds the same key meanwhile, the unique index makes this one start again. */
  addGroup(name: GroupName, runs: RunRow[]): void {
    this.groups.set(groupId(name), runs);
    for (const run of runs) if (run.id === 0) this.tracked.add(run);
  }

  /** The shards of a key, locked and in order; none if the key is new. */
  async group(name: GroupName): Promise<RunRow[]> {
    if (!this.groups.has(groupId(name))) await this.lockGroups([name]);
    return this.groups.get(groupId(name)) ?? [];
  }

  /** The same for a run in hand, which spares most runs a read. */
  async groupOf(run: RunRow): Promise<RunRow[]> {
    return run.shards === 1 ? [run] : this.group(run);
  }

  /** Reads in a batch what `group` would read one by one. */
  async lockGroups(names: GroupName[], isLastLook = false): Promise<void> {
    const unknown = new Map(names.map((name) => [groupId(name), name]));
    for (const id of unknown.keys()) if (this.groups.has(id)) unknown.delete(id);
    if (unknown.size === 0) return;
    await this.save();
    const ids = await findGroupIds(this.transaction, [...unknown.values()]);
    for (const id of unknown.keys()) this.groups.set(id, []);
    for (const run of await this.lockIds(ids)) this.groups.get(groupId(run))?.push(run);
    // A broadcast may have been widened while this waited for its first shard.
    const widened = [...unknown].filter(
      ([id]) => this.groups.get(id)?.length === 1 && Number(this.groups.get(id)?.[0]?.shards) > 1,
    );
    if (isLastLook || widened.length === 0) return;
    for (const [id] of widened) this.groups.delete(id);
    await this.lockGroups(
      widened.map(([, name]) => name),
      true,
    );
  }

  /** Answers those that exist, in the order of their ids. */
  async lockIds(ids: number[]): Promise<RunRow[]> {
    const unknown = ids.filter((id) => !this.get(id));
    const lock = this.transaction.dialect.lock('update');
    for (const run of await runsTable.selectByKeys(this.transaction, unknown, { lock })) this.tracked.adopt(run);
    return ids.toSorted((left, right) => left - right).flatMap((id) => this.get(id) ?? []);
  }

  /** `where` is all that follows the table's name, up to the lock. */
  async lockWhere(where: Sql, options: { skipLocked?: boolean; payloads?: boolean } = {}): Promise<RunRow[]> {
    await this.save();
    const rest = sql`${where} ${this.transaction.dialect.lock('update', options)}`;
    return (await runsTable.select(this.transaction, rest, options)).map((run) => this.tracked.adopt(run));
  }

  async save(): Promise<void> {
    for (const run of await this.tracked.save()) {
      if (run.lane !== lanes.clock || !isWaiting(run)) continue;
      this.earliestDue = Math.min(this.earliestDue, run.dueAt ?? this.earliestDue);
    }
  }
}
