import { setImmediate as nextTurn } from 'node:timers/promises';
import type { OutgoingMessage } from '../bus.js';
import { callDeadlineMs, withDeadline } from '../deadline.js';
import { refusalOf } from './errors.js';

// Under the broker's default limit for a batch, 1 MiB.
const maxRequestBytes = 900_000;
// At most what Kafka adds to a record, and to each header.
const [recordOverhead, headerOverhead] = [32, 10];

/** One call of `publish`, and how far it has got. */
interface Order {
  messages: OutgoingMessage[];
  sent: number;
  resolve(): void;
  reject(error: unknown): void;
}

interface Request {
  messages: OutgoingMessage[];
  bytes: number;
  /** How many of the messages are each order's. */
  shares: Map<Order, number>;
}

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
    private readonly send: (messages: OutgoingMessage[]) => Promise<void>,
  ) {}

  async push(messages: OutgoingMessage[]): Promise<void> {
    const order: Order = { messages, sent: 0, resolve: () => {}, reject: () => {} };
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
      const { messages, bytes, shares } = this.nextRequest(limit);
      try {
        await this.send(messages);
        for (const [order, count] of shares) {
          order.sent += count;
          if (order.sent === order.messages.length && this.orders.delete(order)) order.resolve();
        }
      } catch (error) {
        // The topic may have a lower limit of its own. Only a message that is too large alone should fail.
        if (messages.length > 1 && refusalOf(error)?.type === 'MESSAGE_TOO_LARGE') limit = bytes / 2;
        else for (const order of shares.keys()) if (this.orders.delete(order)) order.reject(error);
      }
    }
    this.draining = false;
  }

  private nextRequest(limit: number): Request {
    const request: Request = { messages: [], bytes: 0, shares: new Map() };
    for (const order of this.orders) {
      for (let index = order.sent; index < order.messages.length; index++) {
        const message = order.messages[index] as OutgoingMessage;
        const size = sizeOf(message);
        if (request.messages.length > 0 && request.bytes + size > limit) return request;
        request.messages.push(message);
        request.bytes += size;
        request.shares.set(order, index + 1 - order.sent);
      }
    }
    return request;
  }
}
