import { setTimeout as sleep } from 'node:timers/promises';
import { cluster } from './belfry/cluster.js';
import { rowCounts } from './belfry/tables.js';
import { requestSize } from './contender.js';
import type { Call } from './ledger.js';
import type { Sizes } from './sizes.js';
import { sleepUntil, until } from './waiting.js';

const job = 'bench.sustained';
const retentionSeconds = 60;
const sendInterval = 50;

/** Which runs were called, in a byte each: a `Trial` would hold a key and a time for each of millions. */
class Tally {
  private readonly called: Uint8Array;
  private readonly bySecond = new Map<number, number>();
  private doubled = 0;
  private unplanned = 0;
  lastCall: number = Date.now();

  /** A run's key is its index. */
  constructor(count: number) {
    this.called = new Uint8Array(count);
  }

  add(calls: Call[]): void {
    for (const { key, startedAt } of calls) {
      const index = Number(key);
      if (this.called[index] === undefined) this.unplanned++;
      else if (this.called[index]) this.doubled++;
      else this.called[index] = 1;
      const second = Math.floor(startedAt / 1000);
      this.bySecond.set(second, (this.bySecond.get(second) ?? 0) + 1);
      this.lastCall = startedAt;
    }
  }

  /** The calls a second over `seconds`, from a time that is a whole second. */
  rate(from: number, seconds: number): number {
    const counts = Array.from({ length: seconds }, (_, index) => this.bySecond.get(from / 1000 + index) ?? 0);
    return counts.reduce((sum, count) => sum + count) / seconds;
  }

  /** Throws unless each ran once. */
  check(): void {
    const lost = this.called.reduce((left, called) => left - called, this.called.length);
    const faults = { lost, doubled: this.doubled, unplanned: this.unplanned };
    if (Object.values(faults).some(Boolean)) throw new Error(`The runs do not add up: ${JSON.stringify(faults)}`);
  }
}

export interface Sustained {
  rates: Record<string, number>;
  rows: Record<string, number>;
}

/** Timers that are due as they arrive, at an even pace, for many times as long as their history is kept. */
export async function sustained(perSecond: number, sizes: Sizes): Promise<Sustained> {
  const { warmUp, sustainedSeconds, sustainedWindowSeconds } = sizes;
  const session = await cluster(undefined, undefined, { BELFRY_RETENTION: `${retentionSeconds}s` }).open();
  const total = warmUp + Math.ceil(perSecond * sustainedSeconds);
  const tally = new Tally(total);
  let sent = 0;
  const sendUpTo = async (count: number): Promise<void> => {
    while (sent < count) {
      const at = new Date();
      const keys = Array.from({ length: Math.min(count - sent, requestSize) }, () => String(sent++));
      await session.send(keys.map((key) => ({ type: 'timer', job, data: { key, at } })));
      tally.add(session.ledger.drain());
    }
  };
  // Belfry refuses a command that has waited past the retention, so after that long a silence the rest are lost.
  const untilFinished = (): Promise<boolean> =>
    until('the calls', () => {
      tally.add(session.ledger.drain());
      return Date.now() - tally.lastCall > retentionSeconds * 1000 || session.ledger.count() >= sent;
    });

  await session.addJobs([job]);
  await sendUpTo(warmUp);
  await untilFinished();

  const start = Math.ceil(Date.now() / 1000) * 1000;
  const end = start + sustainedSeconds * 1000;
  const stream = async (): Promise<void> => {
    for (await sleepUntil(start); sent < total; await sleep(sendInterval)) {
      await sendUpTo(Math.min(warmUp + Math.ceil((perSecond * (Date.now() - start)) / 1000), total));
    }
  };
  const countAt = (time: number): Promise<Record<string, number>> =>
    sleepUntil(time).then(() => rowCounts(session.database));
  const [atHalf, atEnd] = await Promise.all([countAt((start + end) / 2), countAt(end), stream()]);
  await untilFinished();
  tally.add((await session.close()).calls);
  tally.check();

  const rows: Record<string, number> = {};
  for (const [table, last] of Object.entries(atEnd)) {
    const half = atHalf[table] ?? 0;
    if (Math.max(half, last) <= sizes.sustainedSmallTable) continue;
    rows[`${table}, at half time`] = half;
    rows[`${table}, at the end`] = last;
  }
  const rates = {
    sent: perSecond,
    'first minute': tally.rate(start, sustainedWindowSeconds),
    'last minute': tally.rate(end - sustainedWindowSeconds * 1000, sustainedWindowSeconds),
  };
  return { rates, rows };
}
