import { deflateSync, inflateSync } from 'node:zlib';
import type { Bus, OutgoingMessage } from '../bus/bus.js';
import type { Logger } from '../logging/logger.js';
import { Loop } from '../loops/loop.js';
import { countRows } from '../store/search.js';
import { sql, weighedChunks } from '../store/sql.js';
import type { Store, Transaction } from '../store/store.js';
import { Table } from '../store/table.js';

interface OutboxRow {
  id: number;
  writtenAt: number;
  /** When the relay takes the row over from the process that wrote it. */
  relayAt: number;
  /** Deflated JSON. The messages of a batch are so alike that the database has far less to log. */
  messages: Buffer;
}

interface Batch {
  /** Of its row. */
  id: number;
  messages: OutgoingMessage[];
}

const outboxTable = new Table<OutboxRow>({
  name: 'belfry_outbox',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'writtenAt', 'relayAt', 'messages'],
});

const relayDelay = 5000;
const rowsPerRelay = 20;
const batchBounds = { maxWeight: 500_000, maxItems: 2000 };
/** Past this many characters waiting in memory, batches are left to the relay. */
const maxUnsentWeight = 8_000_000;
const deleteInterval = 200;

/** Messages that commit with the change they tell of, and then reach the bus at least once. */
export class Outbox {
  private unsent: Batch[] = [];
  private unsentWeight = 0;
  private sentIds: number[] = [];
  private isBusInDoubt = false;
  private readonly weightWritten = new WeakMap<Transaction, number>();
  private readonly sender: Loop;
  private readonly sweeper: Loop;

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    log: Logger,
  ) {
    this.sender = new Loop('Publishing', log, () => this.sendOrProbe()).start();
    this.sweeper = new Loop('Clearing the outbox', log, () => this.deleteSent()).start();
  }

  async write(transaction: Transaction, messages: OutgoingMessage[]): Promise<void> {
    for (const chunk of weighedChunks(messages, (message) => message.value.length, batchBounds)) {
      const json = JSON.stringify(chunk);
      const row = {
        id: 0,
        writtenAt: transaction.now,
        relayAt: transaction.now + relayDelay,
        messages: deflateSync(json, { level: 1 }),
      };
      await outboxTable.insert(transaction, [row]);
      const batch = { id: row.id, messages: chunk };
      if (this.reserve(transaction, json.length)) transaction.afterCommit(this.enqueue.bind(this, batch, json.length));
    }
  }

  /** Sends what a crash or an outage left behind. Answers whether there may be more. */
  async relayOnce(): Promise<boolean> {
    const rows = await this.store.transaction(async (transaction) => {
      const { dialect, now } = transaction;
      const due = await outboxTable.select(
        transaction,
        sql`${dialect.useIndex('outbox_due')} WHERE relay_at <= ${now} ORDER BY relay_at LIMIT ${rowsPerRelay}
            ${dialect.lock('update', { skipLocked: true })}`,
      );
      // Pushed back instead of kept locked: no transaction waits for the bus, and a bad row blocks no other.
      await outboxTable.update(
        transaction,
        due.map(({ id }) => ({ id, relayAt: now + relayDelay })),
      );
      return due;
    });
    const sends = rows.map(async ({ id, messages }) =>
      this.send([{ id, messages: JSON.parse(inflateSync(messages).toString()) as OutgoingMessage[] }]),
    );
    await Promise.allSettled(sends);
    await this.deleteSent();
    await Promise.all(sends);
    return rows.length === rowsPerRelay;
  }

  /** How many batches, of all processes, have not reached the bus, and for how many milliseconds the oldest has not. */
  async backlog(): Promise<{ batches: number; age: number }> {
    const [oldest] = await this.store.rows<{ age: number }>(
      sql`SELECT ${this.store.dialect.now} - written_at AS age FROM belfry_outbox ORDER BY id LIMIT 1`,
    );
    return { batches: await countRows(this.store, outboxTable.name), age: oldest?.age ?? 0 };
  }

  /** Sends what it can within `patience` milliseconds, and leaves the rest to the relay. */
  async close(patience: number): Promise<void> {
    const flushed = this.sender.stop().then(() => this.sendUnsent());
    await Promise.race([flushed.catch(() => {}), new Promise((resolve) => setTimeout(resolve, patience).unref())]);
    await this.sweeper.stop();
    await this.deleteSent().catch(() => {});
  }

  /** Whether a transaction may keep this much more in memory until it commits. */
  private reserve(transaction: Transaction, more: number): boolean {
    const weight = (this.weightWritten.get(transaction) ?? 0) + more;
    this.weightWritten.set(transaction, weight);
    return weight + this.unsentWeight <= maxUnsentWeight;
  }

  private enqueue(batch: Batch, weight: number): void {
    this.unsent.push(batch);
    this.unsentWeight += weight;
    this.sender.wake();
  }

  /** Having nothing to send is no sign that the bus is back, and the log must not say that it is. */
  private async sendOrProbe(): Promise<number> {
    const mustProbe = this.isBusInDoubt && this.unsent.length === 0;
    this.isBusInDoubt = true;
    await (mustProbe ? this.bus.ping() : this.sendUnsent());
    this.isBusInDoubt = false;
    return Number.POSITIVE_INFINITY;
  }

  private async sendUnsent(): Promise<void> {
    const batches = this.unsent;
    this.unsent = [];
    this.unsentWeight = 0;
    if (batches.length > 0) await this.send(batches);
  }

  private async send(batches: Batch[]): Promise<void> {
    await this.bus.publish(batches.flatMap(({ messages }) => messages));
    for (const { id } of batches) this.sentIds.push(id);
    this.sweeper.wake(deleteInterval);
  }

  private async deleteSent(): Promise<number> {
    const ids = this.sentIds;
    this.sentIds = [];
    try {
      await outboxTable.delete(this.store, ids);
    } catch (error) {
      // Kept, or the next try would have nothing to delete and pass for the database's return.
      this.sentIds = [...new Set([...ids, ...this.sentIds])];
      throw error;
    }
    return Number.POSITIVE_INFINITY;
  }
}
