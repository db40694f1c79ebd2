import { toIso } from '../../../schemas/time.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import type { JobRow } from './job-row.js';
export const postponedReason = 'postponed';
/** Starts the reason of a run whose postponement was touched by a change of trigger. */
export const changedReason = `${postponedReason}: The trigger was changed`;

export interface Postponement {
  /** When the postponed run starts, unless it was cancelled or skipped. */
  dueAt: number | null;
  /** What a change of trigger did to it. */
  warning: string | undefined;
}

/** The job's latest postponement, until its time has come. */
export async function readPostponement(
  database: Database,
  { job, postponedSlot, postponedTo }: JobRow,
  now: number,
): Promise<Postponement> {
  if (postponedTo === null || postponedTo <= now) return { dueAt: null, warning: undefined };
  const shards = await database.rows<{ state: string; reason: string | null }>(
    sql`SELECT state, reason FROM belfry_runs WHERE run_key = ${toIso(Number(postponedSlot))} AND job = ${job} AND source = 'slot'`,
  );
  // With none, it is postponed by this very transaction.
  const isOver = shards.length > 0 && shards.every(({ state }) => state !== 'scheduled');
  const changed = shards.find(({ reason }) => reason?.startsWith(changedReason));
  return { dueAt: isOver ? null : postponedTo, warning: changed?.reason?.slice(`${postponedReason}: `.length) };
}
