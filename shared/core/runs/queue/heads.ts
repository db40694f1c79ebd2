import type { Sql } from '../../../platform/store/sql.js';
import { allOf, chunks, sql, startsWith } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';
import { Table } from '../../../platform/store/table.js';
import { systemPrefix } from '../../access/system-jobs.js';
import type { JobRow } from '../../jobs/job-row.js';
import { settingsOf } from '../../jobs/job-row.js';
import { isLaneOf, lanes, rankOf, routeOf, schedulerRoute } from './lanes.js';

/**
 * A ready lane that has runs. Whoever adds an entry lowers its head, last in the transaction. Whoever takes from a lane
 * holds its head, and raises it. So no entry can lie before its head, however late it commits.
 */
export interface Head {
  lane: string;
  job: string;
  /** Who takes its due runs; see `routeOf`. */
  route: string;
  laneRank: number;
  /** Runs were still due when it was last served. */
  backlogged: boolean;
  /** Lanes are served in this order: for a backlogged one when it was last served, else when its first run is due. */
  turnAt: number;
  /** Where its entries begin. InnoDB keeps deleted ones for a while, and a read from the lane's start would pass them all. */
  dueAt: number;
  fromId: number;
}

export const headsTable = new Table<Head>({
  name: 'belfry_heads',
  primaryKey: 'lane',
  fields: ['lane', 'job', 'route', 'laneRank', 'backlogged', 'turnAt', 'dueAt', 'fromId'],
  booleans: ['backlogged'],
});

function routeOfJob(job: JobRow): string {
  return job.state === 'active' ? routeOf(settingsOf(job)) : schedulerRoute;
}

/** For lanes that have got entries, each with the earliest. */
export async function lowerHeads(
  database: Database,
  added: { lane: string; dueAt: number; job: JobRow }[],
): Promise<void> {
  for (const chunk of chunks(added.toSorted((left, right) => (left.lane < right.lane ? -1 : 1)))) {
    const rows = chunk.map(
      ({ lane, dueAt, job }) =>
        sql`(${[lane, job.job, routeOfJob(job), rankOf(lane, settingsOf(job)), 0, dueAt, dueAt, 0]})`,
    );
    const isEarlier = sql`excluded.due_at <= belfry_heads.due_at`;
    await database.execute(
      sql`INSERT INTO belfry_heads (lane, job, route, lane_rank, backlogged, turn_at, due_at, from_id) VALUES ${rows}
          ${database.dialect.onConflict}
          route = excluded.route, lane_rank = excluded.lane_rank,
          from_id = CASE WHEN ${isEarlier} THEN 0 ELSE belfry_heads.from_id END,
          turn_at = CASE WHEN ${isEarlier} AND belfry_heads.backlogged = 0 THEN excluded.due_at ELSE belfry_heads.turn_at END,
          due_at = CASE WHEN ${isEarlier} THEN excluded.due_at ELSE belfry_heads.due_at END`,
    );
  }
}

/** After a change of a job, sends its lanes to whoever takes its runs now. No run is touched, however many wait. */
export async function rerouteHeads(database: Database, job: JobRow): Promise<void> {
  const rank = rankOf(lanes.ready(job.job), settingsOf(job));
  await database.execute(
    sql`UPDATE belfry_heads SET route = ${routeOfJob(job)}, lane_rank = CASE WHEN lane = job THEN ${rank} ELSE lane_rank END
        WHERE ${isLaneOf(sql`lane`, job.job)}`,
  );
}

/** The lanes of one route that are equal in their right to be served. */
export interface LaneGroup extends Pick<Head, 'route' | 'laneRank'> {
  backlogged: number;
  /** The earliest `turnAt` among them. */
  first: number;
}

/** Reads one index entry for each group, and locks nothing. */
export function findLaneGroups(
  database: Database,
  routes: string[],
  { withSystemJobs = false } = {},
): Promise<LaneGroup[]> {
  const orSystem = withSystemJobs ? sql`OR ${startsWith(sql`route`, systemPrefix)}` : sql``;
  return database.rows(
    sql`SELECT route, lane_rank AS laneRank, backlogged, MIN(turn_at) AS first
        FROM belfry_heads ${database.dialect.useIndex('heads_by_route')}
        WHERE route IN (${routes}) ${orSystem} GROUP BY route, lane_rank, backlogged`,
  );
}

/** The heads whose lanes may have runs that are due by then. */
export function findDueHeads(database: Database, dueBy: number, condition?: Sql): Promise<Head[]> {
  return headsTable.select(database, sql`WHERE ${allOf(sql`due_at <= ${dueBy}`, condition)}`);
}
