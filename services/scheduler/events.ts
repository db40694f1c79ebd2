import { Loop } from '../../shared/base/loops/loop.js';
import { type JobRow, jobsTable } from '../../shared/core/jobs/job-row.js';
import { linkedJobKeys } from '../../shared/core/jobs/read-jobs.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';
import { EventReaders } from './event-readers.js';
import { TopicGate } from './topic-gate.js';

const refreshInterval = 1000;
const gateIntervals = { busy: 50, idle: 200 };

/** Follows the topics that jobs name. A job added elsewhere is noticed late, but from its stored start. */
export function consumeEvents(runtime: Runtime): Service {
  const { store, log, news } = runtime;
  const readers = new EventReaders(runtime);
  const gate = new TopicGate(runtime);
  let jobs: JobRow[] = [];
  const refreshing = new Loop('Following topics', log, async () => {
    jobs = await jobsTable.selectByKeys(store, await linkedJobKeys(store, 'topic'));
    await readers.serve(jobs);
    return refreshInterval;
  }).start();
  const gating = new Loop('Releasing runs that wait for a topic', log, async () =>
    (await gate.runOnce(jobs)) ? gateIntervals.busy : gateIntervals.idle,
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
