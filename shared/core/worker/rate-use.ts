import { memoize } from '../../base/memoize.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { descriptorOf } from '../handlers/registry.js';
import type { Claim } from '../runs/claim.js';
import type { RateMove } from '../runs/limits/after-attempt.js';
import { moveInRates } from '../runs/limits/after-attempt.js';
import { countsAt } from '../runs/limits/allowance.js';
import type { LimitState } from '../runs/limits/limit-set.js';
import { roomInRate, spend } from '../runs/limits/rate-log.js';
import { inUnitOfWork } from '../runs/settle.js';

/** The most by which a slow attempt is taken to have reached its target late. The rest is taken to be its work. */
const longestDelay = 250;
const period = 10_000;
/** A start at this time is in no window. */
const longAgo = 0;

/** The shortest of a job's attempts in this process, in this period and the one before. */
const fastestOf = memoize(10_000, (_job: string) => ({ since: 0, current: Number.NaN, before: Number.NaN }));

function leastOf(...times: number[]): number {
  return Math.min(...times.filter((time) => !Number.isNaN(time)));
}

/**
 * Says when an attempt reached its target, which is where a rate must hold. A call that is late, as the first ones of a
 * process are, would otherwise arrive together with those of the next window.
 */
export class RateUse {
  /** These two are by the database's clock. */
  private countedAt: number;
  private reachedAt: number;
  private readonly clockOffset: number;
  private readonly beganAt = performance.now();
  /** What the target is known to need for its own work. */
  private readonly usual: number;

  /** Made as the handler starts. `claimedAt` is from before the claim, so the times err on the late side. */
  constructor(
    private readonly claim: Claim,
    claimedAt: number,
  ) {
    const { run } = claim;
    const { current, before } = fastestOf(run.job);
    this.usual = Number.isNaN(current) ? 0 : leastOf(current, before);
    this.clockOffset = Number(run.startedAt) - claimedAt;
    this.countedAt = claim.countsAt;
    this.reachedAt = Math.max(this.countedAt, this.timeOf(this.beganAt));
  }

  get hasNews(): boolean {
    return this.reachedAt !== this.countedAt;
  }

  /** For an attempt that its target has not counted. */
  refund(): void {
    this.reachedAt = longAgo;
  }

  /** Call it when the attempt's outcome is known. */
  end(): void {
    if (this.reachedAt === longAgo) return;
    const now = performance.now();
    if (descriptorOf(this.claim.settings)?.callDeadline) {
      this.reachedAt = this.timeOf(now);
      return;
    }
    const [took, fastest] = [now - this.beganAt, fastestOf(this.claim.run.job)];
    this.endBy(this.timeOf(now));
    if (now - fastest.since < period) fastest.current = leastOf(fastest.current, took);
    else Object.assign(fastest, { since: now, before: fastest.current, current: took });
  }

  /** For an attempt that had ended by this time of the database's. That says nothing of what the job usually needs. */
  endBy(time: number): void {
    const latest = Math.min(Math.ceil(time - this.usual), this.timeOf(this.beganAt + longestDelay));
    this.reachedAt = Math.max(this.reachedAt, latest);
  }

  /** What is still to be stored. */
  take(): RateMove | undefined {
    const move = this.hasNews ? { from: this.countedAt, to: this.reachedAt } : undefined;
    this.countedAt = this.reachedAt;
    return move;
  }

  /** For an attempt that has made its call, and would make another. Answers whether its limits allow that now. */
  async spendAgain(runtime: Runtime): Promise<boolean> {
    const { limits, settings } = this.claim;
    const ended = { from: this.countedAt, to: this.timeOf(performance.now()) };
    const countedAt = await inUnitOfWork(runtime, async (unit) => {
      await unit.limits.lock(limits.map(({ name }) => name));
      const stateOf = (name: string): LimitState => unit.limits.get(name) as LimitState;
      const isHeld = limits.some((limit) =>
        limit.kind === 'rate'
          ? roomInRate(stateOf(limit.name), limit.windows, unit.now) === 0
          : Number(stateOf(limit.name).opening?.until) > unit.now,
      );
      if (isHeld) return undefined;
      moveInRates(unit, limits, ended);
      const at = countsAt(settings, unit.now);
      for (const { kind, name } of limits) if (kind === 'rate') spend(stateOf(name), at, 1);
      return at;
    });
    if (countedAt !== undefined) Object.assign(this, { countedAt, reachedAt: countedAt });
    return countedAt !== undefined;
  }

  private timeOf(moment: number): number {
    return Math.ceil(this.clockOffset + moment);
  }
}
