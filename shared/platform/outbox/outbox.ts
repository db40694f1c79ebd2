import { deflateSync, inflateSync } from 'node:zlib';
import type { Logger } from '../../base/logging/logger.js';
import { Loop } from '../../base/loops/loop.js';
import type { Bus, OutgoingMessage } from '../bus/bus.js';
import { countRows } from '../store/search.js';
import { sql, weighedChunks } from '../store/sql.js';
import type { Store, Transaction } from '../store/store.js';
import { Table } from '../store/table.js';
import { type Batch, Sender, weightOf } from './sender.js';

interface OutboxRow {
  id: number;
  writtenAt: number;
  /** When the relay takes the row over from the process that wrote it. */
  relayAt: number;
  /** Those not yet sent, as deflated JSON. The messages of a batch are so alike that the database has far less to log. */
  messages: Buffer;
}

const outboxTable = new Table<OutboxRow>({
  name: 'belfry_outbox',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'writtenAt', 'relayAt', 'messages'],
});

const relayDelay = 5000;
const longestRelayDelay = 60_000;
const rowsPerRelay = 20;
const batchBounds = { maxWeight: 500_000, maxItems: 2000 };
/** Past this many characters waiting in memory, batches are left to the relay. */
const maxUnsentWeight = 8_000_000;
const sweepInterval = 200;

function pack(messages: Iterable<OutgoingMessage>): Buffer {
  return deflateSync(JSON.stringify([...messages]), { level: 1 });
}

function batchOf({ id, messages }: OutboxRow): Batch {
  return { id, unsent: new Set(JSON.parse(inflateSync(messages).toString()) as OutgoingMessage[]) };
}

/** Longer for an old row, so that the rows of a topic which stays unwritable do not keep the database busy. */
function nextRelay({ writtenAt }: OutboxRow, now: number): number {
  return now + Math.min(Math.max(relayDelay, Math.round((now - writtenAt) / 10)), longestRelayDelay);
}

/** Messages that commit with the change they tell of, and then reach the bus at least once. */
export class Outbox {
  /** Batches whose rows still hold messages that have been sent. */
  private readonly unswept = new Set<Batch>();
  private readonly weightWritten = new WeakMap<Transaction, number>();
  private readonly sender: Sender;
  private readonly sweeper: Loop;

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    log: Logger,
  ) {
    this.sweeper = new Loop('Clearing the outbox', log, () => this.sweep()).start();
    this.sender = new Sender(bus, log, (batch) => {
      this.unswept.add(batch);
      this.sweeper.wake(sweepInterval);
    });
  }

  async write(transaction: Transaction, messages: OutgoingMessage[]): Promise<void> {
    for (const chunk of weighedChunks(messages, (message) => message.value.length, batchBounds)) {
      const row = { id: 0, writtenAt: transaction.now, relayAt: transaction.now + relayDelay, messages: pack(chunk) };
      await outboxTable.insert(transaction, [row]);
      if (this.reserve(transaction, weightOf(chunk)))
        this.sendAfter(transaction, { id: row.id, unsent: new Set(chunk) });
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
        due.map((row) => ({ id: row.id, relayAt: nextRelay(row, now) })),
      );
      return due;
    });
    const isAllSent = await this.sender.send(rows.map(batchOf));
    await this.sweep();
    // Other topics' rows may lie behind these, so only a fault of the whole bus ends the relay's round.
    if (!isAllSent) await this.bus.ping();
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
    await Promise.race([this.sender.stop(), new Promise((resolve) => setTimeout(resolve, patience).unref())]);
    await this.sweeper.stop();
    await this.sweep().catch(() => {});
  }

  /** Whether a transaction may keep this much more in memory until it commits. */
  private reserve(transaction: Transaction, more: number): boolean {
    const weight = (this.weightWritten.get(transaction) ?? 0) + more;
    this.weightWritten.set(transaction, weight);
    return weight + this.sender.weight <= maxUnsentWeight;
  }

  private sendAfter(transaction: Transaction, batch: Batch): void {
    transaction.afterCommit(() => void this.sender.send([batch]));
  }

  /** Takes what was sent out of the table: whole rows, and from the others the messages that must not go again. */
  private async sweep(): Promise<number> {
    const batches = [...this.unswept];
    this.unswept.clear();
    const done = batches.filter(({ unsent }) => unsent.size === 0).map(({ id }) => id);
    const rest = batches
      .filter(({ unsent }) => unsent.size > 0)
      .map(({ id, unsent }) => ({ id, messages: pack(unsent) }));
    try {
      await outboxTable.delete(this.store, done);
      await outboxTable.update(this.store, rest);
    } catch (error) {
      // Kept, or the next try would have nothing to do and pass for the database's return.
      for (const batch of batches) this.unswept.add(batch);
      throw error;
    }
    return Number.POSITIVE_INFINITY;
  }
}
