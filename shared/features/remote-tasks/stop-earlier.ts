import { setTimeout as sleep } from 'node:timers/promises';
import { toMillis } from '../../../schemas/time.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { selectIds } from '../../platform/store/search.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { followSoon, remoteCallTimeout } from './remote-task.js';

/** Has the work that this attempt replaces stopped first. A machine that does not answer holds it up only briefly. */
export async function stopEarlierTasks(store: Store, run: RunContext): Promise<void> {
  const { overlap, timeout } = attemptOf(run).claim.settings;
  if (overlap !== 'replace' && run.attempt === 1) return;
  const statement = sql`SELECT task.id FROM belfry_errands AS task ${store.dialect.orderedJoin} belfry_runs AS run ON run.id = task.run_id
                        WHERE task.job = ${run.job} AND has_reported = 0 AND (run.id = ${Number(run.id)} OR state = 'cancelled')`;
  let open = await selectIds(store, statement);
  await followSoon(store, open);
  const longestWait = Math.min(remoteCallTimeout, toMillis(timeout) / 4);
  for (const until = performance.now() + longestWait; open.length > 0 && performance.now() < until; ) {
    await sleep(200, undefined, { signal: run.signal });
    open = await selectIds(store, statement);
  }
}
