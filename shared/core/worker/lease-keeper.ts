import { Loop } from '../../base/loops/loop.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { checkLeases, renewLeases } from '../runs/leases.js';
import { deleteLeases } from '../runs/queue/claim-leases.js';
import type { Attempt } from './attempt.js';

/** The longest that a cancelled run's handler goes on without its signal. */
const cancelCheckInterval = 500;
/** The shares of a lease after which it is renewed, and after which its handler is aborted. */
const renewAfter = 1 / 3;
const abortAfter = 0.8;
/** How long the first attempts of a claim share its lease. Those still at work then get their own, in their runs' rows. */
const sharedFor = 500;

/** How long an aborted handler may take to stop, and still end within its lease. The abort can be a twentieth late. */
export function timeToStop(lease: number): number {
  return Math.floor(lease / 10);
}

/** Renews the leases of this worker's attempts, and aborts each that loses its run or is about to. */
export class LeaseKeeper {
  /** When each lease began at the earliest, by this process's monotonic clock. */
  private readonly leasedAt = new Map<Attempt, number>();
  /** The same for the leases of whole claims, by id. */
  private readonly claims = new Map<string, number>();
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

  keepClaim(leaseId: string, claimedAt: number): void {
    this.claims.set(leaseId, claimedAt);
  }

  drop(attempt: Attempt): void {
    this.leasedAt.delete(attempt);
  }

  async stop(): Promise<void> {
    clearInterval(this.watchdog);
    await this.loop.stop();
    // What is left behind expires.
    if (this.leasedAt.size === 0) await deleteLeases(this.runtime.store, [...this.claims.keys()]).catch(() => {});
  }

  private ageOf(attempt: Attempt): number {
    return performance.now() - (this.leasedAt.get(attempt) ?? 0);
  }

  private abortIfLapsing(attempt: Attempt): void {
    if (this.ageOf(attempt) > this.lease * abortAfter) attempt.abort('The worker could not renew its lease');
  }

  private async renew(): Promise<number> {
    const interval = Math.min(this.lease / 6, cancelCheckInterval);
    const askedAt = performance.now();
    const ending = [...this.claims].filter(
      ([, claimedAt]) => askedAt - claimedAt >= Math.min(sharedFor, this.lease / 6),
    );
    const endingTimes = new Set(ending.map(([, claimedAt]) => claimedAt));
    const [toRenew, toCheck] = [[] as Attempt[], [] as Attempt[]];
    for (const [attempt, leasedAt] of this.leasedAt) {
      if (endingTimes.has(leasedAt) || askedAt - leasedAt >= this.lease * renewAfter) toRenew.push(attempt);
      else if (!attempt.isDecided && askedAt - leasedAt >= interval / 2) toCheck.push(attempt);
    }
    const leaseIds = ending.map(([id]) => id);
    const losses = new Map([
      ...(toRenew.length + leaseIds.length > 0 ? await renewLeases(this.runtime, toRenew, leaseIds) : []),
      ...(await checkLeases(this.runtime.store, toCheck)),
    ]);
    for (const id of leaseIds) this.claims.delete(id);
    for (const attempt of toRenew) if (this.leasedAt.has(attempt)) this.leasedAt.set(attempt, askedAt);
    for (const attempt of [...toRenew, ...toCheck]) {
      const cause = losses.get(attempt);
      if (!cause) continue;
      attempt.abort(cause);
      this.drop(attempt);
    }
    return interval;
  }
}
