import { chunks, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';

/**
 * Work that an attempt has given to another machine. It is stored before the work is sent, so whichever runner is alive
 * can follow it, and it outlasts its attempt for as long as that work must be stopped or its log read.
 */
export interface RemoteTask {
  id: number;
  runId: number;
  attempt: number;
  job: string;
  /** Names its follower. */
  handler: string;
  /** A member's address, or the name of a Kubernetes Job. */
  place: string;
  /** No two tasks at one place have the same. */
  slot: number;
  /** What its follower needs of the job's parameters, as JSON with the secrets unfilled. */
  params: string;
  /** Its follower's state, as JSON. */
  memo: string;
  createdAt: number;
  /** When its attempt times out. */
  deadline: number;
  /** Also fences a follower: what it found counts only while this stands as it left it. */
  followAt: number;
  /** The other machine has sent the outcome by itself. */
  hasReported: boolean;
  /** Since when its attempt has been over. */
  closingSince: number | null;
  loggedLines: number;
  loggedBytes: number;
}

export const remoteTasksTable = new Table<RemoteTask>({
  name: 'belfry_errands',
  primaryKey: 'id',
  serial: true,
  fields: [
    'id',
    'runId',
    'attempt',
    'job',
    'handler',
    'place',
    'slot',
    'params',
    'memo',
    'createdAt',
    'deadline',
    'followAt',
    'hasReported',
    'closingSince',
    'loggedLines',
    'loggedBytes',
  ],
  booleans: ['hasReported'],
});

/** The longest that a request to the other machine may take. */
export const remoteCallTimeout = 10_000;

export async function followSoon(database: Database, ids: number[]): Promise<void> {
  for (const chunk of chunks(ids)) {
    await database.write(sql`UPDATE belfry_errands SET follow_at = ${database.dialect.now} WHERE id IN (${chunk})`);
  }
}

export async function countTasksAt(database: Database, places: string[]): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  for (const chunk of chunks([...new Set(places)])) {
    const rows = await database.rows<{ place: string; count: number }>(
      sql`SELECT place, COUNT(*) AS count FROM belfry_errands WHERE place IN (${chunk}) AND has_reported = 0 GROUP BY place`,
    );
    for (const { place, count } of rows) counts.set(place, count);
  }
  return counts;
}

/** Those that no runner is left to follow. */
export async function purgeRemoteTasks(database: Database, cutoff: number): Promise<void> {
  await remoteTasksTable.deleteFound(database, sql`WHERE created_at < ${cutoff} AND follow_at < ${cutoff} LIMIT 500`);
}
