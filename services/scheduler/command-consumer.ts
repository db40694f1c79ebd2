import { Loop } from '../../shared/base/loops/loop.js';
import { boundTopics } from '../../shared/core/access/tokens.js';
import { applyInOrder, commandsPerTransaction } from '../../shared/core/commands/apply-messages.js';
import { commandGroup } from '../../shared/core/events/consumer-groups.js';
import type { Subscription } from '../../shared/platform/bus/bus.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';
import { recordGap } from './gaps.js';

const refreshInterval = 2000;

/** The offset is committed after the transaction, so a crash repeats commands and never loses one. */
function read(runtime: Runtime, topic: string): Subscription {
  return runtime.bus.subscribe({
    topic,
    group: commandGroup(runtime, topic),
    from: 'earliest',
    batchSize: 4 * commandsPerTransaction,
    onBatch: (messages) => applyInOrder(runtime, topic, messages),
    onGap: (gap) => recordGap(runtime, topic, gap, [null]),
  });
}

/** Reads the main command topic, and those that are bound to tokens. */
export function consumeCommands(runtime: Runtime): Service {
  const { store, bus, topics, log } = runtime;
  const main = read(runtime, topics.commands);
  const bound = new Map<string, Subscription>();
  const following = new Loop('Following command topics', log, async () => {
    const wanted = await boundTopics(store);
    for (const [topic, subscription] of bound) {
      if (!wanted.includes(topic) && bound.delete(topic)) await subscription.close();
    }
    for (const topic of wanted.filter((each) => !bound.has(each))) {
      await bus.createTopics([topic, topics.repliesTo(topic) ?? topics.replies]);
      bound.set(topic, read(runtime, topic));
    }
    return refreshInterval;
  }).start();
  return {
    stop: async () => {
      await Promise.all([main.close(), following.stop()]);
      await Promise.all([...bound.values()].map((subscription) => subscription.close()));
    },
  };
}
