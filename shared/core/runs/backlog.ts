import { deliveryHandler, deliveryJobPrefix, isDeliveryJob, notifyQueue } from '../../../schemas/delivery.js';
import { countRows } from '../../platform/store/search.js';
import { allOf, sql, startsWith } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { inScope, inScopeWithDeliveries, type Scope } from '../access/access.js';

/** The runs that wait for a worker with one handler. */
export interface Backlog {
  queue: string;
  handler: string;
  waiting: number;
  since: number;
}

/** Reads the index entries of what is queued, and none of history. */
export async function readBacklogs(database: Database, scope: Scope = {}): Promise<Backlog[]> {
  const isReady = sql`(lane LIKE '%/%' OR ${startsWith(sql`lane`, deliveryJobPrefix)})`;
  const lanes = await database.rows<{ lane: string; waiting: number; since: number }>(
    sql`SELECT lane, COUNT(*) AS waiting, MIN(due_at) AS since FROM belfry_runs ${database.dialect.useIndex('runs_by_lane')}
        WHERE ${allOf(sql`state = 'queued'`, isReady, inScope(scope))} GROUP BY lane`,
  );
  return lanes.map(({ lane, waiting, since }) => {
    const isChannel = isDeliveryJob(lane) && !lane.includes('/');
    const [queue = '', handler = ''] = isChannel ? [notifyQueue, deliveryHandler] : lane.split('/');
    return { queue, handler, waiting, since };
  });
}

export function countUnconfirmed(database: Database, scope: Scope = {}): Promise<number> {
  const conditions = allOf(sql`state = 'unconfirmed'`, inScopeWithDeliveries(scope));
  return countRows(database, sql`belfry_runs ${database.dialect.useIndex('runs_by_lane')} WHERE ${conditions}`);
}
