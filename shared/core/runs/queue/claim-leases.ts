import type { Sql } from '../../../platform/store/sql.js';
import { allOf, sql } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';
import { Table } from '../../../platform/store/table.js';

/**
 * The record of the first attempts that one claim started. Their runs' rows still say that they wait, until somebody
 * locks one: its worker, to store the outcome or because it has run for a while, or anybody who would change it.
 */
export interface ClaimLease {
  /** Made by the worker. */
  id: string;
  worker: string;
  receivedAt: number;
  startedAt: number;
  expiresAt: number;
}

interface LeaseRow extends ClaimLease {
  /** A JSON list, with its least and greatest. */
  runIds: string;
  firstId: number;
  lastId: number;
}

const leasesTable = new Table<LeaseRow>({
  name: 'belfry_leases',
  primaryKey: 'id',
  fields: ['id', 'worker', 'receivedAt', 'startedAt', 'expiresAt', 'runIds', 'firstId', 'lastId'],
});

function rangeOf(ids: number[]): { firstId: number; lastId: number } {
  return {
    firstId: ids.reduce((least, id) => Math.min(least, id)),
    lastId: ids.reduce((most, id) => Math.max(most, id)),
  };
}

export async function insertLease(database: Database, lease: ClaimLease, runIds: number[]): Promise<void> {
  if (runIds.length === 0) return;
  const { id, worker, receivedAt, startedAt, expiresAt } = lease;
  const { firstId, lastId } = rangeOf(runIds);
  await database.execute(
    sql`INSERT INTO belfry_leases (id, worker, received_at, started_at, expires_at, run_ids, first_id, last_id)
        VALUES (${[id, worker, receivedAt, startedAt, expiresAt, JSON.stringify(runIds), firstId, lastId]})`,
  );
}

export function deleteLeases(database: Database, ids: string[]): Promise<void> {
  return leasesTable.delete(database, ids);
}

/** By the id of each member. A member whose row has an attempt has moved on. */
async function readLeases(database: Database, condition: Sql): Promise<Map<number, ClaimLease>> {
  const byRun = new Map<number, ClaimLease>();
  for (const lease of await leasesTable.select(database, sql`WHERE ${condition}`)) {
    for (const id of JSON.parse(lease.runIds) as number[]) byRun.set(id, lease);
  }
  return byRun;
}

/** For these runs at least. Default: all. */
export async function findLeases(database: Database, runIds?: number[]): Promise<Map<number, ClaimLease>> {
  if (runIds?.length === 0) return new Map();
  const range = runIds && rangeOf(runIds);
  return readLeases(database, range ? sql`first_id <= ${range.lastId} AND last_id >= ${range.firstId}` : allOf());
}

export function findExpiredLeases(database: Database, now: number): Promise<Map<number, ClaimLease>> {
  return readLeases(database, sql`expires_at <= ${now}`);
}
