import type { Logger } from '../../base/logging/logger.js';
import { Loop } from '../../base/loops/loop.js';
import type { Bus, OutgoingMessage } from '../bus/bus.js';

/** The messages of one row that have not reached the bus. */
export interface Batch {
  id: number;
  unsent: Set<OutgoingMessage>;
}

/** Messages for one topic, each with its batch. */
type Share = Map<OutgoingMessage, Batch>;

/** Past this many characters on their way to a topic that is failing, more are left to the relay. */
const maxFailingWeight = 1_000_000;
// For its key and headers, and the objects that hold it.
const messageOverhead = 200;

export function weightOf(messages: Iterable<OutgoingMessage>): number {
  let weight = 0;
  for (const { value } of messages) weight += value.length + messageOverhead;
  return weight;
}

/** Takes the outbox's messages to the bus, each topic's apart, so that one which fails delays and repeats no other. */
export class Sender {
  private readonly weightInFlight = new Map<string, number>();
  private readonly failingTopics = new Set<string>();
  private readonly sends = new Set<Promise<void>>();
  private unreported: unknown;
  private isBusInDoubt = false;
  private readonly reporter: Loop;

  /** @param onProgress Called when a message has left its batch. */
  constructor(
    private readonly bus: Bus,
    log: Logger,
    private readonly onProgress: (batch: Batch) => void,
  ) {
    this.reporter = new Loop('Publishing', log, () => this.reportOrProbe()).start();
  }

  /** Of all that is on its way. */
  get weight(): number {
    return [...this.weightInFlight.values()].reduce((total, weight) => total + weight, 0);
  }

  /** Answers whether all was sent. It does not wait for a topic whose last send failed, which can take long to fail. */
  async send(batches: Batch[]): Promise<boolean> {
    const shares = new Map<string, Share>();
    for (const batch of batches) {
      for (const message of batch.unsent) {
        shares.set(message.topic, (shares.get(message.topic) ?? new Map()).set(message, batch));
      }
    }
    const awaited: Promise<void>[] = [];
    for (const [topic, share] of shares) {
      const isFailing = this.failingTopics.has(topic);
      if (isFailing && (this.weightInFlight.get(topic) ?? 0) > maxFailingWeight) continue;
      const sending: Promise<void> = this.publish(topic, share).finally(() => this.sends.delete(sending));
      this.sends.add(sending);
      if (!isFailing) awaited.push(sending);
    }
    await Promise.all(awaited);
    return batches.every(({ unsent }) => unsent.size === 0);
  }

  /** Resolves once what is on its way has arrived or failed. */
  async stop(): Promise<void> {
    await Promise.all([this.reporter.stop(), ...this.sends]);
  }

  private async publish(topic: string, share: Share): Promise<void> {
    const messages = [...share.keys()];
    const weight = weightOf(messages);
    const onSent = (message: OutgoingMessage): void => {
      const batch = share.get(message);
      if (batch?.unsent.delete(message)) this.onProgress(batch);
    };
    this.addWeight(topic, weight);
    try {
      await this.bus.publish(messages, { onSent });
      for (const message of messages) onSent(message);
      this.failingTopics.delete(topic);
    } catch (error) {
      this.failingTopics.add(topic);
      this.unreported = error;
      this.reporter.wake();
    } finally {
      this.addWeight(topic, -weight);
    }
  }

  private addWeight(topic: string, weight: number): void {
    this.weightInFlight.set(topic, (this.weightInFlight.get(topic) ?? 0) + weight);
  }

  /** Having nothing to send is no sign that the bus is back, and the log must not say that it is. */
  private async reportOrProbe(): Promise<number> {
    const failure = this.unreported;
    this.unreported = undefined;
    this.isBusInDoubt ||= failure !== undefined;
    if (failure !== undefined) throw failure;
    if (this.isBusInDoubt) await this.bus.ping();
    this.isBusInDoubt = false;
    return Number.POSITIVE_INFINITY;
  }
}
