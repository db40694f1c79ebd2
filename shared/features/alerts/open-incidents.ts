import type { AlertKind, OpenAlert } from '../../../schemas/alert.js';
import { toIso } from '../../../schemas/time.js';
import type { Scope } from '../../core/access/access.js';
import { inScope } from '../../core/access/access.js';
import type { Sql } from '../../platform/store/sql.js';
import { allOf, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import type { Incident } from './incident.js';
import { incidentsTable, isConditionSql } from './incident.js';

const mostIncidents = 100;

/** Each goes on from the job's key. */
export const headlines: Record<AlertKind, string> = {
  failed: 'failed',
  unconfirmed: 'has a run of unknown outcome',
  missed: 'missed its time',
  late: 'has been queued too long',
  suspended: 'is suspended',
  skipped: 'was skipped',
  'dead-letters': 'has dead letters',
  filter: 'has a filter that reads a missing field',
  stuck: 'is stuck',
  blocked: 'cannot start',
  unread: 'has a topic that is not being read',
  calendar: 'has a calendar that ends soon',
  destination: 'left out a destination',
  breaker: 'is paused by its breaker',
};

/** The latest incidents that are not over. A run's problem is left out while its job is stopped. */
export function readOpenIncidents(database: Database, scope: Scope, condition?: Sql): Promise<Incident[]> {
  return incidentsTable.select(
    database,
    sql`WHERE closed_at IS NULL AND recovered_at IS NULL AND ${allOf(inScope(scope), condition)}
        AND (${isConditionSql} OR job IN (SELECT job FROM belfry_jobs WHERE state IN ('active', 'suspended')))
        ORDER BY troubled_at DESC LIMIT ${mostIncidents}`,
  );
}

/** Those of them that neither a job's state nor its failed and unconfirmed runs show. */
export async function readOpenAlerts(database: Database, scope: Scope, job?: string): Promise<OpenAlert[]> {
  const condition = allOf(sql`kind NOT IN ('failed', 'unconfirmed', 'suspended')`, job && sql`job = ${job}`);
  const open = await readOpenIncidents(database, scope, condition);
  return open.map(({ job: key, kind, cause, openedAt }) => ({ job: key, kind, cause, since: toIso(openedAt) }));
}
