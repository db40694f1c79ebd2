import { type JobRow, settingsOf } from '../jobs/job-row.js';
import { admit, skipOverlapping } from './admit.js';
import { cancelIfLeftOver } from './cancel.js';
import { hasLostItsTurn } from './overlap.js';
import { lanes } from './queue/lanes.js';
import type { RunRow } from './run-row.js';
import type { UnitOfWork } from './unit-of-work.js';

const waitersPerRead = 20;

/** Hands a job from the key that has ended to the key that has waited longest. A halted job waits for `start`. */
export async function passTurn(unit: UnitOfWork, job: JobRow, ended: RunRow[]): Promise<void> {
  job.holder = null;
  const lane = lanes.turn(job.job);
  const [previous] = ended;
  while (previous && job.hasWaiters && job.state === 'active') {
    const waiters = await unit.runs.lockInLane({ lane, limit: waitersPerRead });
    for (const run of waiters) {
      if (run.lane !== lane || cancelIfLeftOver(unit, run)) continue;
      const isLost = hasLostItsTurn(settingsOf(job), run, ended, unit.now);
      if (isLost && (await skipOverlapping(unit, run, previous))) continue;
      const shards = await unit.runs.groupOf(run);
      await admit(
        unit,
        shards.filter((shard) => shard.lane === lane),
      );
      // A run that has expired does not take the turn.
      if (job.holder !== null) return;
    }
    job.hasWaiters = waiters.length === waitersPerRead;
  }
}
