import type { Gap } from '../../shared/bus/bus.js';
import { storeDeadLetters } from '../../shared/dead-letters/dead-letters.js';
import { inLedger } from '../../shared/runs/settle.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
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
  return inLedger(runtime, async (ledger) => {
    const message = { topic, partition, offset: from, timestamp: ledger.now, value: null, headers: {} };
    const letters = jobs.map((job) => ({ message, job, reason }));
    for (const each of await storeDeadLetters(ledger.transaction, runtime.topics, letters)) ledger.publish(each);
  });
}
