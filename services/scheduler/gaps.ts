import { storeDeadLetters } from '../../shared/core/events/dead-letters.js';
import { inUnitOfWork } from '../../shared/core/runs/settle.js';
import type { Gap } from '../../shared/platform/bus/bus.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';
/** Leaves each job a dead letter for the messages that Kafka dropped unread, so that the loss reaches its owner. */
export function recordGap(
  runtime: Runtime,
  topic: string,
  { partition, from, to }: Gap,
  jobs: (string | null)[],
): Promise<void> {
  const offsets = `offsets ${from} to ${BigInt(to) - 1n} of partition ${partition}`;
  const fix = "Have any that made no run sent again, and raise the topic's retention";
  const reason = `Kafka removed the messages at ${offsets}, and Belfry has no record of reading them. ${fix}`;
  return inUnitOfWork(runtime, async (unit) => {
    const message = { topic, partition, offset: from, timestamp: unit.now, value: null, headers: {} };
    const letters = jobs.map((job) => ({ message, job, reason }));
    for (const each of await storeDeadLetters(unit.transaction, runtime.topics, letters)) unit.publish(each);
  });
}
