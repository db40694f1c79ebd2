import { refusal } from '../../../../schemas/errors.js';
import { inScope, type Scope } from '../../../core/access/access.js';
import { allOf, type Sql, type SqlValue, sql } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';
import type { StorableRow } from '../../../platform/store/table.js';
import { byteOrderMark, csvLine } from './csv.js';
import { columnName, type DailyTable, type Day, type SnapshotRow, snapshotsTable } from './rows.js';
import { onDay } from './snapshots.js';

export interface Selection extends Scope {
  date: string;
  job?: string | undefined;
  cluster?: string | undefined;
}

const rowsPerPage = 1000;

/** Said in two ways, because SQLite seeks only by the first and MySQL only by the second. */
function after(columns: Sql[], values: SqlValue[]): Sql {
  const spelledOut = columns.reduceRight(
    (rest, column, index) =>
      sql`(${column} > ${values[index] ?? null} OR ${column} = ${values[index] ?? null} AND ${rest})`,
    sql`1 = 0`,
  );
  return sql`(${columns}) > (${values}) AND ${spelledOut}`;
}

async function* linesOf<Row extends StorableRow<Row> & Day>(
  database: Database,
  table: DailyTable<Row>,
  snapshots: SnapshotRow[],
  cluster: string | undefined,
): AsyncGenerator<string> {
  const { allFields, order, orderColumns } = table;
  yield byteOrderMark + csvLine(allFields.map(columnName));
  for (const snapshot of snapshots) {
    let last: Row | undefined;
    do {
      const position = last && order.map((field): SqlValue => last?.[field] ?? null);
      const conditions = allOf(
        onDay(snapshot),
        cluster && sql`cluster = ${cluster}`,
        position && after(orderColumns, position),
      );
      const rows = await table.select(
        database,
        sql`${database.dialect.usePrimaryKey} WHERE ${conditions} ORDER BY ${orderColumns} LIMIT ${rowsPerPage}`,
      );
      yield rows.map((row) => csvLine(allFields.map((field) => row[field]))).join('');
      last = rows[rowsPerPage - 1];
    } while (last);
    // A broken download is noticed, and one that mixes two runs would not be.
    if ((await snapshotsTable.selectByKeys(database, [snapshot.id])).length === 0) {
      throw refusal('conflict', 'date', 'was replaced during the download; download it again');
    }
  }
}

/** A day's rows as CSV, a page at a time. No transaction stays open for a slow reader. */
export async function downloadCsv<Row extends StorableRow<Row> & Day>(
  database: Database,
  table: DailyTable<Row>,
  { date, job, cluster, prefixes }: Selection,
): Promise<AsyncGenerator<string>> {
  const conditions = allOf(sql`snapshot_date = ${date}`, inScope({ prefixes }), job && sql`job = ${job}`);
  const ofDay = await snapshotsTable.select(database, sql`WHERE ${conditions} ORDER BY job`);
  const snapshots = ofDay.filter(({ clusters }) => !cluster || clusters.split(',').includes(cluster));
  if (snapshots.length > 0) return linesOf(database, table, snapshots, cluster);
  const which = `${cluster ? ` of the cluster ${cluster}` : ''}${job ? ` by the job ${job}` : ''}`;
  throw refusal('not-found', 'date', `there is no snapshot${which} for ${date}; /snapshots lists those that are kept`);
}
