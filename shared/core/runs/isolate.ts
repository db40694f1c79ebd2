import { messageOf } from '../../../schemas/errors.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { unfinishedStates } from '../../../schemas/run.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import { StoreError, type Transaction } from '../../platform/store/store.js';
import { recordEndings } from './queue/endings.js';
import { deleteEntries, type Entry, hasEntry, insertEntries } from './queue/entries.js';
import { lanes } from './queue/lanes.js';
import type { RunRow } from './run-row.js';
import { inUnitOfWork, settle } from './settle.js';
import { isFinal } from './transitions.js';
import type { UnitOfWork } from './unit-of-work.js';

type Failing = Pick<RunRow, 'id' | 'job' | 'attempt'>;

/** A batch that finds its own rows, at the head of an index. */
interface HeadBatch<Row, Result> {
  limit: number;
  lock(unit: UnitOfWork, limit: number): Promise<Row[]>;
  work(unit: UnitOfWork, rows: Row[]): Promise<Result>;
  /** Must take the row away from the head. */
  onFault(row: Row, error: unknown): Promise<void>;
}

/**
 * `isolatingFaults` for such a batch. If it throws, it is halved until it goes through or the row at fault stands alone.
 * It then answers nothing, and the rest are left to the next call.
 */
export async function inHeadUnit<Row extends object, Result>(
  runtime: Runtime,
  batch: HeadBatch<Row, Result>,
): Promise<Result | undefined> {
  let count = 0;
  let first: Row | undefined;
  try {
    return await inUnitOfWork(runtime, async (unit) => {
      const rows = await batch.lock(unit, batch.limit);
      count = rows.length;
      // A copy, as it stands in the table once the work is rolled back.
      first = rows[0] && { ...rows[0] };
      return batch.work(unit, rows);
    });
  } catch (error) {
    if (error instanceof StoreError || first === undefined) throw error;
    if (count > 1) return inHeadUnit(runtime, { ...batch, limit: count >> 1 });
    await batch.onFault(first, error);
    return undefined;
  }
}

/** In the plainest SQL, with nothing that would follow from the run's end. */
async function markFailed(transaction: Transaction, { id, job, attempt }: Failing, error: string): Promise<void> {
  const { dialect, now } = transaction;
  const [entry] = await transaction.rows<Entry>(
    sql`SELECT id, lane, COALESCE(due_at, 0) AS dueAt FROM belfry_runs WHERE id = ${id} AND attempt <= ${attempt}
        AND state IN (${unfinishedStates}) AND (${attempt} > 0 OR ${hasEntry}) ${dialect.lock('update')}`,
  );
  if (!entry) return;
  await transaction.write(
    sql`UPDATE belfry_runs SET state = 'failed', lane = ${lanes.failed}, attempt = ${attempt}, due_at = ${now},
        finished_at = ${now}, error = ${error}, reason_code = NULL, reason_params = NULL WHERE id = ${id}`,
  );
  await deleteEntries(transaction, [entry]);
  await insertEntries(transaction, [{ id, lane: lanes.failed, dueAt: now }]);
  await recordEndings(transaction, [{ id, job, state: 'failed', lateBy: null }], now);
}

/** Fails a run that Belfry itself cannot take further, so that its owner is told and it holds up no other. */
export async function failAlone(runtime: Runtime, { id, job, attempt }: Failing, fault: unknown): Promise<void> {
  runtime.log.error({ err: fault, job, runId: id }, 'A run hit a fault in Belfry');
  const error = truncate(`Belfry could not process this run (${messageOf(fault)})`, limits.errorLength);
  const fail = async (unit: UnitOfWork): Promise<void> => {
    await unit.jobs.lockForEndings([job]);
    const [run] = await unit.runs.lockIds([id]);
    if (!run || isFinal(run) || run.attempt > attempt) return;
    if (run.state === 'running') unit.recordAttempt(run, 'unknown', error);
    unit.move(run, 'failed', { error });
  };
  // The fault may lie in what follows from its end, so each try does less.
  const tries = [
    () => inUnitOfWork(runtime, fail),
    () => inUnitOfWork(runtime, (unit) => fail(unit).then(() => settle(unit, { startsChildren: false }))),
    () => runtime.store.transaction((transaction) => markFailed(transaction, { id, job, attempt }, error)),
  ];
  for (const each of tries) {
    try {
      return await each();
    } catch (again) {
      if (again instanceof StoreError) throw again;
      runtime.log.error({ err: again, job, runId: id }, 'That run could not be failed in the usual way');
    }
  }
}
