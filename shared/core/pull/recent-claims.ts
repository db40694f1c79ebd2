import { Loop } from '../../base/loops/loop.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Claim } from '../runs/claim.js';
import { deadlineOf } from '../runs/leases.js';
import { moveInRates, type RateMove } from '../runs/limits/after-attempt.js';
import { deleteLeases } from '../runs/queue/claim-leases.js';
import { inUnitOfWork } from '../runs/settle.js';
import { RateUse } from '../worker/rate-use.js';

/** How long the attempts of a claim share its lease. Those still at work then get their own, in their runs' rows. */
const sharedFor = 500;
/** Short, since a late start must be in its rates before it would leave a window of one second. */
const interval = 100;

/**
 * What this process has just claimed for pull workers. It spares a short run a write and a read of its row, and tells
 * rates of a start that was late. Any process can take a heartbeat or a result, and a lease that is left behind runs out.
 */
export class RecentClaims {
  private readonly open = new Map<number, Claim>();
  private readonly rates = new WeakMap<Claim, RateUse>();
  private leases: { id: string; claims: Claim[]; until: number }[] = [];
  private readonly loop: Loop;

  constructor(private readonly runtime: Runtime) {
    const step = (): Promise<number> => this.endLeases(performance.now());
    this.loop = new Loop("Storing pull workers' attempts", runtime.log, step).start();
  }

  add(leaseId: string, claims: Claim[], claimedAt: number): void {
    for (const claim of claims) {
      this.open.set(claim.run.id, claim);
      if (claim.limits.some(({ kind }) => kind === 'rate')) this.rates.set(claim, new RateUse(claim, claimedAt));
    }
    this.leases.push({ id: leaseId, claims, until: claimedAt + sharedFor });
    this.loop.wake(interval);
  }

  get(runId: number, attempt: number): Claim | undefined {
    const claim = this.open.get(runId);
    return claim?.run.attempt === attempt ? claim : undefined;
  }

  /** Call it when the claim's result has come. */
  endInRates(claim: Claim): RateMove | undefined {
    const use = this.rates.get(claim);
    this.rates.delete(claim);
    use?.end();
    return use?.take();
  }

  /** For a claim whose outcome is stored, or whose row tells of it. */
  drop(claim: Claim): void {
    if (this.isOpen(claim)) this.open.delete(claim.run.id);
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    await this.endLeases(Number.POSITIVE_INFINITY).catch(() => {});
  }

  private isOpen(claim: Claim): boolean {
    return this.open.get(claim.run.id) === claim;
  }

  private async endLeases(dueBy: number): Promise<number> {
    const ending = this.leases.filter(({ until }) => until <= dueBy);
    const claims = ending.flatMap((lease) => lease.claims).filter((each) => this.isOpen(each) || this.rates.has(each));
    // Outside the transaction, which may be tried again.
    const moves = new Map<Claim, RateMove | undefined>();
    if (ending.length > 0) {
      await inUnitOfWork(this.runtime, async (unit) => {
        // To lock a run is to write its attempt.
        await unit.runs.lockIds(claims.map(({ run }) => run.id));
        for (const claim of claims) {
          const run = unit.runs.get(claim.run.id);
          const isAtWork = run?.state === 'running' && run.attempt === claim.run.attempt && run.resultDeadline === null;
          if (isAtWork) run.dueAt = Math.min(Number(run.dueAt), deadlineOf(run, claim.settings));
          const use = this.rates.get(claim);
          // Its result went to another process, which knew nothing of its rates.
          if (!isAtWork) use?.endBy(run?.finishedAt ?? unit.now);
          if (!moves.has(claim)) moves.set(claim, use?.take());
        }
        for (const [{ limits }, move] of moves) if (move) moveInRates(unit, limits, move);
        await deleteLeases(
          unit.transaction,
          ending.map(({ id }) => id),
        );
      });
    }
    this.leases = this.leases.filter((lease) => !ending.includes(lease));
    for (const claim of claims) this.drop(claim);
    return this.leases.length > 0 ? interval : Number.POSITIVE_INFINITY;
  }
}
