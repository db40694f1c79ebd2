import type { IncomingMessage } from '../../platform/bus/bus.js';

const generationSize = 25_000;

/**
 * When the triggers of runs reached this worker, which tells time on the bus from time spent waiting for a free slot.
 * Many of those runs are claimed by other workers, so the oldest are forgotten.
 */
export class Arrivals {
  private newer = new Map<number, number>();
  private older = new Map<number, number>();

  note(triggers: IncomingMessage[]): void {
    if (this.newer.size >= generationSize) [this.older, this.newer] = [this.newer, new Map()];
    const now = Math.round(performance.now());
    for (const { key } of triggers) this.newer.set(Number(key), now);
  }

  /** 0 for a run that was found in the table first. */
  ageOf(runId: number, now: number): number {
    return Math.round(Math.max(now - (this.newer.get(runId) ?? this.older.get(runId) ?? now), 0));
  }

  forget(runId: number): void {
    this.newer.delete(runId);
    this.older.delete(runId);
  }
}
