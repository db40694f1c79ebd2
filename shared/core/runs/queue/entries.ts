import { chunks, idList, joinSql, type Sql, sql, valueRows } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';
import type { RunRow } from '../run-row.js';
import { isLaneOf, lanes } from './lanes.js';

/** A run's place in the queue. The table holds nothing else, and is in this order. */
export interface Entry {
  lane: string;
  dueAt: number;
  id: number;
}

export const entryColumns = sql`lane_name AS lane, ready_at AS dueAt, run_id AS id`;

/** For a condition on a run's row. A waiting run has an entry until it is claimed. */
export const hasEntry = sql`EXISTS (SELECT 1 FROM belfry_queue WHERE lane_name = lane AND ready_at = due_at AND run_id = id)`;

// SQLite limits the depth of an expression.
const placesPerDelete = 200;

export function entryOf({ lane, dueAt, id }: RunRow): Entry | undefined {
  return lane === lanes.none ? undefined : { lane, dueAt: Number(dueAt), id };
}

export function isAt({ lane, dueAt }: RunRow, entry: Entry): boolean {
  return lane === entry.lane && dueAt === entry.dueAt;
}

export async function insertEntries(database: Database, entries: Entry[]): Promise<void> {
  for (const chunk of chunks(entries)) {
    const values = valueRows(chunk, ['lane', 'dueAt', 'id']);
    await database.execute(sql`INSERT INTO belfry_queue (lane_name, ready_at, run_id) VALUES ${values}`);
  }
}

export async function deleteEntries(database: Database, entries: Entry[]): Promise<void> {
  const places: (Omit<Entry, 'id'> & { ids: number[] })[] = [];
  for (const { lane, dueAt, id } of entries) {
    const last = places.at(-1);
    if (last?.lane === lane && last.dueAt === dueAt) last.ids.push(id);
    else places.push({ lane, dueAt, ids: [id] });
  }
  for (const chunk of chunks(places, placesPerDelete)) {
    const conditions = chunk.map(
      ({ lane, dueAt, ids }) => sql`(lane_name = ${lane} AND ready_at = ${dueAt} AND run_id IN (${idList(ids)}))`,
    );
    await database.execute(sql`DELETE FROM belfry_queue WHERE ${joinSql(conditions, ' OR ')}`);
  }
}

export interface LaneRange {
  lane: string;
  dueBy?: number;
  limit: number;
}

export function firstEntries({ lane, dueBy = Number.MAX_SAFE_INTEGER, limit }: LaneRange): Sql {
  return sql`SELECT ${entryColumns} FROM belfry_queue WHERE lane_name = ${lane} AND ready_at <= ${dueBy}
             ORDER BY ready_at, run_id LIMIT ${limit}`;
}

/** What follows FROM, for the rows of the runs whose entries meet a condition. More conditions may follow it. */
export function runsInQueue({ dialect }: Database, entries: Sql): Sql {
  return sql`belfry_queue ${dialect.orderedJoin} belfry_runs ON id = run_id WHERE ${entries}`;
}

/** A condition on entries: the job's runs that were due by then, and wait for a worker. */
export function dueInLanesOf(job: string, dueBy: number): Sql {
  return sql`${isLaneOf(sql`lane_name`, job)} AND ready_at <= ${dueBy}`;
}
