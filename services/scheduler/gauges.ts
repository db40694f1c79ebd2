import { boundTopics } from '../../shared/core/access/tokens.js';
import { commandGroup, eventGroup } from '../../shared/core/events/consumer-groups.js';
import { countUnreplayed } from '../../shared/core/events/dead-letters.js';
import { liveWorkers } from '../../shared/core/handlers/worker-registry.js';
import { findLinks } from '../../shared/core/jobs/links.js';
import { countSuspended } from '../../shared/core/jobs/read-jobs.js';
import { countUnconfirmed, readBacklogs } from '../../shared/core/runs/backlog.js';
import { overdueBy } from '../../shared/core/runs/fire.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';

/** Each job may name a queue of its own. */
const mostUnservedQueues = 20;

function watchQueues({ metrics, store }: Runtime): void {
  const gauges = {
    belfry_queue_depth: { help: 'Runs that wait for a worker.', label: 'queue' },
    belfry_queue_oldest_age_seconds: { help: 'For how long the oldest of them has been due.', label: 'queue' },
  };
  metrics.watch(gauges, async () => {
    const [backlogs, workers, now] = [await readBacklogs(store), await liveWorkers(store), await store.now()];
    const served = workers.flatMap(({ queues }) => Object.keys(queues));
    const depths = new Map(served.map((queue) => [queue, 0]));
    const ages = new Map(depths);
    const mostNamed = depths.size + mostUnservedQueues;
    for (const { queue: name, waiting, since } of backlogs.sort((left, right) => left.since - right.since)) {
      const queue = depths.has(name) || depths.size < mostNamed ? name : '(others)';
      depths.set(queue, (depths.get(queue) ?? 0) + waiting);
      ages.set(queue, Math.max(ages.get(queue) ?? 0, (now - since) / 1000));
    }
    return { belfry_queue_depth: depths, belfry_queue_oldest_age_seconds: ages };
  });
}

function watchStore({ metrics, store, outbox }: Runtime): void {
  const gauges = {
    belfry_firing_delay_seconds: { help: 'For how long something has been due and not fired.' },
    belfry_outbox_batches: { help: 'Batches of messages that have not reached the bus.' },
    belfry_outbox_oldest_age_seconds: { help: 'The age of the oldest of them.' },
    belfry_unconfirmed_runs: { help: 'Runs of unknown outcome that wait to be settled.' },
    belfry_suspended_jobs: { help: 'Jobs that wait for a start.' },
    belfry_dead_letters: { help: 'Dead letters that have not been replayed.' },
  };
  metrics.watch(gauges, async () => {
    const { batches, age } = await outbox.backlog();
    return {
      belfry_firing_delay_seconds: (await overdueBy(store)) / 1000,
      belfry_outbox_batches: batches,
      belfry_outbox_oldest_age_seconds: age / 1000,
      belfry_unconfirmed_runs: await countUnconfirmed(store),
      belfry_suspended_jobs: await countSuspended(store),
      belfry_dead_letters: await countUnreplayed(store),
    };
  });
}

function watchConsumers(runtime: Runtime): void {
  const { metrics, store, bus, topics } = runtime;
  // Not by topic, since each job may have its own.
  const gauges = {
    belfry_consumer_lag_messages: { help: 'Commands and events that are not read yet.', label: 'kind' },
  };
  const unread = async (names: string[], groupOf: typeof eventGroup): Promise<number> => {
    const counts = await Promise.all(
      [...new Set(names)].map((topic) => bus.countUnread(groupOf(runtime, topic), topic)),
    );
    return counts.reduce((total, count) => total + count, 0);
  };
  metrics.watch(gauges, async () => {
    const commands = await unread([topics.commands, ...(await boundTopics(store))], commandGroup);
    const events = await unread(
      (await findLinks(store, 'topic')).map(({ target }) => target),
      eventGroup,
    );
    return { belfry_consumer_lag_messages: Object.entries({ commands, events }) };
  });
}

/** These describe the whole system, so every scheduler gives the same values. */
export function watchSystem(runtime: Runtime): void {
  for (const watch of [watchQueues, watchStore, watchConsumers]) watch(runtime);
}
