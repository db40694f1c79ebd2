import type { Outage } from '../logging/outage.js';
import type { Place, SharedState } from './coordination.js';
import { MemoryState } from './memory-state.js';

/** Shared state that never fails: while its server is away, this process goes by what it has itself done and seen. */
export class BackedUpState implements SharedState {
  private readonly own = new MemoryState();

  constructor(
    private readonly shared: SharedState,
    private readonly outage: Outage,
  ) {}

  async occupy(place: Place, now: number): Promise<boolean> {
    const isTaken = await this.ask((state) => state.occupy(place, now));
    if (isTaken) await this.own.occupy({ ...place, limit: undefined }, now);
    return isTaken;
  }

  occupied(pool: string, now: number): Promise<number> {
    return this.ask((state) => state.occupied(pool, now));
  }

  async read(name: string): Promise<string | undefined> {
    const value = await this.ask((state) => state.read(name));
    await (value === undefined ? this.own.forget([name]) : this.own.write(name, value));
    return value;
  }

  async write(name: string, value: string, ttl: number): Promise<void> {
    await this.ask((state) => state.write(name, value, ttl));
    await this.own.write(name, value);
  }

  async forget(names: string[]): Promise<void> {
    await this.ask((state) => state.forget(names));
    await this.own.forget(names);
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
