// The handlers of the fault suite. They keep their own ledger, on a pipe to the suite, so that it outlives kill -9.
import { createHash } from 'node:crypto';
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

function note(event, { id, job, key, shard, attempt, idempotencyKey, scheduledFor, input }) {
  // Not Date, which a fault moves.
  const at = performance.timeOrigin + performance.now();
  const name = String(input?.name ?? key);
  const entry = { event, at, id, job, name, shard, attempt, idempotencyKey, plannedAt: scheduledFor.getTime() };
  writeSync(3, `${JSON.stringify(entry)}\n`);
}

export default {
  work: async (run) => {
    note('start', run);
    const onAbort = () => note('abort', run);
    run.signal.addEventListener('abort', onAbort);
    const [luck, length] = createHash('sha256').update(run.idempotencyKey).digest();
    await sleep((length / 255) * run.params.longest, undefined, { signal: run.signal });
    run.signal.removeEventListener('abort', onAbort);
    run.log(`working with ${run.params.token}`);
    if (run.attempt === 1 && luck < 13) {
      note('fail', run);
      throw new Error(`failing on purpose with ${run.params.token}`);
    }
    note('done', run);
    return { attempt: run.attempt };
  },
};
