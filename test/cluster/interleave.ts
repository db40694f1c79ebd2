import { expect } from 'vitest';
import { type Sql, sql } from '../../shared/platform/store/sql.js';
import type { Transaction } from '../../shared/platform/store/store.js';
import type { Rig } from '../support/rig.js';

export async function countWaiting({ runtime }: Rig): Promise<number> {
  const waits = await runtime.store.rows(
    sql`SELECT 1 FROM performance_schema.data_locks WHERE object_schema = DATABASE() AND lock_status = 'WAITING'`,
  );
  return waits.length;
}

/**
 * Holds the transaction of `first` before the statement that matches `at`, or else before its commit, until `second`
 * has finished or is waiting for a lock. `tries` counts both transactions and their restarts.
 */
export async function interleave<A, B>(rig: Rig, first: () => Promise<A>, second: () => Promise<B>, at?: RegExp) {
  const { store } = rig.runtime;
  const original = store.transaction;
  let secondResult: Promise<B> | undefined;
  let [tries, waited] = [0, false];
  const letSecondIn = async () => {
    if (secondResult) return;
    let finished = false;
    secondResult = second().finally(() => {
      finished = true;
    });
    await expect.poll(async () => finished || (await countWaiting(rig)) > 0).toBe(true);
    waited = !finished;
  };
  const pausing = (transaction: Transaction): Transaction => ({
    ...transaction,
    rows: async (statement: Sql) => {
      if (at?.test(statement.text)) await letSecondIn();
      return transaction.rows(statement);
    },
    // At once, so that its locks are held at the pause.
    execute: async (statement: Sql) => {
      if (at?.test(statement.text)) await letSecondIn();
      return transaction.write(statement);
    },
  });
  store.transaction = (work) =>
    original.call(store, async (transaction) => {
      tries++;
      const result = await work(pausing(transaction));
      if (!at) await letSecondIn();
      return result;
    });
  const results = { first: await first(), second: await secondResult };
  store.transaction = original;
  expect(secondResult, 'the pause was reached').toBeDefined();
  return { ...results, waited, tries };
}
