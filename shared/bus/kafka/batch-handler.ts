import type { EachBatchPayload, KafkaMessage } from 'kafkajs';
import type { Outage } from '../../logging/outage.js';
import { backOff } from '../backoff.js';
import { type IncomingMessage, maxBatchSize, type SubscribeOptions } from '../bus.js';

export const heartbeatIntervalMs = 1000;
const lazyCommitDelayMs = 1000;

function toIncoming(topic: string, partition: number, message: KafkaMessage): IncomingMessage {
  // Of a repeated header the last value counts, as it does for the Java client.
  const headers = Object.entries(message.headers ?? {}).map(([name, values]) => [
    name.toLowerCase(),
    [values].flat().at(-1)?.toString() ?? '',
  ]);
  const { offset, timestamp, value } = message;
  // A producer may write any 64-bit number here, and -1 for none.
  const sentAt = Math.min(Math.max(Number(timestamp), 0), Date.UTC(9000, 0));
  return {
    topic,
    partition,
    offset,
    key: message.key?.toString(),
    timestamp: sentAt,
    value,
    headers: Object.fromEntries(headers),
  };
}

/** Hands what kafkajs fetched to `onBatch`. None of its errors reach kafkajs, which stops for good on some kinds. */
export class BatchHandler {
  private inHand: Promise<unknown> = Promise.resolve();
  private lazyCommit: NodeJS.Timeout | undefined;

  constructor(
    readonly options: SubscribeOptions,
    private readonly outage: Outage,
  ) {}

  /** Resolves once the call of `onBatch` now running, if any, has ended. */
  async idle(): Promise<void> {
    await this.inHand;
  }

  async handle(payload: EachBatchPayload, ended: AbortSignal): Promise<void> {
    const { topic, partition, messages } = payload.batch;
    // kafkajs sends no heartbeat while a handler runs. One that fails means that the partition may be moving.
    const unseated = new AbortController();
    const beat = (): Promise<void> => payload.heartbeat().catch((error: unknown) => unseated.abort(error));
    const heartbeats = setInterval(beat, heartbeatIntervalMs);
    try {
      let [next, failures] = [0, 0];
      while (next < messages.length && !ended.aborted) {
        // Sent only when one is due. Without it, every other partition of the fetch would hold up a rebalance in turn.
        await beat();
        unseated.signal.throwIfAborted();
        if (ended.aborted) break;
        const slice = messages.slice(next, next + maxBatchSize);
        const taken = this.offer(slice.map((message) => toIncoming(topic, partition, message)));
        this.inHand = taken;
        if (await taken) {
          [next, failures] = [next + slice.length, 0];
          payload.resolveOffset((slice.at(-1) as KafkaMessage).offset);
          if (this.options.commitsLazily) this.commitLater(payload, ended);
          else await payload.commitOffsetsIfNecessary();
        } else {
          await backOff(++failures, ended);
        }
      }
    } finally {
      clearInterval(heartbeats);
    }
  }

  private commitLater(payload: EachBatchPayload, ended: AbortSignal): void {
    this.lazyCommit ??= setTimeout(() => {
      this.lazyCommit = undefined;
      // One that fails is made up by the next.
      if (!ended.aborted) payload.commitOffsetsIfNecessary(payload.uncommittedOffsets()).catch(() => {});
    }, lazyCommitDelayMs).unref();
  }

  private async offer(messages: IncomingMessage[]): Promise<boolean> {
    try {
      await this.options.onBatch(messages);
      this.outage.recovered();
      return true;
    } catch (error) {
      this.outage.failed(error);
      return false;
    }
  }
}
