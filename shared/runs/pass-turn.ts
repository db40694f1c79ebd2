import { type JobRow, settingsOf } from '../jobs/job-row.js';
import { sql } from '../store/sql.js';
import { admit, skipOverlapping } from './admit.js';
import { cancelIfLeftOver } from './cancel.js';
import { inLane, lanes } from './lanes.js';
import type { Ledger } from './ledger.js';
import { hasLostItsTurn } from './overlap.js';
import type { RunRow } from './run-row.js';

const waitersPerRead = 20;

/** Hands a job from the key that has ended to the key that has waited longest. A halted job waits for `start`. */
export async function passTurn(ledger: Ledger, job: JobRow, ended: RunRow[]): Promise<void> {
  job.holder = null;
  const lane = lanes.turn(job.job);
  const [previous] = ended;
  while (previous && job.hasWaiters && job.state === 'active') {
    const waiters = await ledger.runs.lockWhere(
      sql`${inLane(ledger.transaction.dialect, 'queued', lane)} ORDER BY due_at, id LIMIT ${waitersPerRead}`,
    );
    for (const run of waiters) {
      if (run.lane !== lane || cancelIfLeftOver(ledger, run)) continue;
      const isLost = hasLostItsTurn(settingsOf(job), run, ended, ledger.now);
      if (isLost && (await skipOverlapping(ledger, run, previous))) continue;
      const shards = await ledger.runs.groupOf(run);
      return admit(
        ledger,
        shards.filter((shard) => shard.lane === lane),
      );
    }
    job.hasWaiters = waiters.length === waitersPerRead;
  }
}
