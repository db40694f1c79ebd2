import { type JobRow, jobsTable } from '../../shared/jobs/job-row.js';
import { linkedJobKeys } from '../../shared/jobs/read-jobs.js';
import { Loop } from '../../shared/loops/loop.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';
import { EventReaders } from './event-readers.js';
import { Gatekeeper } from './gatekeeper.js';

const refreshInterval = 1000;
const gateIntervals = { busy: 50, idle: 200 };

/** Follows the topics that jobs name. A job added elsewhere is noticed late, but from its stored start. */
export function consumeEvents(runtime: Runtime): Service {
  const { store, log, news } = runtime;
  const readers = new EventReaders(runtime);
  const gatekeeper = new Gatekeeper(runtime);
  let jobs: JobRow[] = [];
  const refreshing = new Loop('Following topics', log, async () => {
    jobs = await jobsTable.selectByKeys(store, await linkedJobKeys(store, 'topic'));
    await readers.serve(jobs);
    return refreshInterval;
  }).start();
  const gating = new Loop('Releasing runs with cancelOn', log, async () =>
    (await gatekeeper.runOnce(jobs)) ? gateIntervals.busy : gateIntervals.idle,
  ).start();
  const refresh = (): void => refreshing.wake();
  news.on('subscriptions', refresh);
  return {
    stop: async () => {
      news.off('subscriptions', refresh);
      await Promise.all([refreshing.stop(), gating.stop()]);
      await readers.stop();
    },
  };
}
