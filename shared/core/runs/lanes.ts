import type { RunState } from '../../../schemas/run.js';
import { type Sql, sql } from '../../platform/store/sql.js';
import type { Dialect } from '../../platform/store/store.js';
import { isSystemJob } from '../access/system-jobs.js';

/**
 * A run's lane names what it waits for. One index, on state, lane, rank and due time, keeps each lane apart and in
 * order, so no loop reads past runs that it cannot act on. Sending a waiting run to the clock lane is always safe:
 * the firing loop then decides afresh where it belongs.
 */
export const lanes = {
  /** Its `dueAt`. */
  clock: '',
  /** A worker with room. A system job has a lane of its own. */
  ready: ({ key = '', queue, handler }: { key?: string; queue: string; handler: string }): string =>
    isSystemJob(key) ? key : `${queue}/${handler}`,
  /** The job's `start`. */
  stopped: (job: string): string => `stopped:${job}`,
  /** The end of the run that holds the job. */
  turn: (job: string): string => `turn:${job}`,
  /** The `cancelOn` topic being read past its due time. */
  gate: (job: string): string => `gate:${job}`,
};

/** Follows the table's name, and may be followed by more conditions. For every lane but the ready ones. */
export function inLane(dialect: Dialect, state: RunState, lane: string): Sql {
  return sql`${dialect.useIndex('runs_by_lane')} WHERE state = ${state} AND lane = ${lane} AND lane_rank = 0`;
}

/** The first runs of a lane that are due by `time`. */
export function dueInLane(dialect: Dialect, state: RunState, lane: string, time: number, limit: number): Sql {
  return sql`${inLane(dialect, state, lane)} AND due_at <= ${time} ORDER BY due_at LIMIT ${limit}`;
}

/** The first runs of a ready lane, by priority and then age. */
export function headOfReadyLane(dialect: Dialect, lane: string, limit: number): Sql {
  return sql`${dialect.useIndex('runs_by_lane')} WHERE state = 'queued' AND lane = ${lane}
             ORDER BY lane_rank, due_at LIMIT ${limit}`;
}
