import type { Sql } from '../../../platform/store/sql.js';
import { chunks, sql, unionAll } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';
import type { Entry } from './entries.js';
import { entryColumns } from './entries.js';
import type { Head } from './heads.js';

/** A lane's first entries: those to be taken, and at least one more if it has more. */
export interface LaneFront {
  head: Head;
  entries: Entry[];
  /** For a parent lane, from all its keyed lanes. */
  taken: number;
}

/** A herd has a run or two in each of many lanes, and one read for each lane would cost ten times as much. */
async function readShortLanes(database: Database, heads: Head[]): Promise<Entry[]> {
  if (heads.length < 2 || heads[0]?.backlogged) return [];
  const limit = 3 * heads.length;
  const entries = await database.rows<Entry>(
    sql`SELECT ${entryColumns} FROM belfry_queue WHERE lane_name IN (${heads.map(({ lane }) => lane)})
        ORDER BY lane_name, ready_at, run_id LIMIT ${limit}`,
  );
  const cutShort = entries[limit - 1]?.lane;
  return entries.filter(({ lane }) => lane !== cutShort);
}

/** Gives each lane at least as many of its first entries as `countOf` says, or all that it has. */
export async function readFronts(
  database: Database,
  fronts: LaneFront[],
  countOf: (front: LaneFront) => number,
): Promise<void> {
  const byLane = new Map(fronts.map((front) => [front.head.lane, front]));
  const keep = (entries: Entry[]): void => {
    for (const entry of entries) byLane.get(entry.lane)?.entries.push(entry);
  };
  for (const front of fronts) front.entries = [];
  keep(
    await readShortLanes(
      database,
      fronts.map(({ head }) => head),
    ),
  );
  const reads = fronts
    .filter(({ entries }) => entries.length === 0)
    .map((front) => {
      const { lane, dueAt, fromId } = front.head;
      return sql`SELECT ${entryColumns} FROM belfry_queue
        WHERE lane_name = ${lane} AND ready_at >= ${dueAt} AND (ready_at > ${dueAt} OR run_id >= ${fromId})
        ORDER BY ready_at, run_id LIMIT ${countOf(front)}`;
    });
  for (const chunk of chunks(reads, 100)) {
    const entries = await database.rows<Entry>(chunk.length === 1 ? (chunk[0] as Sql) : unionAll(chunk));
    // A UNION promises no order.
    keep(chunk.length === 1 ? entries : entries.sort((left, right) => left.dueAt - right.dueAt || left.id - right.id));
  }
}
