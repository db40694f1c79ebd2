import { selectIds } from './search.js';
import { sql } from './sql.js';
import type { Database, Store } from './store.js';

// More than any database stores, so the ids that are given out never catch up with the clock.
const idsPerMillisecond = 100;
const epoch = Date.UTC(2026, 0);

/**
 * Moves run ids past all that can have been given out by now. A restored database cannot be told from one that was only
 * stopped, and would give a lost run's id to a new one, which that run's late result or cancel would then reach.
 */
export function advanceRunIds(store: Store): Promise<void> {
  return store.transaction((transaction) => advanceRunIdsTo(transaction, transaction.now));
}

/** Call it inside a transaction, with the database's clock. */
export async function advanceRunIdsTo(database: Database, now: number): Promise<void> {
  const id = (now - epoch) * idsPerMillisecond;
  const [newest = 0] = await selectIds(database, sql`SELECT id FROM belfry_runs ORDER BY id DESC LIMIT 1`);
  if (newest >= id) return;
  // Unlike ALTER TABLE, this needs no more rights than a worker has, and waits for no other transaction.
  await database.write(
    sql`INSERT INTO belfry_runs
          (id, job, source, run_key, shard, shards, state, lane, droppable, attempt, retries, in_doubt, scheduled_for)
        VALUES (${id}, '', '', ${String(id)}, 0, 0, '', '', 0, 0, 0, 0, 0)`,
  );
  await database.write(sql`DELETE FROM belfry_runs WHERE id = ${id}`);
}
