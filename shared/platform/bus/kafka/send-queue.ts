import { setImmediate as nextTurn } from 'node:timers/promises';
import { callDeadlineMs, withDeadline } from '../../../base/deadline.js';
import type { OutgoingMessage } from '../bus.js';
import { refusalOf } from './errors.js';

// Under the broker's default limit for a batch, 1 MiB.
const maxRequestBytes = 900_000;
// At most what Kafka adds to a record, and to each header.
const [recordOverhead, headerOverhead] = [32, 10];

/** One call of `publish`, and how far it has got. */
interface Order {
  /** Those that are still to be sent. */
  items: Set<Item>;
  /** Why some message of it was not sent. */
  failure?: unknown;
  onSent(message: OutgoingMessage): void;
  resolve(): void;
  reject(error: unknown): void;
}

interface Item {
  message: OutgoingMessage;
  order: Order;
}

/** Calls `onSent` with the index of each message that a broker has acknowledged. */
type Send = (messages: OutgoingMessage[], onSent: (index: number) => void) => Promise<void>;

function sizeOf({ key = '', value, headers = {} }: OutgoingMessage): number {
  let bytes = recordOverhead + Buffer.byteLength(key) + Buffer.byteLength(value);
  for (const [name, text] of Object.entries(headers)) bytes += headerOverhead + Buffer.byteLength(name + text);
  return bytes;
}

/**
 * The messages on their way to one topic. One request is in flight at a time, which keeps their order through retries,
 * and whatever gathers meanwhile shares the next.
 */
export class SendQueue {
  private readonly orders = new Set<Order>();
  private draining = false;

  constructor(
    private readonly topic: string,
    private readonly send: Send,
  ) {}

  async push(messages: OutgoingMessage[], onSent: Order['onSent']): Promise<void> {
    const order: Order = { items: new Set(), onSent, resolve: () => {}, reject: () => {} };
    for (const message of messages) order.items.add({ message, order });
    const sent = new Promise<void>((resolve, reject) => Object.assign(order, { resolve, reject }));
    this.orders.add(order);
    void this.drain();
    try {
      await withDeadline(sent, callDeadlineMs, `Cannot publish to ${this.topic}: Kafka did not answer in time`);
    } finally {
      this.orders.delete(order);
    }
  }

  private async drain(): Promise<void> {
    if (this.draining) return;
    this.draining = true;
    await nextTurn();
    let limit = maxRequestBytes;
    while (this.orders.size > 0) {
      const { items, bytes } = this.nextRequest(limit);
      try {
        await this.send(
          items.map(({ message }) => message),
          (index) => this.acknowledge(items[index] as Item),
        );
      } catch (error) {
        const isTooLarge = refusalOf(error)?.type === 'MESSAGE_TOO_LARGE';
        // The topic may have a lower limit of its own. Only a message that is too large alone should fail.
        if (isTooLarge && items.length > 1) limit = bytes / 2;
        else for (const item of items) this.fail(item, error, isTooLarge);
      }
    }
    this.draining = false;
  }

  private acknowledge(item: Item): void {
    item.order.onSent(item.message);
    this.remove(item);
  }

  private fail(item: Item, error: unknown, isAlone: boolean): void {
    const { order } = item;
    if (!order.items.has(item)) return;
    order.failure = error;
    if (!isAlone) order.items.clear();
    this.remove(item);
  }

  private remove(item: Item): void {
    const { order } = item;
    order.items.delete(item);
    if (order.items.size > 0 || !this.orders.delete(order)) return;
    if (order.failure) order.reject(order.failure);
    else order.resolve();
  }

  private nextRequest(limit: number): { items: Item[]; bytes: number } {
    const request = { items: [] as Item[], bytes: 0 };
    for (const order of this.orders) {
      for (const item of order.items) {
        const size = sizeOf(item.message);
        if (request.items.length > 0 && request.bytes + size > limit) return request;
        request.items.push(item);
        request.bytes += size;
      }
    }
    return request;
  }
}
