import type { RunState } from '../../schemas/run.js';
import type { JobRow } from '../jobs/job-row.js';
import { type Sql, sql } from '../store/sql.js';
import { inLane, lanes } from './lanes.js';
import type { Ledger } from './ledger.js';
import type { RunRow } from './run-row.js';
import { settle } from './settle.js';
import { waitingStates } from './transitions.js';

const pageSize = 2000;

/** Visits any number of runs in one transaction and bounded memory. Answers how many there were. */
async function sweep(
  ledger: Ledger,
  pageAfter: (last: RunRow | undefined) => Sql,
  visit: (run: RunRow) => void,
): Promise<number> {
  let count = 0;
  let last: RunRow | undefined;
  for (;;) {
    const page = await ledger.runs.lockWhere(sql`${pageAfter(last)} LIMIT ${pageSize}`);
    const end = page.at(-1);
    last = end && { ...end };
    for (const run of page) visit(run);
    count += page.length;
    if (page.length < pageSize) return count;
    await settle(ledger);
    await ledger.flush();
    await ledger.runs.saveAndForget();
  }
}

export function sweepJob(ledger: Ledger, job: JobRow, state: RunState, visit: (run: RunRow) => void): Promise<number> {
  const index = ledger.transaction.dialect.useIndex('runs_by_job');
  return sweep(
    ledger,
    (last) => sql`${index} WHERE job = ${job.job} AND state = ${state} AND id > ${last?.id ?? 0} ORDER BY id`,
    visit,
  );
}

/** Sends the runs parked in a lane back to the clock, where the firing loop judges each afresh. */
export async function unpark(ledger: Ledger, lane: string, states: readonly RunState[] = waitingStates): Promise<void> {
  for (const state of states) {
    const parked = inLane(ledger.transaction.dialect, state, lane);
    await sweep(
      ledger,
      (last) => sql`${parked} AND due_at >= ${last?.dueAt ?? 0} ORDER BY due_at`,
      (run) => ledger.park(run, lanes.clock, null),
    );
  }
}
