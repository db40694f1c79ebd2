import { setTimeout as sleep } from 'node:timers/promises';
import { toMillis } from '../../../schemas/time.js';
import { errandPatience, followSoon } from '../../../shared/errands/errands.js';
import { selectIds } from '../../../shared/store/search.js';
import { sql } from '../../../shared/store/sql.js';
import type { Store } from '../../../shared/store/store.js';
import { attemptOf } from '../../../shared/worker/attempt.js';
import type { RunContext } from '../../../shared/worker/handler.js';

/** Has the work that this attempt replaces stopped first. A machine that does not answer holds it up only briefly. */
export async function stopForerunners(store: Store, run: RunContext): Promise<void> {
  const { overlap, timeout } = attemptOf(run).claim.settings;
  if (overlap !== 'replace' && run.attempt === 1) return;
  const statement = sql`SELECT errand.id FROM belfry_errands AS errand ${store.dialect.orderedJoin} belfry_runs AS run ON run.id = errand.run_id
                        WHERE errand.job = ${run.job} AND has_reported = 0 AND (run.id = ${Number(run.id)} OR state = 'cancelled')`;
  let open = await selectIds(store, statement);
  await followSoon(store, open);
  const patience = Math.min(errandPatience, toMillis(timeout) / 4);
  for (const until = performance.now() + patience; open.length > 0 && performance.now() < until; ) {
    await sleep(200, undefined, { signal: run.signal });
    open = await selectIds(store, statement);
  }
}
