import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../schemas/time.js';
import { BusError } from '../bus/bus.js';
import { Outage } from '../logging/outage.js';
import { checkSchema, migrate } from '../store/migrate.js';
import { type Store, StoreError } from '../store/store.js';
import type { Runtime } from './runtime.js';

export const clockOffsetLimits = { warn: 1000, refuse: 60_000 };

/** How far this process's clock is ahead of the database's, at the least: a slow answer is not counted as an offset. */
export async function clockOffset(store: Store): Promise<number> {
  const asked = Date.now();
  const databaseTime = await store.now();
  return Math.max(asked - databaseTime, 0) + Math.min(Date.now() - databaseTime, 0);
}

export function describeClockOffset(offset: number): string {
  const side = offset > 0 ? 'ahead of' : 'behind';
  return `This machine's clock is ${formatDuration(Math.abs(offset))} ${side} the database's. Synchronise both with NTP`;
}

/** Warns of a clock that is off, and answers by how much. */
export async function checkClock({ store, log }: Runtime): Promise<number> {
  const offset = await clockOffset(store);
  if (Math.abs(offset) >= clockOffsetLimits.warn) log.warn(describeClockOffset(offset));
  return offset;
}

/** Repeats a step of starting up for as long as a server that it needs is away. */
export async function despiteOutages<Result>(
  { log }: Runtime,
  step: () => Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  const outage = new Outage(log, 'Starting');
  for (;;) {
    try {
      const result = await step();
      outage.recovered();
      return result;
    } catch (error) {
      if (!(error instanceof BusError || (error instanceof StoreError && error.kind !== 'setup'))) throw error;
      outage.failed(error);
      await sleep(500, undefined, { signal });
    }
  }
}

/** Waits for the database, however long it is away, then checks the clock and brings or finds the schema current. */
export function prepareStore(runtime: Runtime, schema: 'migrate' | 'check', signal?: AbortSignal): Promise<void> {
  const prepare = async (): Promise<void> => {
    const offset = await checkClock(runtime);
    if (Math.abs(offset) >= clockOffsetLimits.refuse) throw new Error(describeClockOffset(offset));
    await (schema === 'migrate' ? migrate(runtime.store) : checkSchema(runtime.store));
  };
  return despiteOutages(runtime, prepare, signal);
}
