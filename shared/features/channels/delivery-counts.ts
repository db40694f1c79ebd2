import type { DeliveryCounts } from '../../../schemas/delivery.js';
import { isRecord } from '../../../schemas/json.js';
import { isReportKind } from '../../../schemas/report.js';
import type { Run, RunState } from '../../../schemas/run.js';
import { isSystemJobSql } from '../../core/access/system-jobs.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import { findJob } from '../../core/jobs/read-jobs.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { messageKey } from './send.js';

const countByState: Partial<Record<RunState, keyof DeliveryCounts>> = {
  succeeded: 'sent',
  cancelled: 'withheld',
  skipped: 'withheld',
  failed: 'failed',
  unconfirmed: 'unconfirmed',
};

/** By key and not by parent, since a later run may send what is missing of the same edition. */
async function countDeliveries(database: Database, key: string): Promise<DeliveryCounts> {
  // A semicolon sorts right after the colon that comes before an address.
  const rows = await database.rows<{ state: RunState; total: number; unsent: number }>(
    sql`SELECT state, COUNT(*) AS total, COUNT(CASE WHEN output LIKE '{"parts":0,%' THEN 1 END) AS unsent
        FROM belfry_runs ${database.dialect.useIndex('runs_by_key')}
        WHERE (run_key = ${key} OR (run_key > ${`${key}:`} AND run_key < ${`${key};`})) AND ${isSystemJobSql}
        GROUP BY state`,
  );
  const counts = { made: 0, sent: 0, withheld: 0, failed: 0, unconfirmed: 0, waiting: 0 };
  for (const { state, total, unsent } of rows) {
    counts.made += total;
    counts.withheld += unsent;
    counts[countByState[state] ?? 'waiting'] += total - unsent;
  }
  return counts;
}

/** A run ends before its deliveries start, so what became of them is put in its output when it is read. */
export async function withDeliveryCounts<Shown extends Run>(database: Database, run: Shown): Promise<Shown> {
  const { output } = run;
  if (!isRecord(output) || !isRecord(output.deliveries)) return run;
  const job = await findJob(database, run.job);
  const handler = job ? settingsOf(job).handler : '';
  if (handler !== 'notify' && !isReportKind(handler)) return run;
  const counts = await countDeliveries(database, messageKey(run.id, output.report as string | undefined));
  // Some may be older than the history that is kept.
  const made = Math.max(counts.made, Number(output.deliveries.made));
  return { ...run, output: { ...output, deliveries: { ...counts, made } } };
}
