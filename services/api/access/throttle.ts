import { limits } from '../../../schemas/limits.js';

export const throttleWindow = 60_000;
const maxAddresses = 10_000;

/** Counts wrong guesses by address, for a minute from the first. */
export class Throttle {
  private readonly byAddress = new Map<string, { guesses: Set<unknown>; until: number }>();

  isBlocked(address: string): boolean {
    return (this.current(address)?.guesses.size ?? 0) >= limits.failedSignIns;
  }

  /** The same guess counts once. Answers whether it is new. */
  count(address: string, guess: unknown): boolean {
    const entry = this.current(address) ?? { guesses: new Set(), until: performance.now() + throttleWindow };
    const isNew = entry.guesses.size < limits.failedSignIns && !entry.guesses.has(guess);
    if (isNew) entry.guesses.add(guess);
    this.byAddress.set(address, entry);
    if (this.byAddress.size > maxAddresses) this.byAddress.delete(this.byAddress.keys().next().value as string);
    return isNew;
  }

  private current(address: string): { guesses: Set<unknown>; until: number } | undefined {
    const entry = this.byAddress.get(address);
    if (entry && performance.now() < entry.until) return entry;
    this.byAddress.delete(address);
    return undefined;
  }
}
