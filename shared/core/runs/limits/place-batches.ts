import { selectIds } from '../../../platform/store/search.js';
import { idList, sql } from '../../../platform/store/sql.js';
import type { Database, Transaction } from '../../../platform/store/store.js';
import { insertPlaces } from './places.js';

// A row for each place would cost a quarter of a short run's time. So while a limit has ample room, the first attempts
// of a claim share one row, which nobody frees. A scheduler soon splits it into the places of those that still run.

const splitAfter = 500;
export const batchesPerPass = 100;

export function insertBatch(transaction: Transaction, name: string, runIds: number[]): Promise<unknown> {
  return transaction.execute(
    sql`INSERT INTO belfry_place_batches (limit_name, first_id, size, taken_at, run_ids)
        VALUES (${[name, Number(runIds[0]), runIds.length, transaction.now, JSON.stringify(runIds)]})`,
  );
}

export async function hasBatches(database: Database): Promise<boolean> {
  return (await database.rows(sql`SELECT 1 FROM belfry_place_batches LIMIT 1`)).length > 0;
}

/** Answers the limit of each batch that it has split. */
export async function splitBatches(transaction: Transaction): Promise<string[]> {
  const { dialect, now } = transaction;
  const batches = await transaction.rows<{ name: string; firstId: number; runIds: string }>(
    sql`SELECT limit_name AS name, first_id AS firstId, run_ids AS runIds FROM belfry_place_batches
        WHERE taken_at <= ${now - splitAfter} LIMIT ${batchesPerPass} ${dialect.lock('update', { skipLocked: true })}`,
  );
  const members = batches.flatMap(({ name, runIds }) =>
    (JSON.parse(runIds) as number[]).map((runId) => ({ runId, attempt: 1, name })),
  );
  if (members.length === 0) return [];
  // Those that end meanwhile, or were cancelled, are left to `findStalePlaces`.
  const open = new Set(
    await selectIds(
      transaction,
      sql`SELECT id FROM belfry_runs ${dialect.usePrimaryKey} WHERE id IN (${idList(members.map(({ runId }) => runId))})
          AND (attempt = 0 OR (attempt = 1 AND state IN ('running', 'cancelled')))`,
    ),
  );
  await insertPlaces(
    transaction,
    members.filter(({ runId }) => open.has(runId)),
  );
  for (const { name, firstId } of batches)
    await transaction.execute(
      sql`DELETE FROM belfry_place_batches WHERE limit_name = ${name} AND first_id = ${firstId}`,
    );
  return batches.map(({ name }) => name);
}
