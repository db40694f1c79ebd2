import { Loop } from '../../base/loops/loop.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { checkLeases, renewLeases } from '../runs/leases.js';
import type { Attempt } from './attempt.js';

/** The longest that a cancelled run's handler goes on without its signal. */
const cancelCheckInterval = 500;
/** The shares of a lease after which it is renewed, and after which its handler is aborted. */
const renewAfter = 1 / 3;
const abortAfter = 0.8;

/** How long an aborted handler may take to stop, and still end within its lease. The abort can be a twentieth late. */
export function timeToStop(lease: number): number {
  return Math.floor(lease / 10);
}

/** Renews the leases of this worker's attempts, and aborts each that loses its run or is about to. */
export class LeaseKeeper {
  /** When each lease began at the earliest, by this process's monotonic clock. */
  private readonly leasedAt = new Map<Attempt, number>();
  private readonly loop: Loop;
  private readonly watchdog: NodeJS.Timeout;
  private readonly lease: number;

  constructor(private readonly runtime: Runtime) {
    this.lease = runtime.settings.lease;
    this.loop = new Loop('Renewing leases', runtime.log, () => this.renew()).start();
    // Apart from the loop, which may be waiting for a database that does not answer.
    this.watchdog = setInterval(() => {
      for (const attempt of this.leasedAt.keys()) this.abortIfLapsing(attempt);
    }, this.lease / 20);
  }

  keep(attempt: Attempt, claimedAt: number): void {
    this.leasedAt.set(attempt, claimedAt);
    this.abortIfLapsing(attempt);
  }

  drop(attempt: Attempt): void {
    this.leasedAt.delete(attempt);
  }

  async stop(): Promise<void> {
    clearInterval(this.watchdog);
    await this.loop.stop();
  }

  private ageOf(attempt: Attempt): number {
    return performance.now() - (this.leasedAt.get(attempt) ?? 0);
  }

  private abortIfLapsing(attempt: Attempt): void {
    if (this.ageOf(attempt) > this.lease * abortAfter) attempt.abort('The worker could not renew its lease');
  }

  private async renew(): Promise<number> {
    const interval = Math.min(this.lease / 6, cancelCheckInterval);
    const attempts = [...this.leasedAt.keys()];
    const toRenew = attempts.filter((attempt) => this.ageOf(attempt) >= this.lease * renewAfter);
    const toCheck = attempts.filter((attempt) => !attempt.isDecided && this.ageOf(attempt) >= interval / 2);
    const askedAt = performance.now();
    const losses = new Map([
      ...(toRenew.length > 0 ? await renewLeases(this.runtime, toRenew) : []),
      ...(await checkLeases(this.runtime.store, toCheck)),
    ]);
    for (const attempt of toRenew) if (this.leasedAt.has(attempt)) this.leasedAt.set(attempt, askedAt);
    for (const attempt of attempts) {
      const cause = losses.get(attempt);
      if (!cause) continue;
      attempt.abort(cause);
      this.drop(attempt);
    }
    return interval;
  }
}
