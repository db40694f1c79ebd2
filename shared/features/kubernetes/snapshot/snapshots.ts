import type { Page } from '../../../../schemas/messages.js';
import { toIso } from '../../../../schemas/time.js';
import { inScope } from '../../../core/access/access.js';
import { pageOf } from '../../../platform/store/page.js';
import { allOf, chunks, type Sql, sql } from '../../../platform/store/sql.js';
import type { Database, Store, Transaction } from '../../../platform/store/store.js';
import type { DailyQuery } from '../../reports/reports.js';
import type { SnapshotSummary } from './params.js';
import { type Day, type Inventory, podsTable, type SnapshotRow, snapshotsTable, workloadsTable } from './rows.js';

export interface Snapshot extends Day, Inventory {
  runId: number;
  /** When the reading began, by the database's clock. */
  takenAt: number;
  clusters: string[];
}

export function onDay({ snapshotDate, job }: Day): Sql {
  return sql`snapshot_date = ${snapshotDate} AND job = ${job}`;
}

async function lockDay(transaction: Transaction, day: Day): Promise<SnapshotRow | undefined> {
  return (await snapshotsTable.select(transaction, sql`WHERE ${onDay(day)} ${transaction.dialect.lock('update')}`))[0];
}

async function deleteDay(transaction: Transaction, stored: SnapshotRow): Promise<void> {
  for (const { name } of [workloadsTable, podsTable, snapshotsTable]) {
    await transaction.write(sql`DELETE FROM ${name} WHERE ${onDay(stored)}`);
  }
}

/** Replaces the job's day whole, unless what is stored was read later. Returns whether it did. */
export function replaceDayIfNewer(store: Store, snapshot: Snapshot, signal: AbortSignal): Promise<boolean> {
  const { snapshotDate, job, runId, takenAt, clusters, workloads, pods } = snapshot;
  const dated = <Row>(row: Row): Day & Row => ({ snapshotDate, job, ...row });
  return store.transaction(async (transaction) => {
    const stored = await lockDay(transaction, snapshot);
    if (stored && stored.takenAt > takenAt) return false;
    if (stored) await deleteDay(transaction, stored);
    // First, so that of two runs that both found no day, one starts again here and sees the other's.
    await snapshotsTable.insert(transaction, [
      dated({ id: 0, runId, takenAt, clusters: clusters.join(), workloads: workloads.length, pods: pods.length }),
    ]);
    for (const chunk of chunks(workloads)) await workloadsTable.insert(transaction, chunk.map(dated));
    for (const chunk of chunks(pods)) await podsTable.insert(transaction, chunk.map(dated));
    signal.throwIfAborted();
    return true;
  });
}

function summaryOf({ snapshotDate, job, runId, takenAt, clusters, workloads, pods }: SnapshotRow): SnapshotSummary {
  const run = String(runId);
  return { date: snapshotDate, job, run, takenAt: toIso(takenAt), clusters: clusters.split(','), workloads, pods };
}

/** The last one stored comes first. */
export async function listSnapshots(
  database: Database,
  { job, date, limit, cursor, prefixes }: DailyQuery,
): Promise<Page<SnapshotSummary>> {
  const conditions = allOf(
    inScope({ prefixes }),
    job && sql`job = ${job}`,
    date && sql`snapshot_date = ${date}`,
    cursor !== undefined && sql`id < ${cursor}`,
  );
  const rows = await snapshotsTable.select(database, sql`WHERE ${conditions} ORDER BY id DESC LIMIT ${limit + 1}`);
  return pageOf(rows, limit, ({ id }) => id, summaryOf);
}

/** Deletes one day, whole, so that no query finds half of it. Returns whether there may be more. */
export async function purgeSnapshots(store: Store, cutoff: number): Promise<boolean> {
  const [oldest] = await snapshotsTable.select(store, sql`WHERE taken_at < ${cutoff} ORDER BY taken_at LIMIT 1`);
  if (!oldest) return false;
  await store.transaction(async (transaction) => {
    if ((await lockDay(transaction, oldest))?.id === oldest.id) await deleteDay(transaction, oldest);
  });
  return true;
}
