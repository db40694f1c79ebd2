import type { Runtime } from '../../../platform/runtime/runtime.js';
import { sql } from '../../../platform/store/sql.js';
import type { Store } from '../../../platform/store/store.js';
import { inUnitOfWork } from '../settle.js';
import { limitsTable } from './limit-set.js';
import { batchesPerPass, hasBatches, splitBatches } from './place-batches.js';
import { countPlaces, deletePlace, findStalePlaces } from './places.js';

const rowsPerPass = 500;
/** Spares a limit that is used now and then a new row each time. */
const keptIdleFor = 600_000;

/** So no place can leak, whatever ended its attempt. Answers whether there may be more. */
export async function freeStalePlaces(runtime: Runtime): Promise<boolean> {
  const stale = await findStalePlaces(runtime.store, await runtime.store.now(), rowsPerPass);
  if (stale.length === 0 && !(await hasBatches(runtime.store))) return false;
  return inUnitOfWork(runtime, async ({ transaction, limits }) => {
    const split = await splitBatches(transaction);
    for (const name of split) limits.open(name);
    for (const place of stale) {
      await deletePlace(transaction, place);
      limits.open(place.name);
    }
    return stale.length === rowsPerPass || split.length === batchesPerPass;
  });
}

/** Removes a batch of the limits that hold nothing. Answers whether there may be more. */
export function purgeLimits(store: Store): Promise<boolean> {
  return store.transaction(async (transaction) => {
    const { dialect, now } = transaction;
    const idle = await limitsTable.select(
      transaction,
      sql`${dialect.useIndex('limits_by_age')} WHERE idle_at < ${now - keptIdleFor} LIMIT ${rowsPerPass}
          ${dialect.lock('update', { skipLocked: true })}`,
    );
    const places = [
      ...(await countPlaces(
        transaction,
        idle.map(({ name }) => name),
      )),
    ];
    await limitsTable.delete(
      transaction,
      places.flatMap(([name, count]) => (count === 0 ? name : [])),
    );
    await limitsTable.update(
      transaction,
      places.flatMap(([name, count]) => (count > 0 ? { name, idleAt: now } : [])),
    );
    return idle.length === rowsPerPass;
  });
}
