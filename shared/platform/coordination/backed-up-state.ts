import type { Outage } from '../../base/logging/outage.js';
import type { Place, SharedState } from './coordination.js';
import { MemoryState } from './memory-state.js';

/**
 * Shared state that never fails. While its server cannot be reached or written, this process goes by what it has itself
 * done and seen, and tells the server of it afterwards.
 */
export class BackedUpState implements SharedState {
  private readonly own = new MemoryState();
  /** The pools with places that the server has not heard of. */
  private readonly unshared = new Set<string>();
  /** The values that the server has not heard of. */
  private readonly unwritten = new Map<string, { value: string; ttl: number }>();

  constructor(
    private readonly shared: SharedState,
    private readonly outage: Outage,
  ) {}

  async occupy(place: Place, now: number): Promise<boolean> {
    const isTaken = await this.ask(async (state) => {
      if (state === this.own) this.unshared.add(place.pool);
      await this.catchUp(state, place.pool, now);
      return state.occupy(place, now);
    });
    if (isTaken) await this.own.occupy({ ...place, limit: undefined }, now);
    return isTaken;
  }

  occupied(pool: string, now: number): Promise<number> {
    return this.ask(async (state) => {
      await this.catchUp(state, pool, now);
      return state.occupied(pool, now);
    });
  }

  read(name: string): Promise<string | undefined> {
    return this.ask(async (state) => {
      if (state === this.own) return state.read(name);
      await this.writeThrough(name);
      const value = await state.read(name);
      if (!this.unwritten.has(name))
        await (value === undefined ? this.own.forget([name]) : this.own.write(name, value));
      return this.own.read(name);
    });
  }

  async write(name: string, value: string, ttl: number): Promise<void> {
    this.unwritten.set(name, { value, ttl });
    await this.own.write(name, value);
    await this.writeThrough(name).catch((error: unknown) => this.outage.failed(error));
  }

  /** Not repeated later if it fails: by then, it could close a breaker that another process has opened. */
  async forget(names: string[]): Promise<void> {
    for (const name of names) this.unwritten.delete(name);
    await this.ask((state) => state.forget(names));
    await this.own.forget(names);
  }

  /** Without this, a breaker that opened meanwhile would close when the server comes back. */
  private async writeThrough(name: string): Promise<void> {
    const entry = this.unwritten.get(name);
    if (!entry) return;
    await this.shared.write(name, entry.value, entry.ttl);
    if (this.unwritten.get(name) === entry) this.unwritten.delete(name);
  }

  /** Without this, a rate would start afresh when the server comes back. */
  private async catchUp(state: SharedState, pool: string, now: number): Promise<void> {
    if (state === this.own || !this.unshared.has(pool)) return;
    for (const [id, until] of this.own.placesIn(pool, now)) await state.occupy({ pool, id, until }, now);
    this.unshared.delete(pool);
  }

  private async ask<Answer>(question: (state: SharedState) => Promise<Answer>): Promise<Answer> {
    try {
      const answer = await question(this.shared);
      this.outage.recovered();
      return answer;
    } catch (error) {
      this.outage.failed(error);
      return question(this.own);
    }
  }
}
