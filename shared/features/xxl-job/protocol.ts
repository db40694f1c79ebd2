import { sql } from '../../platform/store/sql.js';
import type { Transaction } from '../../platform/store/store.js';
import { type RemoteTask, remoteTasksTable } from '../remote-tasks/remote-task.js';

export const tokenHeader = 'xxl-job-access-token';

const perMillisecond = 1000;

/**
 * Names an attempt, and its log file, to an executor. Made from the time, so that it repeats no id of the old admin or
 * of another Belfry, whose logs and late callbacks the executor may still hold.
 */
export function logIdOf({ createdAt, id }: RemoteTask): number {
  return createdAt * perMillisecond + (id % perMillisecond);
}

export async function lockByLogIds(transaction: Transaction, logIds: number[]): Promise<Map<number, RemoteTask>> {
  const births = logIds.map((logId) => Math.floor(logId / perMillisecond));
  const found = await transaction.rows<{ id: number }>(
    sql`SELECT id FROM belfry_errands WHERE created_at IN (${births}) AND handler = 'xxl-job'`,
  );
  const lock = transaction.dialect.lock('update');
  const tasks = await remoteTasksTable.selectByKeys(
    transaction,
    found.map(({ id }) => id),
    { lock },
  );
  return new Map(tasks.map((task) => [logIdOf(task), task]));
}
