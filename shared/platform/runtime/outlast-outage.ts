import { setTimeout as sleep } from 'node:timers/promises';
import type { Outage } from '../../base/logging/outage.js';
import { BusError } from '../bus/bus.js';
import { StoreError } from '../store/store.js';

/** Repeats a step of starting for as long as the database or the bus is away. What waiting cannot cure is thrown. */
export async function outlastOutage<Result>(
  outage: Outage,
  step: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (;;) {
    try {
      const result = await step();
      outage.recovered();
      return result;
    } catch (error) {
      const mayPass = error instanceof BusError || (error instanceof StoreError && error.kind !== 'setup');
      if (!mayPass) throw error;
      outage.failed(error);
      await sleep(500, undefined, { signal });
    }
  }
}
